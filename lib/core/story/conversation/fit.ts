import type { Excerpt } from "../../document/sections/excerpts.ts";
import type { SessionFacts } from "../../facts/collect-facts.ts";
import { clipBytes, clipEnd, codeSpan, oneLine, plural } from "../../text/text.ts";
import { allot, type Round } from "./allot.ts";
import { SUBJECT_LENGTH } from "./call-entry.ts";
import type { Entry } from "./entry.ts";
import { ruleLikeSentences, shortenMessage } from "./rule-like.ts";

export interface Fitting {
  rounds: Round[];
  /** In bytes, for all the excerpts as `render` gives them. */
  budget: number;
  render(excerpt: Excerpt): string;
}

export interface Fitted {
  excerpts: Excerpt[];
  /** In bytes, as rendered. */
  size: number;
  /** Bytes of text, for each entry that is shown. */
  allotted: Map<Entry, number>;
  /** The part of the entries' text that is shown, from 0 to 1. */
  share: number;
}

/** Less than this of a text says nothing. */
const LEAST_TEXT = 80;
/** A note on fewer steps than this would take about as much room as they do. */
const LEAST_GAP = 3;

/** As much of the conversation as the budget holds, however long it is. */
export function fit(entries: Entry[], facts: SessionFacts, { rounds, budget, render }: Fitting): Fitted {
  const excerptOf = excerptMaker(facts);
  // Scrubbing and quoting change sizes, and only what is shown goes through them, so the estimate is corrected.
  for (let estimate = budget; ; ) {
    const allotted = allot(entries, rounds, estimate);
    const excerpts = withGaps(entries, (entry) => {
      const bytes = allotted.get(entry);
      return bytes === undefined ? undefined : excerptOf(entry, bytes);
    });
    const size = excerpts.reduce((sum, excerpt) => sum + Buffer.byteLength(render(excerpt)) + 2, 0);
    if (size <= budget || allotted.size === 0) return { excerpts, size, allotted, share: shareOf(entries, allotted) };
    estimate = Math.floor(estimate * (budget / size) * 0.99);
  }
}

/** Shortens an entry to a number of bytes. It is scrubbed first, since half a secret cannot be recognised. */
export function excerptMaker({ scrub, paths }: SessionFacts): (entry: Entry, bytes: number) => Excerpt {
  const clean = once((text: string) =>
    paths
      .hideHome(scrub(text))
      .replace(/^\s*\n/, "")
      .trimEnd(),
  );
  const ruleLike = once(ruleLikeSentences);
  const root = paths.displayAbsolute(paths.root);
  const fromRoot = (subject: string): string => subject.replace(`cd ${root} && `, "").replaceAll(`${root}/`, "");
  const labelOf = once(({ label, subject, outcome }: Entry): string => {
    const named = subject && clipEnd(oneLine(fromRoot(clean(subject))), SUBJECT_LENGTH);
    return `${named ? `${label} ${codeSpan(named)}` : clean(label)}${outcome ? `: ${outcome}` : ""}`;
  });
  return (entry, bytes) => {
    const label = labelOf(entry);
    if (bytes >= Buffer.byteLength(entry.text)) return { label, text: clean(entry.text) };
    if (bytes < LEAST_TEXT) return { label, text: "" };
    const text = clean(entry.text);
    const isWords = entry.kind === "user";
    return {
      label,
      text: isWords ? shortenMessage(text, bytes, ruleLike(text)) : clipBytes(text, bytes, entry.headShare),
    };
  };
}

function withGaps(entries: Entry[], excerptOf: (entry: Entry) => Excerpt | undefined): Excerpt[] {
  const excerpts: Excerpt[] = [];
  let gap = 0;
  const closeGap = (): void => {
    if (gap >= LEAST_GAP) excerpts.push({ label: `[… ${plural(gap, "step")} left out …]`, text: "" });
    gap = 0;
  };
  for (const excerpt of entries.map(excerptOf)) {
    if (excerpt) {
      closeGap();
      excerpts.push(excerpt);
    } else gap++;
  }
  closeGap();
  return excerpts;
}

function shareOf(entries: Entry[], allotted: Map<Entry, number>): number {
  const total = entries.reduce((sum, { text }) => sum + Buffer.byteLength(text) + 1, 0);
  return total > 0 ? [...allotted.values()].reduce((sum, bytes) => sum + bytes + 1, 0) / total : 1;
}

function once<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}
