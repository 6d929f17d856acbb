import type { Check } from "../../document/sections/checks.ts";
import { type CheckOutput, readCheckOutput } from "../runners/check-output.ts";
import { failingTests } from "../runners/failing-tests.ts";
import type { SuccessPattern } from "../runners/signs.ts";
import { linePattern } from "../shell/invocation.ts";
import { type Failure, failuresAmong } from "./attribute-failures.ts";
import type { RanCommand, ShellCall } from "./recognise.ts";
import { isAtLeast, narrowest, type OutputVisibility, outputVisibility } from "./visibility.ts";

export interface Verdict extends Pick<Check, "result" | "statusHidden" | "errorLine" | "failures" | "moreFailures"> {
  commands: RanCommand[];
}

/** The result of each of a call's checks, in order. One that a failure kept from running has none. */
export function judge(checks: RanCommand[], call: ShellCall): Verdict[] {
  const rerun = checks.findLastIndex((check, at) => checks.slice(0, at).some((other) => isSameCommand(other, check)));
  const parts = rerun < 0 ? undefined : splitAt(checks[rerun] as RanCommand, call);
  if (parts) return [...judge(checks.slice(0, rerun), parts[0]), ...judge(checks.slice(rerun), parts[1])];
  return judgeTogether(checks, call);
}

function isSameCommand(a: RanCommand, b: RanCommand): boolean {
  return a.source === b.source && a.cwd === b.cwd;
}

/** The call before a rerun and from it on. Its output starts at the line echoed before it, or else after the last failure. */
function splitAt(rerun: RanCommand, call: ShellCall): [ShellCall, ShellCall] | undefined {
  const at = call.commands.indexOf(rerun);
  const [before, after] = [call.commands.slice(0, at), call.commands.slice(at)];
  const since = before.slice(before.findLastIndex(({ check }) => check) + 1);
  const marker = since.findLast(({ report }) => report?.says === "nothing")?.report?.line;
  const [echoed, again] = marker ? call.output.matchAll(linePattern([marker])) : [];
  const cut = echoed && !again ? echoed.index : startOfPass(call.output);
  if (cut === undefined) return undefined;
  return [
    { ...call, commands: before, output: call.output.slice(0, cut) },
    { ...call, commands: after, output: call.output.slice(cut) },
  ];
}

/** Where the output goes on to a success, after the last line that shows a failure. */
function startOfPass(output: string): number | undefined {
  const lines = output.split("\n");
  const isFailure = (line: string, at: number): boolean =>
    at < lines.length - 500 || readCheckOutput(line).signs.length > 0;
  const rest = lines.slice(lines.findLastIndex(isFailure) + 1).join("\n");
  return rest.length < output.length && readCheckOutput(rest).closings.length > 0
    ? output.length - rest.length
    : undefined;
}

function judgeTogether(checks: RanCommand[], call: ShellCall): Verdict[] {
  const text = wholeLines(withoutEchoes(call), checks);
  const output = readCheckOutput(text);
  const failures = failuresAmong(checks, call.commands, output);
  const blamed = failures.flatMap(({ commands }) => commands);
  const lastSuspect = checks.findLastIndex((check) => blamed.includes(check) && check.mayHaveFailed);
  const firstBlamed = checks.findIndex((check) => blamed.includes(check));
  const hasEnded = call.ending !== "interrupted" && call.ending !== "running";
  const withTests = failures.find(({ commands }) => commands.some(mayRunTests)) ?? failures[0];
  const open = call.ending === "running" ? "still running" : "unknown";
  const unfailed = (check: RanCommand, index: number): Omit<Verdict, "commands"> => {
    // In `lint && test`, a failure of the tests shows that the lint passed.
    if (check.status === "ok" || (check.mayHaveFailed && index < lastSuspect)) return { result: "passed" };
    if (!hasEnded || blamed.length > 0 || !showsPass(check, checks, call, output)) return { result: open };
    return { result: "passed", ...(check.check?.scope?.isScript && !check.mayHaveFailed && { statusHidden: true }) };
  };

  return checks.flatMap((check, index): Verdict[] => {
    const failure = failures.find(({ commands }) => commands.at(-1) === check);
    if (failure) return [failed(failure, failure === withTests ? text : "", output.lastResort)];
    if (blamed.includes(check) || (check.ran === "maybe" && firstBlamed >= 0 && index > firstBlamed)) return [];
    return [{ commands: [check], ...unfailed(check, index) }];
  });
}

