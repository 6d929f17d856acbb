import type { Check } from "../../document/sections/checks.ts";
import { groupBy } from "../../text/group.ts";
import type { Paths } from "../../text/paths.ts";
import { escapeRegExp, oneLine } from "../../text/text.ts";
import { flatten } from "../shell/flatten.ts";
import type { Invocation } from "../shell/invocation.ts";
import { LaterRuns } from "./later-runs.ts";
import { type RanCommand, recognise, type ShellCall, scriptScope } from "./recognise.ts";
import { judge, type Verdict } from "./verdicts.ts";

const MAX_CURRENT = 12;
const MAX_STALE = 3;
const MAX_STALE_FAILURES = 5;
const MAX_CARRIED = 12;
/** Whatever came before a stale check is stale too, so the search for stale failures ends somewhere. */
const MAX_STALE_SEARCHED = 100;

export interface CheckEvidence {
  /** The session's shell calls, and the handoffs that came into it, in order. */
  events: (ShellCall | IncomingChecks)[];
  /** Further commands that the model named as proof. One counts only if it ran. */
  proposed: string[];
  /** The count of changes to files when the session ended. */
  changes: number;
  paths: Paths;
}

/** The latest result of each check, oldest first. */
export function latestChecks({ events, proposed, changes, paths }: CheckEvidence): Check[] {
  const isCheck = checkFinder(proposed, events, paths);
  const later = new LaterRuns(paths);
  const newestFirst: Check[] = [];
  // Any run since a handoff came may have cleared one of its failures.
  const carriesFailures = events.some((event) => "checks" in event && event.checks.some(hasFailed));
  for (const event of events.toReversed()) {
    if (!carriesFailures && newestFirst.at(-MAX_STALE_SEARCHED)?.stale) break;
    if ("checks" in event) {
      newestFirst.push(...carriedFailures(event, later, changes, paths).toReversed());
      continue;
    }
    for (const { commands, failures, ...verdict } of unreplaced(event.commands.filter(isCheck), event, later, paths)) {
      newestFirst.push({
        command: label(commands, paths),
        ...verdict,
        failures: failures?.map((test) => ({ ...test, place: test.place && shortPlace(test.place, paths) })),
        stale: commands.some((command) => command.changes < changes),
        endedAt: event.endedAt,
      });
    }
  }
  return worthShowing(newestFirst).toReversed();
}

function checkFinder(
  proposed: string[],
  events: CheckEvidence["events"],
  paths: Paths,
): (command: RanCommand) => boolean {
  const incoming = events.flatMap((event) => ("checks" in event ? event.checks.filter(hasFailed) : []));
  const named = new Set(
    [
      ...proposed.flatMap((command) => flatten(command, null, paths) ?? []),
      ...incoming.flatMap((check) => commandsOf(check, paths)),
    ]
      .filter((run) => !run.printsOwnErrors && !run.upstream)
      .map((run) => paths.hideHome(run.source)),
  );
  return (command) => command.check !== undefined || (named.size > 0 && named.has(paths.hideHome(command.source)));
}

/** The verdicts of one call, newest first, that no later run replaces. */
function unreplaced(checks: RanCommand[], call: ShellCall, later: LaterRuns, paths: Paths): Verdict[] {
  let judged: Verdict[] | undefined;
  const verdicts = (): Verdict[] => {
    judged ??= judge(checks, call);
    return judged;
  };
  const addSuite = (command: RanCommand): void => {
    const hasPassed = (): boolean =>
      verdicts().some(({ commands, result }) => result === "passed" && commands.includes(command));
    later.addSuite({ command, output: call.output, hasPassed });
  };
  if (checks.every((command) => later.replaces(command))) {
    checks.forEach(addSuite);
    return [];
  }
  return verdicts()
    .toReversed()
    .filter(({ commands, result }) => {
      const isNews = !commands.every(
        (command) =>
          later.replaces(command) || (result === "failed" ? later.clearsFailure(command) : later.wasAttempted(command)),
      );
      commands.forEach(addSuite);
      for (const command of commands) later.add(command, result === "unknown" && command.ran === "maybe");
      if (commands.some(({ ran }) => ran === "yes")) later.listed.add(paths.hideHome(label(commands, paths)));
      const [only] = commands;
      if (only && commands.length === 1 && (result === "passed" || result === "failed")) {
        later.addWider(only.check?.scope);
        if (checks.length === 1) later.addWider(scriptScope(only, call.output, paths));
      }
      return isNews;
    });
}

