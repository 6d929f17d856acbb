import type { Check } from "../../document/sections/checks.ts";
import type { Paths } from "../../text/paths.ts";
import { escapeRegExp } from "../../text/text.ts";
import { flatten } from "../shell/flatten.ts";
import type { Invocation } from "../shell/invocation.ts";
import type { LaterRuns } from "./later-runs.ts";
import { recognise } from "./recognise.ts";

/** The checks of a handoff that came into this session. */
export interface ArrivedChecks {
  checks: Check[];
  /** The tracker's count of changes, and the time, when it came. */
  changes: number;
  time?: number;
}

export function commandsOf({ command }: Check, paths: Paths): Invocation[] {
  return (flatten(command, paths.root, paths) ?? []).filter(({ printsOwnErrors }) => !printsOwnErrors);
}

/** The failures that nothing has run again. A pass is not carried: it says nothing about the files as they are here. */
export function carriedFailures(arrived: ArrivedChecks, later: LaterRuns, changes: number, paths: Paths): Check[] {
  return arrived.checks.flatMap((check) => {
    const commands = commandsOf(check, paths).map((command) => ({ ...command, check: recognise(command, paths) }));
    const hasRunAgain = commands.length > 0 && commands.every((command) => later.replaces(command));
    const isOpen = !hasRunAgain && !isAmong(check.command, later.listed);
    later.listed.add(check.command);
    // Another session's pass hides no failure that was seen before it came.
    if (check.result === "failed") for (const command of commands) later.add(command);
    if (check.result !== "failed" || !isOpen) return [];
    return { ...check, fromBefore: true, stale: check.stale || arrived.changes < changes, endedAt: arrived.time };
  });
}

/** A handoff may have left a secret, or the middle of a long command, out of its spelling. */
function isAmong(command: string, listed: Set<string>): boolean {
  const parts = command.split(/\[redacted\]| \[… \d+ characters left out …\] /);
  if (parts.length === 1 || parts.length > 4) return listed.has(command);
  const pattern = new RegExp(`^${parts.map(escapeRegExp).join(".+")}$`);
  return [...listed].some((other) => other.length < 5000 && pattern.test(other));
}
