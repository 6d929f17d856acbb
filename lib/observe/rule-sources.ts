import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type ReadHandoff, readHandoff, readStored } from "../format/read.ts";
import type { Scrub } from "../format/redact.ts";
import { checkpointsOn } from "../session/checkpoints.ts";
import { storedEntries } from "../session/entries.ts";
import type { Step } from "../session/steps.ts";
import type { Proposals, RuleSources } from "./rules.ts";
import { comparable } from "./sentences.ts";

export interface Arrival extends ReadHandoff {
  at: number;
}

export function arrivalOf(step: Step): Arrival | undefined {
  if (!("handoff" in step) || !step.handoff) return undefined;
  // A parked note is stored after the first prompt, but was written before it.
  return { ...readHandoff(step.handoff), at: step.kind === "note" ? -1 : step.at - 0.5 };
}

/**
 * Where this branch's rules can come from. What its last checkpoint found is proposed again,
 * so that a rule outlives a model that forgets it, and is checked again like any other quote.
 */
export function ruleSourcesOf(
  branch: SessionEntry[],
  steps: Step[],
  arrivals: Arrival[],
  scrub: Scrub,
): { sources: RuleSources; earlier: Proposals } {
  const messages = steps.flatMap((step) =>
    step.kind === "user" && step.words ? [{ text: scrub(step.words), at: step.at }] : [],
  );
  const carried = arrivals.flatMap(({ rules, at }) => rules.map((rule) => ({ ...rule, text: scrub(rule.text), at })));
  const pins = storedEntries("handoff-pin", branch).map((pin) => ({ ...pin, rule: scrub(pin.rule) }));

  const checkpoint = checkpointsOn(branch).at(-1);
  const found = checkpoint ? readStored(checkpoint.text).rules.filter((rule) => !rule.pinned) : [];
  if (checkpoint?.edited) {
    // A rule that stands only in a reviewed handoff was typed there by the user.
    const said = [...messages, ...carried].map(({ text }) => comparable(text));
    const typed = found.filter(({ text }) => !said.some((words) => words.includes(comparable(text))));
    carried.push(...typed.map((rule) => ({ ...rule, at: checkpoint.at })));
  }
  // A carried rule needs no quote, and as one it could match some longer sentence.
  const isCarried = new Set(carried.map((rule) => rule.text));
  const quotes = found.map((rule) => rule.text).filter((text) => !isCarried.has(text));
  return { sources: { messages, carried, pins }, earlier: { quotes, withdrawals: checkpoint?.withdrawn ?? [] } };
}
