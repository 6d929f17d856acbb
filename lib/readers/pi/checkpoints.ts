import type { Pin } from "../../core/record/record.ts";
import { lastContextEntryId } from "./branch.ts";
import { type Stored, storedEntries } from "./entries.ts";
import type { Entry } from "./log.ts";

type StoredCheckpoint = Stored<"handoff-checkpoint">;

export function checkpointsOn(branch: Entry[]): StoredCheckpoint[] {
  return storedEntries("handoff-checkpoint", branch);
}

/** The net effect of the branch's pin commands: pinning a rule and unpinning it again changes nothing. */
export function pinChanges(branch: Entry[]): string[] {
  const changes = new Set<string>();
  for (const { action, rule } of storedEntries("handoff-pin", branch)) {
    if (!changes.delete(`${action === "pin" ? "unpin" : "pin"} ${rule}`)) changes.add(`${action} ${rule}`);
  }
  return [...changes].sort();
}

/** With no `goal` given, a checkpoint for any goal will do. */
export function freshCheckpoint(branch: Entry[], goal?: string, brief: boolean = false): StoredCheckpoint | undefined {
  const basis = lastContextEntryId(branch);
  const pins = pinChanges(branch).join("\n");
  return checkpointsOn(branch).findLast(
    (checkpoint) =>
      checkpoint.route !== "facts" &&
      checkpoint.basis === basis &&
      (checkpoint.brief ?? false) === brief &&
      checkpoint.pins.join("\n") === pins &&
      checkpoint.goal === (goal ?? checkpoint.goal),
  );
}

export function decodePins(changes: string[]): Pick<Pin, "action" | "rule">[] {
  return changes.map((change) => ({
    action: change.startsWith("pin") ? "pin" : "unpin",
    rule: change.slice(change.indexOf(" ") + 1),
  }));
}
