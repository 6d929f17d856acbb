import type { Excerpt } from "../document/sections/excerpts.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { earlierStory } from "../record/earlier-story.ts";
import type { Round } from "./conversation/allot.ts";
import { entriesOf } from "./conversation/entries.ts";
import type { Entry } from "./conversation/entry.ts";
import { fit } from "./conversation/fit.ts";
import { CONVERSATION_ROUNDS, MESSAGE_ROUNDS } from "./conversation/priorities.ts";

export interface Digest {
  text: string;
  /** The part of the session's text that it holds, from 0 to 1. */
  share: number;
}

/** The conversation as text for a model, within `budget` bytes however long the session is. */
export function writeDigest(facts: SessionFacts, goal: string, budget: number): Digest {
  const entries = entriesOf(facts);
  const fitsWhole = entries.reduce((sum, { text }) => sum + text.length, 0) < budget;
  // An earlier story helps only with what the model cannot be shown.
  const checkpoint = fitsWhole ? undefined : earlierStory(facts.record, goal);
  const { text, share } = listed(
    checkpoint ? entriesOf(facts, checkpoint) : entries,
    facts,
    CONVERSATION_ROUNDS,
    budget - 40,
  );
  return { text: `<conversation>\n${text}\n</conversation>`, share };
}

/** What the user wrote and answered, for a model that has the rest. */
export function listUserMessages(facts: SessionFacts, budget: number, mayShow: (text: string) => boolean): string {
  const own = entriesOf(facts).filter(({ kind, text }) => (kind === "user" || kind === "question") && text);
  const visible = own.filter(({ kind, text }) => mayShow(kind === "user" ? text : (text.split("\n")[0] ?? "")));
  return listed(visible, facts, MESSAGE_ROUNDS, budget).text;
}

/** Our tags in the session's text must not end a block early. */
export function defuseTags(text: string): string {
  return text.replace(/<(?=\/?(?:handoff-request|conversation|user-messages|facts|carried-rules|next-goal)>)/gi, "‹");
}

function listed(entries: Entry[], facts: SessionFacts, rounds: Round[], budget: number): Digest {
  const { excerpts, share } = fit(entries, facts, { rounds, budget, render });
  return { text: excerpts.map(render).join("\n"), share };
}

function render({ label, text }: Excerpt): string {
  const line = label.startsWith("[") ? label : `[${label}]`;
  // No line of a text may pass for the label of the user's words.
  return defuseTags(text ? `${line}\n${text.replace(/^\[(?=User\b)/gm, " (")}` : line);
}
