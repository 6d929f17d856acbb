import { readStored } from "../../document/read.ts";
import type { SessionRecord } from "../../record/record.ts";
import type { Scrub } from "../../text/redact.ts";
import { normalizeQuote } from "../../text/sentences.ts";
import type { Arrival } from "./arrival.ts";
import type { Proposals, RuleSources, SettledRules } from "./rules.ts";
import { settleRules } from "./rules.ts";

/** Settles the session's rules for what a model proposes. `goal` counts as the user's latest words. */
export function rulesOf(
  record: SessionRecord,
  arrivals: Arrival[],
  scrub: Scrub,
): (proposed?: Proposals, goal?: string) => SettledRules {
  const { sources, earlier } = ruleSourcesOf(record, arrivals, scrub);
  const end = Math.max(...[record.steps, record.pins, record.earlierHandoffs].map((list) => list.at(-1)?.at ?? 0)) + 1;
  return (proposed = { quotes: [], withdrawals: [] }, goal = "") =>
    settleRules(
      { ...sources, messages: [...sources.messages, { text: goal, at: end }] },
      {
        quotes: [...earlier.quotes, ...proposed.quotes.map(scrub)],
        withdrawals: [
          ...earlier.withdrawals,
          ...proposed.withdrawals.map(({ rule, words }) => ({ rule: scrub(rule), words: scrub(words) })),
        ],
      },
    );
}

/**
 * Where this branch's rules can come from. What its last checkpoint found is proposed again,
 * so that a rule outlives a model that forgets it, and is checked again like any other quote.
 */
function ruleSourcesOf(
  record: SessionRecord,
  arrivals: Arrival[],
  scrub: Scrub,
): { sources: RuleSources; earlier: Proposals } {
  const messages = record.steps.flatMap((step) =>
    step.kind === "user" && step.words ? [{ text: scrub(step.words), at: step.at }] : [],
  );
  const carried = arrivals.flatMap(({ rules, at }) => rules.map((rule) => ({ ...rule, text: scrub(rule.text), at })));
  const pins = record.pins.map((pin) => ({ ...pin, rule: scrub(pin.rule) }));

  const checkpoint = record.earlierHandoffs.at(-1);
  const found = checkpoint ? readStored(checkpoint.text).rules.filter((rule) => !rule.pinned) : [];
  if (checkpoint?.edited) {
    // A rule that stands only in a reviewed handoff was typed there by the user.
    const said = [...messages, ...carried].map(({ text }) => normalizeQuote(text));
    const typed = found.filter(({ text }) => !said.some((words) => words.includes(normalizeQuote(text))));
    carried.push(...typed.map((rule) => ({ ...rule, at: checkpoint.at })));
  }
  // A carried rule needs no quote, and as one it could match some longer sentence.
  const isCarried = new Set(carried.map((rule) => rule.text));
  const quotes = found.map((rule) => rule.text).filter((text) => !isCarried.has(text));
  return { sources: { messages, carried, pins }, earlier: { quotes, withdrawals: checkpoint?.withdrawn ?? [] } };
}
