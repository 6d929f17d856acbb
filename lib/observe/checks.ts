import { oneLine } from "../format/text.ts";
import type { Check } from "../format/types.ts";
import { type CheckKind, checkKind } from "./check-commands.ts";
import { readCheckOutput } from "./check-output.ts";
import type { Paths } from "./paths.ts";
import { flatten } from "./shell/flatten.ts";
import { type Ending, isQuiet, type Run } from "./shell/outcome.ts";

const MAX_STALE = 3;
const MAX_CURRENT = 12;
const CUTTING_FILTERS = ["head", "grep", "egrep", "rg", "sed", "awk", "wc"];

/** A command that ran, and the ledger's count of changes just after it. */
export interface RanCommand extends Pick<Run, "source" | "cwd" | "ran" | "status" | "suspect" | "filters"> {
  kind?: CheckKind;
  changes: number;
}

export interface ShellCall {
  commands: RanCommand[];
  ending: Ending;
  output: string;
}

export function ranCommand(run: Run, changes: number): RanCommand[] {
  const { source, cwd, ran, status, suspect, filters } = run;
  return ran === "no" || (isQuiet(run) && !suspect)
    ? []
    : [{ source, cwd, ran, status, suspect, filters, changes, kind: checkKind(run) }];
}

interface Verdict extends Pick<Check, "result" | "errorLine"> {
  commands: RanCommand[];
}

/**
 * The latest result of each check, oldest first. `proposed` are further commands that the model
 * named as proof; one counts only if it ran.
 */
export function latestChecks(calls: ShellCall[], proposed: string[], changes: number, paths: Paths): Check[] {
  const named = new Set(
    proposed
      .flatMap((command) => flatten(command, null, paths) ?? [])
      .flatMap((run) => (isQuiet(run) || run.upstream ? [] : [paths.hideHome(run.source)])),
  );
  const isCheck = (command: RanCommand): boolean =>
    command.kind !== undefined || (named.size > 0 && named.has(paths.hideHome(command.source)));
  const keyOf = ({ cwd, source }: RanCommand): string => `${cwd} ${source.replace(/^npm run test\b(?!:)/, "npm test")}`;
  const seen = new Set<string>();
  const current: Check[] = [];
  const stale: Check[] = [];

  for (const call of calls.toReversed()) {
    const checks = call.commands.filter(isCheck);
    const isFull = current.length >= MAX_CURRENT || stale.length >= MAX_STALE * 3;
    if (isFull || checks.every((command) => seen.has(keyOf(command)))) continue;
    for (const { commands, result, errorLine } of judge(checks, call).toReversed()) {
      if (commands.every((command) => seen.has(keyOf(command)))) continue;
      for (const command of commands) seen.add(keyOf(command));
      const isStale = commands.some((command) => command.changes < changes);
      (isStale ? stale : current).unshift({ command: label(commands, paths), result, stale: isStale, errorLine });
    }
  }
  return [...stale.slice(-MAX_STALE), ...current.slice(-MAX_CURRENT)];
}

function label(commands: RanCommand[], paths: Paths): string {
  const cwd = commands[0]?.cwd;
  const folder = cwd && cwd !== paths.root ? paths.display(cwd) : undefined;
  const cd = folder ? [`cd ${/^[\w~./@+-]+$/.test(folder) ? folder : JSON.stringify(folder)}`] : [];
  return [...cd, ...commands.map((command) => oneLine(command.source))].join(" && ");
}

/** One exit status and one output may cover several checks. What cannot be pinned on one is told of them together. */
function judge(checks: RanCommand[], { commands, ending, output }: ShellCall): Verdict[] {
  const reading = readCheckOutput(output);
  const open = checks.filter((check) => check.status !== "ok" || (reading.failedByVerdict && ending === "succeeded"));
  const hidden = open.filter((check) => check.status !== "ok");
  const suspects = commands.filter((command) => command.suspect);
  const exitBlamesCheck = suspects.length > 0 && suspects.every((suspect) => checks.includes(suspect));
  // Tests log errors on purpose, so their closing "passed" outweighs a stray error line.
  const onlyNoise = reading.passed && reading.onlyLogged && open.length === 1 && open[0]?.kind === "test";
  const shown = onlyNoise ? undefined : reading.failure;

  const pool = exitBlamesCheck
    ? suspects
    : !shown
      ? open.filter((check) => check.status === "failed")
      : hidden.length > 0
        ? hidden
        : open;
  const ofKind = pool.filter(
    (check) =>
      check.kind === shown?.kind || check.kind === "any" || (shown?.kind === "types" && check.kind === "build"),
  );
  const blamed = shown?.kind && ofKind.length > 0 ? ofKind : pool;
  const lastBlamed = checks.findLastIndex((check) => blamed.includes(check));

  return checks.flatMap((check, index): Verdict[] => {
    if (index === lastBlamed)
      return [{ commands: blamed, result: "failed", errorLine: reading.failure?.line ?? reading.lastResort }];
    if (blamed.includes(check) || (check.ran === "maybe" && lastBlamed >= 0 && index > lastBlamed)) return [];
    const wasFollowed = check.suspect && index < lastBlamed && blamed.some((later) => later.suspect);
    const isWhole = !check.filters.some((filter) => CUTTING_FILTERS.includes(filter));
    const showsPass =
      ending !== "interrupted" && hidden.length === 1 && !shown && (reading.passed || (reading.partPassed && isWhole));
    return [{ commands: [check], result: check.status === "ok" || wasFollowed || showsPass ? "passed" : "unknown" }];
  });
}
