import type { Pin } from "../../core/record/record.ts";
import { asFields, asText } from "../../core/text/fields.ts";
import { entersContext, lastContextEntryId } from "./branch.ts";
import { type Checkpoint, type Stored, storedEntries } from "./entries.ts";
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

/** Tells whether a checkpoint has a story of the branch as it is now. The empty goal is the main work. */
export function isUpToDate(
  branch: Entry[],
  goal: string = "",
  brief: boolean = false,
): (stored: Checkpoint) => boolean {
  const basis = lastContextEntryId(branch);
  const pins = pinChanges(branch).join("\n");
  return (stored) =>
    stored.route !== "facts" &&
    stored.basis === basis &&
    (stored.brief ?? false) === brief &&
    stored.pins.join("\n") === pins &&
    stored.goal === goal;
}

/** The up-to-date checkpoint of the main work. One for a side task does not stand in for it. */
export function freshCheckpoint(branch: Entry[]): StoredCheckpoint | undefined {
  return checkpointsOn(branch).findLast(isUpToDate(branch));
}

/**
 * Tells whether something that a checkpoint was written from has since been edited out of the context.
 * Pi also removes each failed reply that it retries, and those have told nothing.
 */
export function isEditedAway(branch: Entry[]): (stored: StoredCheckpoint) => boolean {
  const positions = new Map(branch.map(({ id }, at) => [id, at]));
  const edits = branch.flatMap((entry, at) => {
    const target = entry.type === "context_edit" ? positions.get(asText(asFields(entry).targetId)) : undefined;
    return target !== undefined && entersContext(branch[target] as Entry) ? [{ at, target }] : [];
  });
  return (stored) => {
    const basis = positions.get(stored.basis) ?? stored.at;
    return edits.some(({ at, target }) => target <= basis && at > basis);
  };
}

/** What the pin commands since a checkpoint's basis come to, but for pins that it has already. */
export function latePins(branch: Entry[], { basis, pins }: Checkpoint): Pick<Pin, "action" | "rule">[] {
  const later = storedEntries("handoff-pin", branch.slice(branch.findIndex(({ id }) => id === basis) + 1));
  const last = new Map(later.map((change) => [change.rule, change]));
  return [...last.values()].filter(({ action, rule }) => action === "unpin" || !pins.includes(`pin ${rule}`));
}
