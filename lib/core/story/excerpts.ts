// The parts of the conversation that code quotes: to the successor in a handoff, and to a writer that lacks the session.
import { type Excerpt, quoteExcerpt } from "../document/sections/excerpts.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import type { EarlierHandoff, SessionRecord } from "../record/record.ts";
import { isApprovedPlan } from "../record/turns.ts";
import { clipEnd } from "../text/text.ts";
import { entriesOf, REPEATED_REQUEST, withWorkInHand } from "./conversation/entries.ts";
import { type Entry, isRead } from "./conversation/entry.ts";
import { type Fitted, fit } from "./conversation/fit.ts";
import {
  FACTS_ONLY_ROUNDS,
  LATEST_ROUNDS,
  LATEST_STEPS,
  MESSAGE_ROUNDS,
  type Round,
  WRITER_ROUNDS,
} from "./conversation/priorities.ts";
import { bestLines, withoutNoise } from "./conversation/shorten.ts";
import { standingOf } from "./standing.ts";

/** In bytes. Each part gets its least even where the facts have used up the handoff's room. */
const STEPS = { least: 1500, usual: 3800, request: 6000, offer: 2500 };
const LEAST_CONVERSATION = 12_000;
const SAME_OUTPUT = "[… the same output as a later call …]";
const ONLY_IN_HAND = "[… only single lines, on the latest work …]";
/** Only these are quoted from a read. Settings and data may be private, and say little about the work. */
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|py|go|rs|java|kts?|scala|swift|rb|php|cs|fs|cc?|cpp|h|hpp|m|exs?|erl|hs|ml|clj|dart|lua|zig|vue|svelte|proto|graphql)\b/i;
const REPEATED_LENGTH = 300;
/** Of the reads that hold the work in hand, a facts-only handoff quotes this many, and this many bytes of each. */
const READS = { count: 8, bytes: 1500 };

export interface Excerpts {
  conversation?: Excerpt[];
  latestSteps?: Excerpt[];
}

/** What a handoff quotes, in up to `room` bytes. Without a story, the conversation itself takes its place. */
export function excerptsOf(
  { facts, goal, brief }: { facts: SessionFacts; goal: string; brief: boolean },
  hasStory: boolean,
  room: number,
): Excerpts {
  if (brief) return {};
  return hasStory ? { latestSteps: latestSteps(facts, room) } : conversationAndLatestSteps(facts, goal, room);
}

function latestSteps(facts: SessionFacts, room: number): Excerpt[] {
  const own = entriesOf(facts, "successor").filter((entry) => isForSuccessor(entry) && isOwnStep(entry));
  const { request, rounds, size } = requestRounds(own, facts, 1);
  const quoted = size * 1.2;
  const budget = quoted + Math.max(STEPS.least, Math.min(STEPS.usual, room - quoted));
  const from = Math.min(request[0] ? own.indexOf(request[0]) : own.length, Math.max(0, own.length - LATEST_STEPS));
  const entries = condensed(own.slice(from), new Set());
  return plain(fit(entries, facts, { rounds: [...rounds, ...LATEST_ROUNDS], budget, render: quoteExcerpt }).excerpts);
}

/** A handoff is fitted twice, once to learn the least that it needs. */
const prepared = new WeakMap<SessionFacts, { goal: string; entries: Entry[] }>();

/** One fitting is cut in two, so that no step is quoted twice. */
function conversationAndLatestSteps(facts: SessionFacts, goal: string, room: number): Excerpts {
  const known = prepared.get(facts);
  const entries = known?.goal === goal ? known.entries : factsOnlyEntries(facts, goal);
  prepared.set(facts, { goal, entries });
  const { request, rounds } = requestRounds(entries, facts, 0.4);
  const budget = Math.max(room, LEAST_CONVERSATION) - REPEATED_LENGTH * 2;
  const { excerpts } = fit(entries, facts, { rounds: [...rounds, ...FACTS_ONLY_ROUNDS], budget, render: quoteExcerpt });

  const own = entries.slice(entries.findLastIndex(({ kind, isInherited }) => isInherited || kind === "summary") + 1);
  const last = new Set(own.slice(-LATEST_STEPS));
  const cut = excerpts.findIndex(({ entry }) => entry && last.has(entry));
  const [before, after] = cut < 0 ? [excerpts, []] : [excerpts.slice(0, cut), excerpts.slice(cut)];
  const asked = before.findLast(({ entry, text }) => text && entry?.kind === "user" && request.includes(entry));
  const repeated = asked && cut >= 0 ? [{ label: REPEATED_REQUEST, text: clipEnd(asked.text, REPEATED_LENGTH) }] : [];
  return { conversation: plain(before), latestSteps: [...repeated, ...plain(after)] };
}

function factsOnlyEntries(facts: SessionFacts, goal: string): Entry[] {
  const all = entriesOf(facts, "successor", earlierStory(facts.record, goal)).filter(isForSuccessor);
  const entries = withWorkInHand(all, facts);
  const relevant = entries
    .filter(({ relevance, subject = "" }) => relevance && SOURCE_FILE.test(subject))
    .sort((a, b) => (b.relevance ?? 0) - (a.relevance ?? 0));
  const shortened = condensed(entries, new Set(relevant.slice(0, READS.count)));
  return shortened.filter(({ kind, text }, at) => kind !== "lookup" || text || at >= entries.length - LATEST_STEPS);
}

function isOwnStep({ kind, isInherited, step }: Entry): boolean {
  return (
    !isInherited && kind !== "instructions" && (kind !== "summary" || step.kind === "user" || isApprovedPlan(step))
  );
}

