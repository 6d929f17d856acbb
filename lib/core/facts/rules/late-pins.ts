import { readHandoff } from "../../document/read.ts";
import { writeRules } from "../../document/sections/rules.ts";
import { replaceSection } from "../../document/write.ts";
import type { Pin } from "../../record/record.ts";
import { normalizeQuote } from "../../text/sentences.ts";

export type PinChange = Pick<Pin, "action" | "rule">;

/** Applies to a handoff's text the pins and unpins that came after it was written. */
export function withPins(text: string, changes: PinChange[]): string {
  if (changes.length === 0) return text;
  const rules = new Map(readHandoff(text).rules.map((rule) => [normalizeQuote(rule.text), rule]));
  for (const { action, rule } of changes) {
    const key = normalizeQuote(rule);
    if (action === "pin") rules.set(key, { ...rules.get(key), text: rule, pinned: true });
    else rules.delete(key);
  }
  return replaceSection(text, "Standing instructions", writeRules([...rules.values()]));
}
