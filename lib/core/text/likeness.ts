const NEARLY_ALL = 0.85;

/** For comparing words whatever their case, spaces and punctuation. */
export function lettersOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, "");
}

/** Short words say little, unless there are no others. Scripts without spaces go by pairs of characters. */
export function wordsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{2}|[\p{L}_]{4,}|\d+/gu);
  return new Set(words ?? [lettersOf(text)]);
}

/** True if `newer` has at least this share of the words of `older`. */
export function sharesWords(newer: Set<string>, older: Set<string>, share: number): boolean {
  return [...older].filter((word) => newer.has(word)).length >= older.size * share;
}

export function repeats(newer: Set<string>, older: Set<string>): boolean {
  return sharesWords(newer, older, NEARLY_ALL);
}
