import { type Excerpt, quoteExcerpt } from "../document/sections/excerpts.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { earlierStory } from "../record/earlier-story.ts";
import { isRead } from "./conversation/call-entry.ts";
import { entriesOf } from "./conversation/entries.ts";
import type { Entry } from "./conversation/entry.ts";
import { type Fitted, fit } from "./conversation/fit.ts";
import { CONVERSATION_ROUNDS, LATEST_ROUNDS, LATEST_STEPS } from "./conversation/priorities.ts";
import type { StoryInput } from "./requests.ts";
import { standingOf } from "./standing.ts";

/** In bytes. Each part gets its least even where the facts have used up the handoff's room. */
const STEPS = { least: 1500, usual: 3800, request: 6000 };
const LEAST_CONVERSATION = 12_000;

/** The parts of a handoff that code quotes from the session. */
export interface Excerpts {
  conversation?: Excerpt[];
  latestSteps?: Excerpt[];
}

/** Fills up to `room` bytes. Without a story, the conversation itself takes its place. */
export function excerptsOf({ facts, goal, brief }: StoryInput, hasStory: boolean, room: number): Excerpts {
  if (brief) return {};
  const entries = entriesOf(facts, hasStory ? undefined : earlierStory(facts.record, goal)).flatMap(forSuccessor);
  const last = latestSteps(entries, facts, room);
  if (hasStory) return { latestSteps: last.excerpts };

  const earlier = notRepeating(entries, last).filter(({ kind, text }) => kind !== "lookup" || text);
  const budget = Math.max(room - last.size, LEAST_CONVERSATION);
  const { excerpts } = fit(earlier, facts, { rounds: CONVERSATION_ROUNDS, budget, render: quoteExcerpt });
  return { conversation: excerpts, latestSteps: last.excerpts };
}

/** A successor can read a file again, and its own agent puts in the text that it needs. */
function forSuccessor(entry: Entry): Entry[] {
  const { kind, step, isInherited } = entry;
  const isBookkeeping = step.kind === "call" && step.by === "tool" && !step.inContext;
  if (kind === "notice" || isBookkeeping || (step.kind === "injected" && !isInherited)) return [];
  return [kind === "lookup" && step.kind === "call" && isRead(step) ? { ...entry, text: "" } : entry];
}

function latestSteps(entries: Entry[], facts: SessionFacts, room: number): Fitted {
  const own = entries.filter(({ kind, isInherited }) => kind !== "account" && kind !== "instructions" && !isInherited);
  const asked = standingOf(facts).asked[0]?.step;
  const request = own.filter(({ step }) => step === asked);
  const size = Math.min(STEPS.request, Buffer.byteLength(request.map(({ text }) => text).join("")));
  const rounds = [{ share: 1, takes: () => request, least: size, most: size }, ...LATEST_ROUNDS];
  const quoted = size * 1.2;
  const budget = quoted + Math.max(STEPS.least, Math.min(STEPS.usual, room - quoted));
  const from = Math.min(request[0] ? own.indexOf(request[0]) : own.length, Math.max(0, own.length - LATEST_STEPS));
  return fit(own.slice(from), facts, { rounds, budget, render: quoteExcerpt });
}

/** Words that Latest steps had to shorten stay in the conversation too, and so do those that lead up to them. */
function notRepeating(entries: Entry[], { allotted }: Fitted): Entry[] {
  const others = entries.filter((entry) => entry.step.kind !== "call" || !allotted.has(entry));
  return others.slice(0, others.findLastIndex((entry) => allotted.get(entry) !== Buffer.byteLength(entry.text)) + 1);
}
