// Tells which logs of a long chain are worth parsing for a question.
import { escapeRegExp } from "../text/text.ts";
import { fold, termsOf } from "./terms.ts";

/** What a glance at one log's bytes found: how often each term stands in it, and the stretches where terms meet. */
export interface LogGlance {
  counts: number[];
  /** By the terms that meet there, as bits: the words of a few such stretches. */
  stretches: Map<number, Set<string>>;
}

const STRETCH = 600;
const MOST_TERMS = 30;
const OUR_HANDOFF = "end of handoff (pi-handnote";

/** Looks for the query in a log that is read as Latin-1 and not parsed, which is many times quicker. */
export function logGlancer(query: string): (bytes: string) => LogGlance {
  const terms = termsOf(query).slice(0, MOST_TERMS);
  const typed = query.split(/[^\p{L}\p{M}]+/u);
  const spellings = terms.map(({ stem }) => {
    const starts = typed.flatMap((word) => (fold(word).startsWith(stem) ? [word.slice(0, stem.length)] : []));
    const cased = [stem, ...starts].flatMap((one) => [one.toLowerCase(), one.charAt(0).toUpperCase() + one.slice(1)]);
    return cased.map((one) => Buffer.from(one).toString("latin1"));
  });
  const termAt = new Map(spellings.flatMap((all, at) => all.map((one) => [one.toLowerCase(), at])));
  const source = (one: string): string => (/^[a-z]{1,3}$/i.test(one) ? `\\b${one}` : escapeRegExp(one));
  const pattern = new RegExp(
    [...new Set(spellings.flat().map((one) => one.replace(/[A-Z]/g, (c) => c.toLowerCase())))].map(source).join("|"),
    "gi",
  );
  return (bytes) => {
    const glance: LogGlance = { counts: terms.map(() => 0), stretches: new Map() };
    const lastAt = terms.map(() => Number.NEGATIVE_INFINITY);
    // Handoffs repeat from log to log, and the ledger has what they say.
    const text = bytes.includes(OUR_HANDOFF)
      ? bytes
          .split("\n")
          .filter((line) => !line.includes(OUR_HANDOFF))
          .join("\n")
      : bytes;
    for (const { 0: word, index } of text.matchAll(pattern)) {
      const term = termAt.get(word.toLowerCase()) ?? 0;
      glance.counts[term] = (glance.counts[term] ?? 0) + 1;
      lastAt[term] = index;
      const bits = lastAt.reduce((all, at, bit) => (index - at <= STRETCH ? all | (1 << bit) : all), 0);
      const known = glance.stretches.get(bits) ?? new Set();
      if (known.size < 20)
        glance.stretches.set(bits, known.add(text.slice(Math.max(0, index - 30), index + 40).replace(/\d+/g, "0")));
    }
    return glance;
  };
}

/** A score for each log, oldest first. A stretch counts only for the first log that has it. */
export function scoreGlances(glances: LogGlance[]): number[] {
  const totals = (glances[0]?.counts ?? []).map((_, at) =>
    glances.reduce((sum, { counts }) => sum + (counts[at] ?? 0), 0),
  );
  const most = totals.reduce((sum, count) => sum + count, 1000);
  const worth = (bits: number): number =>
    totals.reduce((sum, count, bit) => (bits & (1 << bit) ? sum + Math.log(1 + most / count) : sum), 0);
  const seen = new Set<string>();
  return glances.map(({ stretches }) => {
    const fresh = [...stretches].filter(([, all]) => [...all].some((words) => !seen.has(words)));
    for (const all of stretches.values()) for (const words of all) seen.add(words);
    return Math.max(0, ...fresh.map(([bits]) => worth(bits)));
  });
}
