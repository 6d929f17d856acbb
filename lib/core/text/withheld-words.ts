/** Stands for text that another extension keeps from the provider. */
export const WITHHELD = "[withheld]";

export const WORD: RegExp = /[\p{L}\p{M}\p{N}]+/gu;

/** Gives a function that hides each of `words` where it stands as a whole word. */
export function wordHider(words: string[] = []): (text: string) => string {
  const hidden = new Set(words);
  return (text) => (hidden.size === 0 ? text : text.replace(WORD, (word) => (hidden.has(word) ? WITHHELD : word)));
}