/** `head -c` and `tail -c` leave part of a line at one end. */
function wholeLines(output: string, checks: RanCommand[]): string {
  const cutsBytes = (filter: string): boolean =>
    checks.some(({ filters }) =>
      filters.some(({ name, args }) => name === filter && args.some(({ text }) => /^(?:-c|--bytes)/.test(text))),
    );
  const start = cutsBytes("tail") ? output.replace(/^[a-z]\S* ?/, "") : output;
  return cutsBytes("head") ? start.replace(/\S+$/, "") : start;
}

function mayRunTests({ check }: RanCommand): boolean {
  return check?.kind === "test" || check?.kind === "any";
}

function failed({ commands, sign }: Failure, output: string, lastResort: string | undefined): Verdict {
  const tests = failingTests(output);
  const isExplained = tests.failures?.some(({ message }) => message);
  return { commands, result: "failed", ...tests, errorLine: isExplained ? undefined : (sign?.line ?? lastResort) };
}

/** Removes what the script itself printed, as with `echo "All tests passed"`, which proves nothing. */
function withoutEchoes({ commands, output }: ShellCall): string {
  const lines = commands.flatMap(({ report, check }) => report ?? check?.reports ?? []).map(({ line }) => line);
  return lines.length > 0 ? output.replace(linePattern(lines), "") : output;
}

/** These runs can fail in a remark above a closing line that looks clean. */
const REMARKS_ABOVE = /cov|\btimeout .*(?:-s ?\w|--signal)/;
/** These go on after a failure, so that their last success line covers only the last part. */
const KEEPS_GOING = /(?:^| )(?:--workspaces|-ws|--no-bail|--continue|--keep-going|foreach)\b|\bg?make .*-k|\bxargs /;
const GIT_OUTPUT =
  /^(?:error: failed to push|fatal: |remote: |On branch |nothing (?:added )?to commit|\[\S+ [\da-f]{7,}\] )/m;

/** Whether the output shows a pass of a check whose exit status is hidden. */
function showsPass(check: RanCommand, checks: RanCommand[], call: ShellCall, output: CheckOutput): boolean {
  const later = call.commands.slice(call.commands.indexOf(check) + 1);
  // A failure that may be the check's stays so, unless what depended on the check is seen to have run.
  if (
    check.mayHaveFailed &&
    !(later.some(({ name, mayHaveFailed }) => name === "git" && mayHaveFailed) && GIT_OUTPUT.test(call.output))
  )
    return false;

  const lineCount = output.isTruncated ? Infinity : call.output.split("\n").length;
  const view = narrowest([check.check?.view ?? "whole", outputVisibility(check, call.commands, lineCount)]);
  const isFollowed = later.some((command) => command.mayHaveFailed || checks.includes(command));
  const closings = [...output.closings, ...(isFollowed ? output.earlierClosings.filter(({ isPart }) => !isPart) : [])];
  return closings.some(
    (closing) =>
      checks.every((other) => mayClose(other, closing, checks.length === 1) === (other === check)) &&
      isEnough(closing, check, view),
  );
}

/** Whether this check can have printed the success line. A build's line proves no test, and a script may end with any other. */
function mayClose({ check }: RanCommand, { kind, sufficesFor }: SuccessPattern, isAlone: boolean): boolean {
  if (!check || check.kind === kind || kind === "any" || sufficesFor?.test(check.scope?.runner ?? "")) return true;
  if (check.kind === "any") return kind !== "build";
  return isAlone && [check.kind, kind].sort().join() === "lint,types";
}

function isEnough(
  { sufficesFor, isPart, followsFailures }: SuccessPattern,
  { source, inLoop, check }: RanCommand,
  view: OutputVisibility,
): boolean {
  const runner = check?.scope?.runner ?? "";
  if (inLoop || KEEPS_GOING.test(source)) return view === "whole" && !isPart;
  if ((followsFailures || REMARKS_ABOVE.test(source)) && !isAtLeast(view, "end") && view !== "start") return false;
  // Cargo says when it starts a part, so a part that hangs shows. Go does not.
  if (isPart)
    return (
      isAtLeast(view, "last lines") &&
      (runner.startsWith("cargo") || !/\btimeout /.test(source.replace(/-timeout/g, "")))
    );
  return isAtLeast(view, sufficesFor?.test(runner) ? "lines" : "start");
}
