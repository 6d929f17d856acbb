import { DAMAGED_PASTE } from "../document/read.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { MAX_LIST_ITEMS, type SettledRules } from "../facts/rules/rules.ts";
import type { Draft } from "../story/attempts.ts";

/** What the user should know about a handoff, in their words. */
export function warningsOf(
  { record, arrival }: SessionFacts,
  { withdrawn, cutLists }: SettledRules,
  draft: Draft,
): string[] {
  const reported = new Set(record.earlierHandoffs.at(-1)?.withdrawn.map(({ rule }) => rule));
  const seenShare = (draft.kind === "written" ? draft.seenShare : undefined) ?? 1;
  return [
    ...record.problems,
    ...(arrival?.damaged ? [DAMAGED_PASTE] : []),
    ...(seenShare < 1 ? [sawPart(seenShare)] : []),
    ...cutLists.map(
      (quote) =>
        `Only the first ${MAX_LIST_ITEMS} items under "${quote}" became rules. In Pi, /handoff pin adds others.`,
    ),
    ...withdrawn
      .filter(({ rule }) => !reported.has(rule))
      .map(
        ({ rule, words }) =>
          `Withdrawn instruction: "${rule}", because you later wrote "${words}" In Pi, /handoff pin keeps it.`,
      ),
  ];
}

function sawPart(share: number): string {
  const percent = Math.max(1, Math.floor(share * 100));
  return `The model saw only part of this long session (${percent}% of its text), with your messages and the latest work first. Check the story for gaps.`;
}
