// Shares a budget among the entries, round by round, and shortens each to its share.
import type { Excerpt } from "../../document/sections/excerpts.ts";
import type { SessionFacts } from "../../facts/collect-facts.ts";
import { codeSpan, oneLine, plural } from "../../text/text.ts";
import type { Entry } from "./entry.ts";
import type { Round } from "./priorities.ts";
import { likelyRules, shortenMessage } from "./rule-like.ts";
import { SUBJECT_LENGTH, shortenText, shortSubject } from "./shorten.ts";

export interface Fitting {
  rounds: Round[];
  /** In bytes, for all the excerpts as `render` gives them. */
  budget: number;
  render(excerpt: Excerpt): string;
}

export interface Fitted {
  /** One that marks a gap has the entry that follows the gap. */
  excerpts: (Excerpt & { entry?: Entry })[];
  /** The part of the entries' text that is shown, from 0 to 1. */
  share: number;
}

/** Less than this of a text says nothing. */
const LEAST_TEXT = 80;
/** A note on fewer steps than this would take about as much room as they do. */
const LEAST_GAP = 3;
/** About what rendering adds to a label and its text. */
const FRAME_BYTES = 16;
/** A fitting that uses this much of the budget is not worth another try. */
const FULL = 0.97;

/** As much of the conversation as the budget holds, however long it is. */
export function fit(entries: Entry[], facts: SessionFacts, { rounds, budget, render }: Fitting): Fitted {
  const excerptOf = excerptMaker(facts);
  const shown = entries.filter(({ kind }) => kind !== "gap");
  const sizes = new Map(shown.map((entry) => [entry, Buffer.byteLength(entry.text)]));
  const served = rounds.map((round) => ({ ...round, entries: round.takes(shown) }));
  const attempt = (estimate: number): Fitted & { size: number } => {
    const allotted = allot(sizes, served, Math.floor(estimate));
    const excerpts = withGaps(entries, (entry) => {
      const bytes = allotted.get(entry);
      return bytes === undefined ? undefined : excerptOf(entry, bytes);
    });
    const size = excerpts.reduce((sum, excerpt) => sum + Buffer.byteLength(render(excerpt)) + 2, 0);
    return {
      excerpts,
      size: allotted.size > 0 ? size : 0,
      share: shown.length > 0 ? total(allotted) / total(sizes) : 1,
    };
  };
  // Scrubbing, shortening and quoting change sizes, and only what is shown goes through them, so the estimate is corrected.
  for (let [estimate, mayGrow] = [budget, true]; ; mayGrow = false) {
    const fitted = attempt(estimate);
    const hasRoom = mayGrow && fitted.share < 1 && fitted.size > 0 && fitted.size < budget * FULL;
    if (fitted.size <= budget && !hasRoom) return fitted;
    estimate *= Math.min(1.25, (budget / fitted.size) * 0.99);
  }
}

function total(bytes: Map<Entry, number>): number {
  return [...bytes.values()].reduce((sum, size) => sum + size + 1, 0);
}

/** How many bytes of its text each entry may show. One that is not in the result is left out. */
function allot(
  sizes: Map<Entry, number>,
  rounds: (Round & { entries: Entry[] })[],
  budget: number,
): Map<Entry, number> {
  const allotted = new Map<Entry, number>();
  const capped = (entry: Entry, cap: number): number =>
    Math.max(Math.min(sizes.get(entry) ?? 0, cap), allotted.get(entry) ?? 0);
  const priceOf = (entry: Entry, cap: number): number =>
    capped(entry, cap) - (allotted.get(entry) ?? -labelSize(entry));

  let left = budget;
  for (const { share, entries, least, most } of rounds) {
    const floor = Math.max(0, left - budget * share);
    const grant = (entry: Entry, cap: number): boolean => {
      const price = priceOf(entry, cap);
      if (price > left - floor) return false;
      left -= price;
      allotted.set(entry, capped(entry, cap));
      return true;
    };
    const served = entries.filter((entry) => grant(entry, least));
    const isAffordable = (cap: number): boolean =>
      served.reduce((sum, entry) => sum + priceOf(entry, cap), 0) <= left - floor;
    const cap = highest(isAffordable, Math.min(least, budget), Math.min(most, budget));
    for (const entry of served) grant(entry, cap);
  }
  return allotted;
}

function labelSize({ label, subject = "", outcome = "" }: Entry): number {
  return label.length + Math.min(subject.length, SUBJECT_LENGTH) + outcome.length + FRAME_BYTES;
}

function highest(holds: (value: number) => boolean, from: number, to: number): number {
  let [low, high] = [Math.floor(from), Math.floor(to)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

type ExcerptMaker = (entry: Entry, bytes: number) => Excerpt;

/** A handoff is fitted more than once, and scrubbing is the slow part. */
const makers = new WeakMap<SessionFacts, ExcerptMaker>();

/** Shortens an entry to a number of bytes. It is scrubbed first, since half a secret cannot be recognised. */
function excerptMaker(facts: SessionFacts): ExcerptMaker {
  const clean = once((text: string) =>
    facts
      .clean(text)
      .replace(/^\s*\n/, "")
      .trimEnd(),
  );
  const root = facts.paths.displayAbsolute(facts.paths.root);
  const fromRoot = (subject: string): string => subject.replace(`cd ${root} && `, "").replaceAll(`${root}/`, "");
  const labelOf = once(({ label, subject, outcome }: Entry): string => {
    const named = subject && shortSubject(oneLine(fromRoot(clean(subject))));
    return `${named ? `${label} ${codeSpan(named)}` : clean(label)}${outcome ? `: ${outcome}` : ""}`;
  });
  const rulesIn = once(likelyRules);
  const rankerOf = once(({ rankLines }: Entry) => {
    let ranks: number[] | undefined;
    return rankLines && ((lines: string[]) => (ranks ??= rankLines(lines)));
  });
  const make: ExcerptMaker = (entry, bytes) => {
    const label = labelOf(entry);
    if (bytes >= Buffer.byteLength(entry.text)) return { label, text: clean(entry.text) };
    if (bytes < LEAST_TEXT) return { label, text: "" };
    const text = clean(entry.text);
    if (entry.kind === "user") return { label, text: shortenMessage(text, bytes, rulesIn(text)) };
    return { label, text: shortenText(text, bytes, entry.headShare, rankerOf(entry)) };
  };
  if (!makers.has(facts)) makers.set(facts, make);
  return makers.get(facts) ?? make;
}

/** Every run of entries that is left out gets a note, but for a short one without a message of the user's. */
function withGaps(entries: Entry[], excerptOf: (entry: Entry) => Excerpt | undefined): Fitted["excerpts"] {
  const excerpts: Fitted["excerpts"] = [];
  let [steps, messages] = [0, 0];
  const closeGap = (entry?: Entry): void => {
    const label = `[… ${plural(steps, "step")} left out${messages > 0 ? `, with ${plural(messages, "message")} of the user` : ""} …]`;
    if (steps >= LEAST_GAP || messages > 0) excerpts.push({ label, text: "", entry });
    [steps, messages] = [0, 0];
  };
  for (const entry of entries) {
    const excerpt = excerptOf(entry);
    if (excerpt) {
      closeGap(entry);
      excerpts.push({ ...excerpt, entry });
      continue;
    }
    const counts = entry.kind === "gap" ? entry.label.match(/\d+/g) : [1, entry.kind === "user" && entry.text ? 1 : 0];
    steps += Number(counts?.[0] ?? 0);
    messages += Number(counts?.[1] ?? 0);
  }
  closeGap();
  return excerpts;
}

function once<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}
