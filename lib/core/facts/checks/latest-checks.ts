import type { Check } from "../../document/sections/checks.ts";
import { groupBy } from "../../text/group.ts";
import type { Paths } from "../../text/paths.ts";
import { oneLine } from "../../text/text.ts";
import { flatten } from "../shell/flatten.ts";
import { judge, type RanCommand, type ShellCall } from "./verdicts.ts";

const MAX_STALE = 3;
const MAX_CURRENT = 12;

export interface CheckEvidence {
  calls: ShellCall[];
  /** Further commands that the model named as proof. One counts only if it ran. */
  proposed: string[];
  /** The count of changes to files when the session ended. */
  changes: number;
  paths: Paths;
}

/** The latest result of each check, oldest first. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function latestChecks({ calls, proposed, changes, paths }: CheckEvidence): Check[] {
  const named = new Set(
    proposed
      .flatMap((command) => flatten(command, null, paths) ?? [])
      .flatMap((run) => (run.printsOwnErrors || run.upstream ? [] : [paths.hideHome(run.source)])),
  );
  const isCheck = (command: RanCommand): boolean =>
    command.kind !== undefined || (named.size > 0 && named.has(paths.hideHome(command.source)));
  const keyOf = ({ cwd, source }: RanCommand): string => `${cwd} ${source.replace(/^npm run test\b(?!:)/, "npm test")}`;
  const seen = new Set<string>();
  const current: Check[] = [];
  const stale: Check[] = [];

  for (const call of calls.toReversed()) {
    const checks = call.commands.filter(isCheck);
    // Whatever came before a stale check is stale too.
    if (stale.length >= MAX_STALE) break;
    if (checks.every((command) => seen.has(keyOf(command)))) continue;
    for (const { commands, result, errorLine } of judge(checks, call).toReversed()) {
      if (commands.every((command) => seen.has(keyOf(command)))) continue;
      for (const command of commands) seen.add(keyOf(command));
      const isStale = commands.some((command) => command.changes < changes);
      (isStale ? stale : current).unshift({
        command: label(commands, paths),
        result,
        stale: isStale,
        errorLine,
        endedAt: call.endedAt,
      });
    }
  }
  const failedLast = current.toSorted((a, b) => Number(a.result === "failed") - Number(b.result === "failed"));
  const shown = new Set(failedLast.slice(-MAX_CURRENT));
  return [...stale.slice(-MAX_STALE), ...current.filter((check) => shown.has(check))];
}

function label(commands: RanCommand[], paths: Paths): string {
  const groups = [...groupBy(commands, (command) => command.cwd)].map(([cwd, group]) => {
    const folder = cwd && cwd !== paths.root ? paths.display(cwd) : undefined;
    const cd = folder ? [`cd ${/^[\w~./@+-]+$/.test(folder) ? folder : JSON.stringify(folder)}`] : [];
    return [...cd, ...group.map((command) => oneLine(command.source))].join(" && ");
  });
  return groups.map((group) => (groups.length > 1 && group.startsWith("cd ") ? `(${group})` : group)).join(" && ");
}
