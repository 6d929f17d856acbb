import { readStored } from "../../document/read.ts";
import { isUsers } from "../../document/sections/excerpts.ts";
import type { IncomingHandoff } from "../../ledger/incoming.ts";
import type { SessionRecord, Step } from "../../record/record.ts";
import type { Scrub } from "../../text/redact.ts";
import { normalizeQuote } from "../../text/sentences.ts";
import type { UserMessage } from "./quotes.ts";
import type { Proposals, RuleSources, SettledRules } from "./rules.ts";
import { settleRules } from "./rules.ts";

/** Settles the session's rules for what a model proposes. `goal` counts as the user's latest words. */
export function rulesOf(
  record: SessionRecord,
  arrivals: IncomingHandoff[],
  scrub: Scrub,
): (proposed?: Proposals, goal?: string) => SettledRules {
  const { sources, earlier } = ruleSourcesOf(record, arrivals, scrub);
  const end = Math.max(...[record.steps, record.pins, record.earlierHandoffs].map((list) => list.at(-1)?.at ?? 0)) + 1;
  return (proposed = { quotes: [], withdrawals: [] }, goal = "") =>
    settleRules(
      { ...sources, messages: [...sources.messages, { text: goal, at: end }] },
      {
        quotes: [...earlier.quotes, ...proposed.quotes.map(scrub)],
        meanings: new Map(
          [...(earlier.meanings ?? []), ...(proposed.meanings ?? [])].map(([quote, meaning]) => [
            scrub(quote),
            scrub(meaning),
          ]),
        ),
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
  arrivals: IncomingHandoff[],
  scrub: Scrub,
): { sources: RuleSources; earlier: Proposals } {
  const messages = [...arrivals.flatMap(quotedMessages), ...record.steps.flatMap(ownMessages)]
    .map((message) => ({ ...message, text: scrub(message.text) }))
    .sort((a, b) => a.at - b.at);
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
  const meanings = new Map(found.flatMap(({ text, meaning }) => (meaning ? [[text, meaning]] : [])));
  const withdrawals = checkpoint?.withdrawn ?? [];
  return { sources: { messages, carried, pins }, earlier: { quotes, meanings, withdrawals } };
}

/** A model wrote the options of a question, so only a typed answer is the user's. */
function ownMessages(step: Step): UserMessage[] {
  const text = step.kind === "user" ? step.words : step.kind === "answer" && step.typed;
  return text ? [{ text, at: step.at }] : [];
}

/** The user's words that a handoff quotes. They are dated after its rules, and before the message that brought it. */
function quotedMessages({ conversation, latestSteps, at }: IncomingHandoff): UserMessage[] {
  const quoted = [...conversation, ...latestSteps].filter(isUsers);
  const span = 0.4 / (quoted.length + 1);
  return quoted.map(({ text }, index) => ({ text, at: at + span * (index + 1), span }));
}