/** A successor's own agent puts in the text that it needs. */
function isForSuccessor({ kind, step, isInherited }: Entry): boolean {
  const isBookkeeping = step.kind === "call" && step.by === "tool" && !step.inContext;
  return (
    kind !== "notice" && !isBookkeeping && (step.kind !== "injected" || isInherited === true || kind === "summary")
  );
}

/** Drops noise, output that a later call repeats, and what a read returned but for its lines on the work in hand. */
function condensed(entries: Entry[], inHand: Set<Entry>): Entry[] {
  const later = new Set<string>();
  const shorter = (entry: Entry): Entry => {
    const { kind, step, text, isInherited } = entry;
    if (step.kind !== "call" || isInherited || !["lookup", "command", "failure"].includes(kind)) return entry;
    if (kind === "lookup" && isRead(step))
      return { ...entry, text: inHand.has(entry) ? linesInHand(entry, later) : "" };
    const isRepeated = text.length > SAME_OUTPUT.length * 3 && later.has(text);
    later.add(text);
    return { ...entry, text: isRepeated ? SAME_OUTPUT : withoutNoise(text) };
  };
  return entries.toReversed().map(shorter).reverse();
}

/** The best lines of a read that are not yet in `quoted`, to which they are added. */
function linesInHand({ text, rankLines }: Entry, quoted: Set<string>): string {
  const lines = text.split("\n");
  const ranks = (rankLines?.(lines) ?? []).map((rank, at) => (quoted.has(lines[at] ?? "") ? 0 : rank));
  const kept = bestLines(lines, ranks, READS.bytes);
  for (const at of kept) quoted.add(lines[at] ?? "");
  return kept.size > 0 ? [ONLY_IN_HAND, ...lines.filter((_line, at) => kept.has(at))].join("\n") : "";
}

/** The entries that say what was asked, and the rounds that serve them before all others. */
function requestRounds(
  entries: Entry[],
  facts: SessionFacts,
  share: number,
): { request: Entry[]; rounds: Round[]; size: number } {
  const asked = standingOf(facts).asked.filter(({ role }) => role !== "context" && role !== "broken off");
  const offer = asked.find(({ role }) => role === "offer")?.text;
  const messages = entries.filter(({ step, isInherited }) => !isInherited && asked.some((part) => part.step === step));
  const offers = entries.filter(({ kind, text }) => kind === "report" && text.trim() === offer).slice(-1);
  const bytes = (list: Entry[]): number => list.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  return {
    request: entries.filter((entry) => messages.includes(entry) || offers.includes(entry)),
    rounds: [
      { share, takes: () => messages, least: 200, most: STEPS.request },
      { share, takes: () => offers, least: 200, most: STEPS.offer },
    ],
    size: Math.min(STEPS.request, bytes(messages)) + Math.min(STEPS.offer, bytes(offers)),
  };
}

function plain(excerpts: Fitted["excerpts"]): Excerpt[] {
  return excerpts.map(({ label, text }) => ({ label, text }));
}

/**
 * The earlier story to build on. One that was written for another goal may tell a side task,
 * so it serves only where nothing else tells the main work.
 */
function earlierStory({ earlierHandoffs, steps }: SessionRecord, goal: string): EarlierHandoff | undefined {
  const stories = earlierHandoffs.filter(({ hasStory }) => hasStory);
  const fitting = stories.findLast((story) => story.goal === "" || story.goal === goal);
  const isTold = steps.some((step) =>
    step.kind === "summary" ? step.of === "compaction" : "handoff" in step && step.handoff,
  );
  return fitting ?? (isTold ? undefined : stories.at(-1));
}

export interface WriterExcerpts {
  text: string;
  /** The part of the session's text that it holds, from 0 to 1. */
  share: number;
}

/** The conversation as text for a model, within `budget` bytes however long the session is. */
export function excerptsForWriter(facts: SessionFacts, goal: string, budget: number): WriterExcerpts {
  const whole = entriesOf(facts, "writer");
  const fitsWhole = whole.reduce((sum, { text }) => sum + text.length, 0) < budget;
  // An earlier story helps only with what the model cannot be shown.
  const checkpoint = fitsWhole ? undefined : earlierStory(facts.record, goal);
  const entries = withWorkInHand(checkpoint ? entriesOf(facts, "writer", checkpoint) : whole, facts).map((entry) =>
    !fitsWhole && (entry.kind === "command" || entry.kind === "failure")
      ? { ...entry, text: withoutNoise(entry.text) }
      : entry,
  );
  const { text, share } = listed(entries, facts, WRITER_ROUNDS, budget - 40);
  return { text: `<conversation>\n${text}\n</conversation>`, share };
}

/** What the user wrote and answered, for a model that has the rest. */
export function listUserMessages(facts: SessionFacts, budget: number): string {
  const own = entriesOf(facts, "writer").filter(({ kind, text }) => (kind === "user" || kind === "question") && text);
  return listed(own, facts, MESSAGE_ROUNDS, budget).text;
}

/** Our tags in the session's text must not end a block early. */
export function defuseTags(text: string): string {
  return text.replace(/<(?=\/?(?:handoff-request|conversation|user-messages|facts|carried-items|next-goal)>)/gi, "‹");
}

function listed(entries: Entry[], facts: SessionFacts, rounds: Round[], budget: number): WriterExcerpts {
  const { excerpts, share } = fit(entries, facts, { rounds, budget, render: renderForWriter });
  return { text: excerpts.map(renderForWriter).join("\n"), share };
}

function renderForWriter({ label, text }: Excerpt): string {
  const line = label.startsWith("[") ? label : `[${label}]`;
  // No line of a text may pass for the label of the user's words.
  return defuseTags(text ? `${line}\n${text.replace(/^\[(?=User\b)/gm, " (")}` : line);
}
