// Pins and unpins that came after a handoff was written, so that it can be reused with no new story.
import { readStored } from "../document/read.ts";
import { writeAnswers } from "../document/sections/answers.ts";
import { writeInProgress } from "../document/sections/in-progress.ts";
import { writeItems } from "../document/sections/items.ts";
import { writeRules } from "../document/sections/rules.ts";
import { SECTIONS } from "../document/sections.ts";
import { replaceSection } from "../document/write.ts";
import type { Pin } from "../record/record.ts";
import { holds, itemId, type LedgerItem } from "./items.ts";
import { answerItem } from "./views.ts";

export type PinChange = Pick<Pin, "action" | "rule">;

/** Rewrites only the sections that the changes touch. */
export function withPins(text: string, changes: PinChange[]): string {
  if (changes.length === 0) return text;
  const read = readStored(text);
  const rules = new Map(read.rules.map((rule) => [itemId("rule", rule.text), rule]));
  for (const { action, rule } of changes) {
    const id = itemId("rule", rule);
    if (action === "pin") rules.set(id, { ...rules.get(id), text: rule, pinned: true, doubt: undefined });
    else for (const key of [id, rule]) rules.delete(key);
  }
  const removed = new Set(changes.flatMap(({ action, rule }) => (action === "unpin" ? [rule] : [])));
  let result = replaceSection(text, "Standing instructions", writeRules([...rules.values()]));
  const drop = <T>(
    title: string,
    all: T[],
    idOf: (one: T) => string,
    write: (kept: T[]) => ReturnType<typeof writeRules>,
  ): void => {
    const kept = all.filter((one) => !removed.has(idOf(one)));
    if (kept.length < all.length) result = replaceSection(result, title, write(kept));
  };
  drop("Answers", read.answers, (answer) => answerItem(answer, "").id, writeAnswers);
  drop("In progress", read.inProgress, (work) => itemId("open work", work.text), writeInProgress);
  for (const { title, lists: kind } of SECTIONS) {
    const items = read.items.filter((item) => item.kind === kind);
    if (kind)
      drop(
        title,
        items,
        (item) => itemId(kind, item.text),
        (kept) => writeItems(kept, kind),
      );
  }
  return result;
}

/** The same for the stored items, of which the text may not show all. */
export function itemsWithPins(items: LedgerItem[], changes: PinChange[]): LedgerItem[] {
  const last = new Map(changes.flatMap(({ action, rule }) => [rule, itemId("rule", rule)].map((id) => [id, action])));
  return items.map((item) =>
    holds(item) && last.get(item.id) === "unpin"
      ? { ...item, state: "removed", pinned: undefined, reason: "You unpinned it." }
      : item,
  );
}
