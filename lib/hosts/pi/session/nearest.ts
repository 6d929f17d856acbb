import { lettersOf } from "../../../core/text/sentences.ts";

/** The name that `typed` is one slip away from, or two for a long name. A swap of neighbours is one slip. */
export function nearest(typed: string, names: string[]): string | undefined {
  const letters = lettersOf(typed);
  const within = (slips: number, shortest: number): string | undefined =>
    names.find((name) => lettersOf(name).length >= shortest && isWithin(letters, lettersOf(name), slips));
  return within(0, 1) ?? within(1, 1) ?? within(2, 7);
}

function isWithin(a: string, b: string, slips: number): boolean {
  if (slips < 0 || Math.abs(a.length - b.length) > slips) return false;
  if (a === "" || b === "") return true;
  if (a[0] === b[0]) return isWithin(a.slice(1), b.slice(1), slips);
  const rest = (fromA: number, fromB: number): boolean => isWithin(a.slice(fromA), b.slice(fromB), slips - 1);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[0] === b[1] && a[1] === b[0] && rest(2, 2));
}
