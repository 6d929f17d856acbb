import type { CheckKind } from "./tools.ts";

export interface FailurePattern {
  pattern: RegExp;
  kind?: CheckKind;
  /** A runner's own verdict, which counts even against exit status 0. */
  verdict?: true;
  /** Passing tests print such lines on purpose. */
  mayBeLogged?: true;
  /** A task runner or build tool says that its job failed. */
  byTaskRunner?: true;
}

/** The most telling first: the first row that matches gives the error line. */
export const FAILURES: FailurePattern[] = [
  { pattern: /^\S+(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+:/, kind: "types", verdict: true },
  { pattern: /\berror TS\d+:|^\S+\.pyi?:\d+(?::\d+)?(?::| -) error:|^Type error: /, kind: "types" },
  { pattern: /^(?:E {2,})?Assertion(?:Error)?\b.*:|^E {2,}assert /, kind: "test" },
  { pattern: /^\S+\.\w{1,4}:\d+(?::\d+)?: (?:fatal )?error\b|^error(?:\[E\d+\])?: \S|^\S+\.go:\d+:\d+: / },
  {
    pattern: /^\S+\(\d+,\d+\): error [A-Z]+\d+|^\S+\.java:\[\d+,\d+\] (?!.*(?:deprecat|unchecked))|^\*\* \(\w+Error\) /,
  },
  {
    pattern: /^\d+:\d+ +error +\S|^\S+:\d+:\d+:? (?:lint\/|[A-Z]{1,3}\d{3,4} )|^[A-Z]{1,3}\d{3,4} \[\*\] /,
    kind: "lint",
  },
  { pattern: /^(?:E {2,})?(?:[\w.]*(?:Error|Exception)|panic)(?: \[\w+\])?: \S/, mayBeLogged: true },
  {
    pattern:
      /^(?:FAILED|ERROR) \S+\.py\b|^\S+::\S.* (?:FAILED|ERROR)(?: +\[|$)|^--- FAIL: |^not ok \d(?!.*# (?:TODO|SKIP))|^(?:FAIL|ERROR): \w+ \(|^test \S.* \.\.\. FAILED$|^\(fail\) |^rspec \S+:\d+ # |^FAIL\s+\S+[./]\w|^\S+\.py [.sxX]*[FE][.sxXFE]*(?: +\[|$)|^[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$/,
    kind: "test",
    verdict: true,
  },
  {
    pattern:
      /^FAILED [^\s(]|^FAIL(?:\s|$)|^[✖✗✕×✘●] (?!\d+ problems?|failing tests|Console|\w+ Warning)\S|^\S+ > .* FAILED$/,
    kind: "test",
  },
  {
    pattern: /^Diff in \S|^Code style issues found|^ESLint found too many warnings|would be reformatted|\.{5}Failed$/,
    kind: "lint",
  },
  {
    pattern:
      /coverage threshold .* not met|does not meet .*threshold|^FAIL Required test coverage|^Coverage failure:|^No test(?: file)?s found, exiting with code 1|: Some tests failed|^\*\* TEST FAILED|^[\w.-]+: FAIL code |^evaluation failed|^(?:Failed!|Test Run (?:Failed|Aborted)|FAILURES!|ERRORS!)/,
    kind: "test",
    verdict: true,
  },
  {
    pattern:
      /: command not found$|^sh: .*not found$|Segmentation fault|\(core dumped\)|: No module named |^FATAL ERROR: /,
  },
  {
    pattern:
      /(?:^|[:,;=|] ?| {2}|(?:Tests?|Files|passed) )[1-9]\d* (?:tests? |specs? )?(?:failed|failing|failures?)(?=$|[,.;|(]| [|(=]| in | out of | \d| tests?$)|^[ℹ#] (?:fail|cancelled) +[1-9]|^FAILED \(|test result: FAILED|\b(?:Failures|Failed|Errors): +[1-9]|^[1-9]\d* fail$|\d (?:failures?|passed), (?:\d+ \w+, )*[1-9]\d* (?:errors?|invalid|timed out)\b/,
    kind: "test",
    verdict: true,
  },
  {
    pattern:
      /^Found [1-9]\d* errors?(?!.* 0 remaining)|\([1-9]\d* errors?, \d+ warn|\b[1-9]\d* errors? in [\d.]+s|^Errors +[1-9]|^[1-9]\d* (?:issues?:|errors?\b|Error\(s\))|^BUILD FAIL(?:URE|ED)\b|^Build FAILED\./,
    verdict: true,
  },
  {
    pattern:
      /^npm (?:error|ERR!) |ELIFECYCLE|ERR_PNPM_|^g?make(?:\[\d+\])?: (?:\*\*\*|.*Error \d+ \(ignored\))|\bBUILD FAIL|^Failed to (?:compile|execute goal)|^-> \[Help 1\]|ERROR +(?:task|run) failed|^error Command failed|^Errors while running CTest|^nox > .* failed/i,
    byTaskRunner: true,
  },
  {
    pattern:
      /(?<!\b(?:attempt|(?:re)?try|request|job) #?)\b[1-9]\d* (?:(?!passed|expected)\w+ )?(?:failed|failing|failures?)\b(?!: 0)|^(?:some )?tests? failed\b/i,
  },
  { pattern: /^(?:exit(?:[ _]?(?:code|status))?|rc)[:= ]+[1-9]\d*$/i },
  { pattern: /^Traceback \(most/, mayBeLogged: true },
];

export interface SuccessPattern {
  pattern: RegExp;
  kind: CheckKind;
  /** These runners say all in this one line, so it needs no other to be seen. */
  sufficesFor?: RegExp;
  /** It is printed for each package or file, so it proves something only if no other can have been lost. */
  isPart?: true;
  /** The runner lists its failures above this line, so the line alone proves nothing. */
  followsFailures?: true;
}

/** The lines with which runners end a successful run. */
export const SUCCESSES: SuccessPattern[] = [
  { pattern: /^(?:=+ )?[1-9]\d* passed(?:, \d+ [\w ]+)* in [\d.]+s/, kind: "test", sufficesFor: /^py\.?test$/ },
  { pattern: /^[1-9]\d* passed \([\d.]+(?:m?s|m)\)$/, kind: "test", followsFailures: true },
  { pattern: /^congratulations :\)/, kind: "test", sufficesFor: /^tox$/ },
  { pattern: /^(?:ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$|test result: ok\.)/, kind: "test", isPart: true },
  {
    pattern:
      /^(?:=+ |(?:Tests?(?: Files| Suites)?|Results?):? +|Summary .*: |ok \| |All )?(?:\d+ \w+(?:,| \|) )*[1-9]\d* (?:tests? |specs? )?(?:passed(?! \([\d.]+m?s?(?<=[ms])\)$)|passing)\b/i,
    kind: "test",
  },
  {
    pattern:
      /^[ℹ#] fail +0$|^0 fail$|^(?:\d+ \w+, )+0 failures\b|^OK(?: \(.*\))?$|^(?:[\d:]+ \+\d+: )?All tests passed|^100% tests passed|^Passed! |^Passed!$|^Test Run Successful|^Test summary: .*failed: 0\b|^\*\* TEST SUCCEEDED|^Executed \d+ tests?, with 0 failures/,
    kind: "test",
  },
  { pattern: /^Success: no issues/, kind: "types", sufficesFor: /^mypy$/ },
  { pattern: /^(?:svelte-check f|F)ound 0 errors|^0 errors\b/, kind: "types" },
  { pattern: /^All checks passed/, kind: "lint", sufficesFor: /^ruff/ },
  { pattern: /^0 issues\b|^Checked \d+ files? in|^All matched files use Prettier|no offenses detected$/, kind: "lint" },
  {
    pattern:
      /^✓ built in|[cC]ompiled successfully|^Build succeeded|^Build complete!|^Generated static files|^\*\* BUILD SUCCEEDED/,
    kind: "build",
  },
  { pattern: /^Finished .*target/, kind: "build", sufficesFor: /^cargo (?:build|check|clippy)$/ },
  { pattern: /^BUILD SUCCESS/, kind: "any", sufficesFor: /^(?:mvn|gradle)/ },
  { pattern: /^Tasks: +(\d+) successful, \1 total/, kind: "any" },
];

/** After a closing line, these show that more work began, or that the run did not end well. */
export const UNFINISHED =
  /^(?:running \d+ tests?|Running |Doc-tests |Compiling |=== RUN|RUN +v\d|> \S|\$ \S|=+ test session starts|\S+: commands\[\d|Terminated|Killed|Aborted|Linting and checking)|^\w*(?:error|exception|fatal|panic)\b(?!s?:? +0|\(s\))|\b(?:timed out|exited with (?:code )?[1-9]|terminated by signal|SIG[A-Z]{3,4})\b/i;
/** Anywhere in the output, these show a run that was stopped or in part failed, whatever its closing line says. */
export const STOPPED =
  /^!{3,} .*(?:Interrupt|stopping after|Exit: )|^[1-9]\d* (?:interrupted|did not run)$|^(?:\[[^\]]+\] › )?\S+:\d+:\d+ › /;
/** An agent left out part of the output here. */
export const TRUNCATED =
  /^.{0,40}(?:\b(?:lines?|chars|characters|tokens|bytes|output) (?:was |were )?(?:truncated|omitted)|\btruncated\W{0,5}$|[[(]truncated\b)|^<\/?persisted-output>|^Preview \(first /i;
