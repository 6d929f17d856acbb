import type { Check } from "../../document/sections/checks.ts";
import { type CheckKind, checkKind } from "../runners/check-commands.ts";
import { type CheckOutput, readCheckOutput } from "../runners/check-output.ts";
import type { Ending, Run } from "../shell/outcome.ts";

const CUTTING_FILTERS = ["head", "grep", "egrep", "rg", "sed", "awk", "wc"];

/** A command that ran, and the tracker's count of changes just after it. */
export interface RanCommand extends Pick<Run, "source" | "cwd" | "ran" | "status" | "mayHaveFailed" | "filters"> {
  kind?: CheckKind;
  changes: number;
}

export interface ShellCall {
  commands: RanCommand[];
  ending: Ending;
  output: string;
  endedAt?: number;
}

export interface Verdict extends Pick<Check, "result" | "errorLine"> {
  commands: RanCommand[];
}

/** Empty for a command that can have no bearing on a check. */
export function ranCommand(run: Run, changes: number): RanCommand[] {
  const { source, cwd, ran, status, mayHaveFailed, filters } = run;
  if (ran === "no" || (run.printsOwnErrors && !mayHaveFailed)) return [];
  return [{ source, cwd, ran, status, mayHaveFailed, filters, changes, kind: checkKind(run) }];
}

/** One exit status and one output may cover several checks. What cannot be pinned on one is told of them together. */
export function judge(checks: RanCommand[], { commands, ending, output }: ShellCall): Verdict[] {
  const reading = readCheckOutput(output);
  const blamed = narrowed(underSuspicion(checks, commands, reading), reading);
  const lastBlamed = checks.findLastIndex((check) => blamed.includes(check));
  const speaksForOne =
    ending !== "interrupted" && lastBlamed < 0 && checks.filter((check) => check.status !== "ok").length === 1;

  return checks.flatMap((check, index): Verdict[] => {
    if (index === lastBlamed)
      return [{ commands: blamed, result: "failed", errorLine: reading.failure?.line ?? reading.lastResort }];
    if (blamed.includes(check) || (check.ran === "maybe" && lastBlamed >= 0 && index > lastBlamed)) return [];
    const wasFollowed = check.mayHaveFailed && index < lastBlamed && blamed.some((later) => later.mayHaveFailed);
    const showsPass = speaksForOne && isPassOf(check, checks, reading);
    return [{ commands: [check], result: check.status === "ok" || wasFollowed || showsPass ? "passed" : "unknown" }];
  });
}

/** Among several checks, a closing line counts only for the one that alone could have printed it. */
function isPassOf(check: RanCommand, checks: RanCommand[], { passes, partPassed }: CheckOutput): boolean {
  const isWhole = !check.filters.some((filter) => CUTTING_FILTERS.includes(filter.name));
  const kinds: CheckKind[] = partPassed && isWhole ? [...passes, "test"] : passes;
  const mayPrint = ({ kind: own = "any" }: RanCommand, kind: CheckKind): boolean =>
    own === kind || own === "any" || kind === "any";
  return kinds.some(
    (kind) => checks.length === 1 || checks.every((other) => mayPrint(other, kind) === (other === check)),
  );
}

/** The checks of which at least one has failed. */
function underSuspicion(checks: RanCommand[], commands: RanCommand[], reading: CheckOutput): RanCommand[] {
  const suspects = commands.filter((command) => command.mayHaveFailed);
  if (suspects.length > 0 && suspects.every((suspect) => checks.includes(suspect))) return suspects;

  const unproven = checks.filter((check) => check.status !== "ok");
  if (reading.failedByVerdict) return unproven.length > 0 ? unproven : checks;
  // Tests log errors on purpose; and in `npm test && git push`, a general error may be the other command's.
  const isLogged = reading.passes.length > 0 && reading.onlyLogged && unproven.every((check) => check.kind === "test");
  const mayBeAnothers = !reading.failure?.kind && unproven.some((check) => check.mayHaveFailed);
  return reading.failure && !isLogged && !mayBeAnothers
    ? unproven
    : unproven.filter((check) => check.status === "failed");
}

/** The kind of error may point to one of them. */
function narrowed(suspected: RanCommand[], { failure, passes }: CheckOutput): RanCommand[] {
  const fits = ({ kind }: RanCommand): boolean =>
    kind === failure?.kind || kind === "any" || (failure?.kind === "types" && kind === "build");
  const first = failure?.kind ? suspected.findIndex(fits) : -1;
  // Tests that ran earlier compile code too, so only their own "passed" clears them.
  return first < 0
    ? suspected
    : suspected.filter(
        (check, index) => fits(check) || (index < first && check.kind === "test" && !passes.includes("test")),
      );
}
