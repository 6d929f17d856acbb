import { asFields, asText } from "../../core/text/fields.ts";
import { entersContext } from "./branch.ts";
import { type Stored, storedEntries } from "./entries.ts";
import type { Entry } from "./log.ts";

type StoredCheckpoint = Stored<"handoff-checkpoint">;

export function checkpointsOn(branch: Entry[]): StoredCheckpoint[] {
  return storedEntries("handoff-checkpoint", branch);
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
