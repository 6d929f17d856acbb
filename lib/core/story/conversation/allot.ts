import { SUBJECT_LENGTH } from "./call-entry.ts";
import type { Entry } from "./entry.ts";

/** One round of handing out room. Sizes are bytes of an entry's text; 0 shows its label alone. */
export interface Round {
  /** The most of the whole budget that it may spend. */
  share: number;
  /** Those that it serves, the most deserving first. */
  takes(entries: Entry[]): Entry[];
  /** Each gets this much, or nothing. What is left then raises them all evenly, up to `most`. */
  least: number;
  most: number;
}

/** The least that rendering adds to a label and its text. */
const FRAME_BYTES = 8;

/** How many bytes of its text each entry may show. One that is not in the result is left out. */
export function allot(entries: Entry[], rounds: Round[], budget: number): Map<Entry, number> {
  const sizes = new Map(entries.map((entry) => [entry, Buffer.byteLength(entry.text)]));
  const allotted = new Map<Entry, number>();
  const capped = (entry: Entry, cap: number): number =>
    Math.max(Math.min(sizes.get(entry) ?? 0, cap), allotted.get(entry) ?? 0);
  const priceOf = (entry: Entry, cap: number): number =>
    capped(entry, cap) - (allotted.get(entry) ?? -labelSize(entry));

  let left = budget;
  for (const { share, takes, least, most } of rounds) {
    const floor = Math.max(0, left - budget * share);
    const grant = (entry: Entry, cap: number): boolean => {
      const price = priceOf(entry, cap);
      if (price > left - floor) return false;
      left -= price;
      allotted.set(entry, capped(entry, cap));
      return true;
    };
    const served = takes(entries).filter((entry) => grant(entry, least));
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
