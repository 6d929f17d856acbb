import type { CheckOutput } from "../runners/check-output.ts";
import type { Closing } from "../runners/signs.ts";
import type { RanCommand, ShellCall } from "./shell-call.ts";
import { isAtLeast, narrowest, type View, viewOf } from "./view.ts";

/** These runs can fail in a remark above a closing line that looks clean. */
const REMARKS_ABOVE = /cov|\btimeout .*(?:-s ?\w|--signal)/;
/** These go on after a failure, so that their last closing line speaks for the last part alone. */
const KEEPS_GOING = /(?:^| )(?:--workspaces|-ws|--no-bail|--continue|--keep-going|foreach)\b|\bg?make .*-k|\bxargs /;
const GIT_SPOKE =
  /^(?:error: failed to push|fatal: |remote: |On branch |nothing (?:added )?to commit|\[\S+ [\da-f]{7,}\] )/m;

/** Whether the output shows a pass of a check whose exit status is hidden. */
export function showsPass(check: RanCommand, checks: RanCommand[], call: ShellCall, output: CheckOutput): boolean {
  const later = call.commands.slice(call.commands.indexOf(check) + 1);
  // A failure that may be the check's stays so, unless what depended on the check is seen to have run.
  if (
    check.mayHaveFailed &&
    !(later.some(({ name, mayHaveFailed }) => name === "git" && mayHaveFailed) && GIT_SPOKE.test(call.output))
  )
    return false;

  const lineCount = output.isTruncated ? Infinity : call.output.split("\n").length;
  const view = narrowest([check.check?.view ?? "whole", viewOf(check, call.commands, lineCount)]);
  const isFollowed = later.some((command) => command.mayHaveFailed || checks.includes(command));
  const closings = [...output.closings, ...(isFollowed ? output.earlierClosings.filter(({ isPart }) => !isPart) : [])];
  return closings.some(
    (closing) =>
      checks.every((other) => mayClose(other, closing, checks.length === 1) === (other === check)) &&
      isEnough(closing, check, view),
  );
}

/** A compile line is no test's last word, and a script of several steps may end with any other. */
function mayClose({ check }: RanCommand, { kind, sufficesFor }: Closing, isAlone: boolean): boolean {
  if (!check || check.kind === kind || kind === "any" || sufficesFor?.test(check.scope?.runner ?? "")) return true;
  if (check.kind === "any") return kind !== "build";
  return isAlone && [check.kind, kind].sort().join() === "lint,types";
}

function isEnough(
  { sufficesFor, isPart, followsFailures }: Closing,
  { source, inLoop, check }: RanCommand,
  view: View,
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
