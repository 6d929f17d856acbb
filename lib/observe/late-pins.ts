import { readHandoff } from "../format/read.ts";
import { replaceRules } from "../format/write.ts";
import type { Checkpoint } from "../session/entries.ts";
import { comparable } from "./sentences.ts";

/** Brings a handoff's text up to `pins`, the branch's pin changes, which may have grown since it was written. */
export function withPins(checkpoint: Checkpoint, pins: string[]): Checkpoint {
  const undone = checkpoint.pins
    .filter((change) => !pins.includes(change))
    .map((change) => (change.startsWith("un") ? change.slice(2) : `un${change}`));
  const changes = [...undone, ...pins.filter((change) => !checkpoint.pins.includes(change))];
  if (changes.length === 0) return checkpoint;

  const rules = new Map(readHandoff(checkpoint.text).rules.map((rule) => [comparable(rule.text), rule]));
  for (const change of changes) {
    const text = change.slice(change.indexOf(" ") + 1);
    if (change.startsWith("pin")) rules.set(comparable(text), { text, pinned: true });
    else rules.delete(comparable(text));
  }
  return { ...checkpoint, pins, text: replaceRules(checkpoint.text, [...rules.values()]) };
}
