import { readHandoff } from "../../document/read.ts";
import { writeRules } from "../../document/sections/rules.ts";
import { replaceSection } from "../../document/write.ts";
import type { Pin } from "../../record/record.ts";
import { normalizeQuote } from "../../text/sentences.ts";

export type PinChange = Pick<Pin, "action" | "rule">;

/** Brings a handoff's text from the pin changes that it was written with up to the current ones. */
export function withPins(text: string, written: PinChange[], current: PinChange[]): string {
  const lacks = (list: PinChange[], { action, rule }: PinChange): boolean =>
    !list.some((other) => other.action === action && other.rule === rule);
  const undone = written
    .filter((change) => lacks(current, change))
    .map(({ action, rule }): PinChange => ({ action: action === "pin" ? "unpin" : "pin", rule }));
  const changes = [...undone, ...current.filter((change) => lacks(written, change))];
  if (changes.length === 0) return text;

  const rules = new Map(readHandoff(text).rules.map((rule) => [normalizeQuote(rule.text), rule]));
  for (const { action, rule } of changes) {
    const key = normalizeQuote(rule);
    if (action === "pin") rules.set(key, { ...rules.get(key), text: rule, pinned: true });
    else rules.delete(key);
  }
  return replaceSection(text, "Standing instructions", writeRules([...rules.values()]));
}
