import { clipEnd, printable } from "../../text/text.ts";
import {
  FAILURES,
  type FailurePattern,
  STOPPED,
  SUCCESSES,
  type SuccessPattern,
  TRUNCATED,
  UNFINISHED,
} from "./signs.ts";

const MAX_LINES = 4000;
/** What Maven, Turborepo, pnpm and Compose put before another program's lines. */
const PREFIX =
  /^(?:\[(?!\d+\/)[\w:.-]+\]|[\w@/.-]+[: ](?:test|build|lint|typecheck)(?::[\w-]+)?:|[\w.-]+-\d+ +\|)(?: |$)/;
/** The next line is what the code under test printed. */
const LOG_HEADER = /^console\.(?:error|warn|log)$|^std(?:err|out) \| /;
/** A passing test's name, quoted source and a script's text may well speak of failure. */
const SAYS_NOTHING =
  /^(?:[✓✔√▶] (?!built in|Compiled)|ok \d|PASS(?:ED)? |XFAIL |\(pass\)|--- PASS|# Subtest|=== RUN|std(?:err|out) \| |> |\d+ ?\|(?: |$)|\S+::.* PASSED\b|test .* \.\.\. ok$)/;
const VAGUE_ERROR = /\b(?:error|fail(?:ed|ure)?|fatal|cannot|not found)\b/i;

export interface FailureMatch extends Omit<FailurePattern, "pattern"> {
  line: string;
}

export interface CheckOutput {
  /** The signs of failure, the most telling first. */
  signs: FailureMatch[];
  /** The most telling line, and the kind of check that the signs point to. */
  failure?: Pick<FailureMatch, "line" | "kind">;
  /** The closing lines after which nothing more began or went wrong. */
  closings: SuccessPattern[];
  /** The closing lines that another command's output may follow. */
  earlierClosings: SuccessPattern[];
  isTruncated: boolean;
  /** For a failure that no row knows. */
  lastResort?: string;
}

/** The end of an output as plain lines, indented as they were. */
export function outputLines(output: string): string[] {
  return printable(output)
    .split("\n")
    .slice(-MAX_LINES)
    .map((line) => clipEnd(line, 600).replace(PREFIX, "").trimEnd())
    .filter(Boolean);
}

export function readCheckOutput(output: string): CheckOutput {
  const all = outputLines(output).map((line) => line.trimStart());
  const lines = all.map((line, at) => (SAYS_NOTHING.test(line) || LOG_HEADER.test(all[at - 1] ?? "") ? "" : line));
  const signs = FAILURES.flatMap(({ pattern, ...sign }) => {
    const at = lines.findIndex((line) => pattern.test(line));
    return at < 0 ? [] : [{ line: withPlace(lines, at), ...sign }];
  });
  const lastDoubt = all.findLastIndex((line) => UNFINISHED.test(line) || isCut(line));
  const isSound = !lines.some((line) => STOPPED.test(line) || /^Preview \(first /.test(line)) && !lostSummary(lines);
  const closingsIn = (part: string[]): SuccessPattern[] =>
    isSound ? SUCCESSES.filter(({ pattern }) => part.some((line) => pattern.test(line))) : [];
  return {
    signs,
    failure: signs[0] && { line: signs[0].line, kind: signs.find(({ kind }) => kind)?.kind },
    closings: closingsIn(lines.slice(lastDoubt + 1)),
    earlierClosings: closingsIn(lines),
    isTruncated: all.some((line) => TRUNCATED.test(line) || line.startsWith("[Showing ")),
    lastResort: lines.find((line) => VAGUE_ERROR.test(line)) ?? lastLine(lines),
  };
}

/** The last line says why a command failed only if it really is the last. */
function lastLine(lines: string[]): string | undefined {
  const line = lines.findLast((other) => other && !/^\[(?:Showing |Output truncated\. Full output)/.test(other));
  return line && !TRUNCATED.test(line) ? line : undefined;
}

/** Some agents keep the end and then say so; what they keep is as good as `tail`'s. */
function isCut(line: string): boolean {
  return TRUNCATED.test(line) && !/^\[(?:Showing |Output truncated\. Full output)/.test(line);
}

/** Vitest and Jest count a file that did not load in the line above the count of tests. */
function lostSummary(lines: string[]): boolean {
  const at = lines.findLastIndex((line) => /^Tests:? +\d/.test(line));
  return (
    at >= 0 &&
    /^(?:Start at|Snapshots:) /.test(lines[at + 1] ?? "") &&
    !/^Test (?:Files|Suites)/.test(lines[at - 1] ?? "")
  );
}

/** ESLint names the file above its errors, and rustc and Ruff below. */
function withPlace(lines: string[], at: number): string {
  const line = lines[at] ?? "";
  const below = /^--> (\S+)$/.exec(lines[at + 1] ?? "")?.[1];
  if (below) return `${below}: ${line}`;
  const above = /^\d+:\d+ +error /.test(line) && lines.slice(0, at).findLast((other) => !/^\d+:\d+ /.test(other));
  return above && /^\S+\.\w+$/.test(above) ? `${above}:${line.replace(/ {2,}/g, " ")}` : line;
}