/** Passing checks never push out a failure. */
function worthShowing(newestFirst: Check[]): Check[] {
  const own = newestFirst.filter(({ fromBefore }) => !fromBefore);
  const [current, stale] = [own.filter(({ stale }) => !stale), own.filter(({ stale }) => stale)];
  const shown = new Set([
    ...[...current.filter(hasFailed), ...current.filter((check) => !hasFailed(check))].slice(0, MAX_CURRENT),
    ...stale.slice(0, MAX_STALE),
    ...stale.filter(hasFailed).slice(0, MAX_STALE_FAILURES),
    ...newestFirst.filter(({ fromBefore }) => fromBefore).slice(0, MAX_CARRIED),
  ]);
  return newestFirst.filter((check) => shown.has(check));
}

function hasFailed({ result }: Check): boolean {
  return result === "failed";
}

function shortPlace(place: string, paths: Paths): string {
  const absolute = /^(?:\/|[A-Z]:[\\/])/i.test(place) && paths.resolve(place);
  return absolute ? paths.display(absolute) : place.replace(/^\.\//, "");
}

function label(commands: RanCommand[], paths: Paths): string {
  const groups = [...groupBy(commands, (command) => command.cwd)].map(([cwd, group]) => {
    const folder = cwd && cwd !== paths.root ? paths.display(cwd) : undefined;
    const cd = folder ? [`cd ${/^[\w~./@+-]+$/.test(folder) ? folder : JSON.stringify(folder)}`] : [];
    // Commands that were not chained must not read as if they had been.
    const joint = group.slice(1).every(({ requires }) => requires) ? " && " : "; ";
    return [...cd, [...new Set(group.map((command) => oneLine(command.source)))].join(joint)].join(" && ");
  });
  return groups.map((group) => (groups.length > 1 && group.startsWith("cd ") ? `(${group})` : group)).join(" && ");
}

/** The checks of a handoff that came into this session. */
export interface IncomingChecks {
  checks: Check[];
  /** The tracker's count of changes, and the time, when it came. */
  changes: number;
  time?: number;
}

function commandsOf({ command }: Check, paths: Paths): Invocation[] {
  return (flatten(command, paths.root, paths) ?? []).filter(({ printsOwnErrors }) => !printsOwnErrors);
}

/** The failures that nothing has run again. A pass is not carried: it says nothing about the files as they are here. */
function carriedFailures(incoming: IncomingChecks, later: LaterRuns, changes: number, paths: Paths): Check[] {
  return incoming.checks.flatMap((check) => {
    const commands = commandsOf(check, paths).map((command) => ({ ...command, check: recognise(command, paths) }));
    const hasRunAgain =
      commands.length > 0 && commands.every((command) => later.replaces(command) || later.clearsFailure(command));
    const isOpen = !hasRunAgain && !isAmong(check.command, later.listed);
    later.listed.add(check.command);
    // Another session's pass hides no failure that was seen before it came.
    if (check.result === "failed") for (const command of commands) later.add(command);
    if (check.result !== "failed" || !isOpen) return [];
    return { ...check, fromBefore: true, stale: check.stale || incoming.changes < changes, endedAt: incoming.time };
  });
}

/** A handoff may have left a secret, or the middle of a long command, out of its spelling. */
function isAmong(command: string, listed: Set<string>): boolean {
  const parts = command.split(/\[redacted\]| \[… \d+ characters left out …\] /);
  if (parts.length === 1 || parts.length > 4) return listed.has(command);
  const pattern = new RegExp(`^${parts.map(escapeRegExp).join(".+")}$`);
  return [...listed].some((other) => other.length < 5000 && pattern.test(other));
}
