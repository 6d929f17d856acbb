import { printable } from "../../text/text.ts";
import type { CheckKind } from "./check-commands.ts";

interface FailureSign {
  pattern: RegExp;
  kind?: CheckKind;
  /** A runner's own verdict, which counts even against exit status 0. */
  verdict?: true;
  /** Passing tests print such lines on purpose. */
  mayBeLogged?: true;
}

/** The most telling first: the first row that matches gives the error line. */
const FAILURES: FailureSign[] = [
  { pattern: /\berror TS\d+:|^\S+\.pyi?:\d+(?::\d+)?(?::| -) error:/, kind: "types" },
  { pattern: /^(?:E {2,})?Assertion(?:Error)?\b.*:|^E {2,}assert /, kind: "test" },
  { pattern: /^\S+\.\w{1,4}:\d+(?::\d+)?: (?:fatal )?error\b|^error(?:\[E\d+\])?: \S|^\S+\.go:\d+:\d+: / },
  { pattern: /^\d+:\d+ +error +\S|^\S+:\d+:\d+:? (?:lint\/|[A-Z]{1,3}\d{3,4} )/, kind: "lint" },
  { pattern: /^(?:E {2,})?(?:[\w.]*(?:Error|Exception)|panic)(?: \[\w+\])?: \S/, mayBeLogged: true },
  { pattern: /^FAILED [^\s(]|^\S+::\S+ FAILED\b|^--- FAIL: |^not ok \d|^(?:FAIL|ERROR): \w+ \(/, kind: "test" },
  { pattern: /^FAIL(?:\s|$)|^[✖✗✕×●] (?!\d+ problems?|failing tests|Console)\S/, kind: "test" },
  {
    pattern: /^Diff in \S|^Code style issues found|^ESLint found too many warnings|would be reformatted/,
    kind: "lint",
  },
  {
    pattern:
      /coverage threshold .* not met|does not meet .*threshold|^FAIL Required test coverage|\d+ failures, [1-9]\d* errors?\b|^No test(?: file)?s found, exiting with code 1|: Some tests failed|^\*\* TEST FAILED/,
    kind: "test",
    verdict: true,
  },
  { pattern: /: command not found$|^sh: .*not found$|^Segmentation fault|: No module named / },
  {
    pattern:
      /(?:^|[:,;=|] ?| {2}|(?:Tests?|Files|passed) )[1-9]\d* (?:tests? |specs? )?(?:failed|failing|failures?)(?=$|[,.;|(]| [|(=]| in | \d| tests?$)|^[ℹ#] fail [1-9]|^FAILED \(|test result: FAILED|\b(?:Failures|Failed|Errors): +[1-9]|^[1-9]\d* fail$/,
    kind: "test",
    verdict: true,
  },
  {
    pattern:
      /^Found [1-9]\d* errors?(?!.* 0 remaining)|\([1-9]\d* errors?, \d+ warn|\b[1-9]\d* errors? in [\d.]+s|^Errors +[1-9]|^[1-9]\d* (?:issues?:|errors?\b)/,
    verdict: true,
  },
  {
    pattern:
      /^npm (?:error|ERR!) |ELIFECYCLE|^make(?:\[\d+\])?: \*\*\*|\bBUILD FAIL|^Failed to compile|ERROR task failed|^error Command failed/i,
  },
  {
    pattern:
      /(?<!\b(?:attempt|(?:re)?try|request|job) #?)\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?)\b|^(?:some )?tests? failed\b/i,
  },
  { pattern: /^(?:exit(?:[ _]?(?:code|status))?|rc)[:= ]+[1-9]\d*$/i },
  { pattern: /^Traceback \(most/, mayBeLogged: true },
];

/** A runner's closing verdict, by the kind of check that prints it. */
const PASSES: [RegExp, CheckKind][] = [
  [
    /\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|^[ℹ#] fail 0$|^0 fail$|\b0 failures\b|^OK(?: \(.*\))?$|^All tests passed/i,
    "test",
  ],
  [/^Success: no issues|^Found 0 errors|^0 errors\b/i, "types"],
  [/^All checks passed|^0 issues\b|^Checked \d+ files? in|^All matched files use Prettier/i, "lint"],
  [/^✓ built in|Compiled successfully/i, "build"],
  [/BUILD SUCCESS|^Finished .*target|^(?:exit(?:[ _]?(?:code|status))?|rc)[:= ]+0$/i, "any"],
];
/** One package or file passed, which proves little where the output was filtered. */
const PART_PASSED = /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))|^PASS$|^test result: ok/;
/** The next line is what the code under test printed. */
const LOG_HEADER = /^console\.(?:error|warn|log)$|^std(?:err|out) \| /;
const PASSING_TEST = /^(?:[✓✔√]|ok \d|PASS\b|--- PASS|# Subtest|=== RUN)/;
const VAGUE_ERROR = /\b(?:error|fail(?:ed|ure)?|fatal|cannot|not found)\b/i;
const MAX_LINES = 4000;

export interface CheckOutput {
  failure?: { line: string; kind?: CheckKind };
  failedByVerdict: boolean;
  /** Every sign of failure could be a log line. */
  onlyLogged: boolean;
  /** The kinds of check whose closing line says that they passed. */
  passes: CheckKind[];
  partPassed: boolean;
  /** For a failure that no row knows. */
  lastResort?: string;
}

export function readCheckOutput(output: string): CheckOutput {
  const lines = printable(output)
    .split("\n")
    .slice(-MAX_LINES)
    .map((line) =>
      line
        .slice(0, 400)
        .trim()
        .replace(/^\[[\w:.-]+\] +/, ""),
    )
    .filter((line) => line && !/^Command (?:exited|aborted|timed out)|^\(no output\)$|^> /.test(line));
  // A passing test's name may well speak of failure.
  const candidates = lines.filter((line, at) => !PASSING_TEST.test(line) && !LOG_HEADER.test(lines[at - 1] ?? ""));
  const closings = lines.filter(
    (line) => (!PASSING_TEST.test(line) || line.includes("built in")) && !line.startsWith("test result"),
  );
  const signs = FAILURES.flatMap(({ pattern, ...sign }) => {
    const line = candidates.find((candidate) => pattern.test(candidate));
    return line ? [{ line, ...sign }] : [];
  });
  return {
    failure: signs[0] && { line: signs[0].line, kind: signs.find((sign) => sign.kind)?.kind },
    failedByVerdict: signs.some((sign) => sign.verdict),
    onlyLogged: signs.every((sign) => sign.mayBeLogged),
    passes: PASSES.flatMap(([pattern, kind]) => (closings.some((line) => pattern.test(line)) ? [kind] : [])),
    partPassed: lines.some((line) => PART_PASSED.test(line)),
    lastResort: candidates.find((line) => VAGUE_ERROR.test(line)) ?? lines.at(-1),
  };
}
