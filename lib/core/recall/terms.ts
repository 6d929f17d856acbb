import { escapeRegExp } from "../text/text.ts";

/** Words that make a question and name nothing. In other languages such words count little, being short and common. */
const FILLER = new Set(
  `a about an and are as at be by can could did do does for from had has have how i in is it me my of on or our should
  that the there this to us was we were what when where which who why with would you`.split(/\s+/),
);
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const PARTICLE = /^\p{sc=Hiragana}{1,2}$/u;

export interface Term {
  /** The start of a word, which its other forms share. */
  stem: string;
  pattern: RegExp;
  weight: number;
}

/** Without letter case, accents or full-width forms. */
export function fold(text: string): string {
  const plain = /[^\p{ASCII}]/u.test(text) ? text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "") : text;
  return plain.normalize("NFC").toLowerCase();
}

/** What to look for in folded text. */
export function termsOf(query: string): Term[] {
  const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(fold(query))]
    .filter(({ isWordLike }) => isWordLike)
    .flatMap(({ segment }) => segment.replace(/['’]\p{L}{1,2}$/u, "").split(/[._:'’]+/))
    .filter(Boolean);
  const telling = words.filter((word) => !FILLER.has(word) && !PARTICLE.test(word));
  const chosen = [telling, words].find((list) => list.length > 0) ?? [fold(query).trim()];
  return [...new Map(chosen.map((word) => [stemOf(word), termOf(word)])).values()];
}

/** Most languages inflect at a word's end. A number or a code is meant exactly. */
function stemOf(word: string): string {
  if (/[^\p{L}\p{M}]/u.test(word) || UNSPACED.test(word)) return word;
  const shortest = /\p{sc=Hangul}/u.test(word) ? 2 : 4;
  return word.slice(0, Math.max(shortest, Math.floor(word.length * 0.7))).toWellFormed();
}

function termOf(word: string): Term {
  const stem = stemOf(word);
  const escaped = escapeRegExp(stem);
  // A longer stem also counts inside a compound or an identifier. A short word would be inside too many.
  const isShort = stem.length < 4 && /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]+$/u.test(stem);
  const pattern = new RegExp(isShort ? `(?<!\\p{L})${escaped}(?!\\p{L}{3})` : escaped, "gu");
  return { stem, pattern, weight: Math.min(1, (UNSPACED.test(word) ? word.length * 3 : word.length) / 6) ** 2 };
}
