import { containsWords, normalizeQuote, type Sentence, sentencesOf, withoutPastes } from "../text/sentences.ts";
import { oneLine } from "../text/text.ts";

/** The user's own words. Its sentences are dated from `at` up to `at + span`. */
export interface UserMessage {
  text: string;
  at: number;
  span?: number;
  /** As YYYY-MM-DD. */
  date: string;
  /** What the agent had said just before. */
  inReplyTo?: string;
}

export interface Said extends Sentence {
  key: string;
  at: number;
  message: UserMessage;
}

export interface IndexedMessage {
  sentences: Said[];
  key: string;
}

/** A quote that fits more sentences than this says too little to pick one. */
const MAX_MATCHES = 3;
/** Past this a "sentence" is a paste without punctuation, and only the quote's surroundings are kept. */
const MAX_SENTENCE = 1200;
const SURROUNDINGS = 200;

/** What the user only pasted is left out: it is not their word. */
export function indexMessage(message: UserMessage): IndexedMessage {
  const { at, span = 1 } = message;
  const text = withoutPastes(message.text);
  const all = sentencesOf(text);
  const sentences = all.map((sentence, index) => ({
    ...sentence,
    key: normalizeQuote(sentence.text),
    at: at + (span * index) / all.length,
    message,
  }));
  return { sentences, key: normalizeQuote(text) };
}

/** The sentences that a quote comes from, in order. */
export function findQuote(quote: string, messages: IndexedMessage[], maxMatches: number = MAX_MATCHES): Said[] {
  const parts = sentencesOf(quote);
  const key = normalizeQuote(parts.map((part) => part.text).join(" "));
  if (!/[\p{L}\d]/u.test(key)) return [];
  const all = messages.flatMap((message) => message.sentences);
  const exact = all.filter(
    (said) => said.key === key || (said.leadIn && normalizeQuote(`${said.leadIn} ${said.text}`) === key),
  );
  if (exact.length > 0) return exact;
  const partial = all.filter((said) => containsWords(said.key, key));
  if (partial.length > 0) return new Set(partial.map((said) => said.key)).size > maxMatches ? [] : partial;

  // A quote that runs over several sentences gives each of them.
  const source = messages.findLast((message) => containsWords(message.key, key));
  const keys = parts.map((part) => normalizeQuote(part.text));
  return (
    source?.sentences.filter(
      (said) => containsWords(key, said.key) || keys.some((part) => containsWords(said.key, part)),
    ) ?? []
  );
}

/** A line that introduces a list stands for its items. */
export function innermost(sentence: Sentence): Sentence[] {
  const completions = sentence.items.filter((item) => item.leadIn);
  return completions.length > 0 ? completions.flatMap(innermost) : [sentence];
}

export function wholeSentence({ text, leadIn }: Sentence, quote: string): string {
  if (text.length <= MAX_SENTENCE) return leadIn ? `${leadIn} ${text}` : text;
  const at = text.toLowerCase().indexOf(oneLine(quote).toLowerCase().replace(/\.$/, ""));
  if (at < 0) return text;
  const [start, end] = [Math.max(0, at - SURROUNDINGS), at + quote.length + SURROUNDINGS];
  return `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}

/** Code comes first, so that a string literal in it is passed over. */
export const CODE_OR_QUOTATION =
  /```[\s\S]*?```|`[^`\n]*`|(?<![\p{Ll}\d])"([^"\n]{1,600})"|“([^“”\n]{1,600})”|„([^“”\n]{1,600})[“”]|«([^«»\n]{1,600})»|「([^「」\n]{1,600})」|(?<![\p{L}\d])['‘]((?:[^'’\n`]|(?<=\p{L})['’](?=\p{L})){1,600})['’](?![\p{L}\d])/gu;
export const OMISSION = /…|\.\.\.|\[[^\]]*\]/;

export function quotationsIn(text: string): string[] {
  return [...text.matchAll(CODE_OR_QUOTATION)].flatMap(([, ...groups]) => groups.find(Boolean) ?? []);
}

/** The latest sentence of the user's that a text quotes. One word counts only if it is all of a sentence. */
export function quotedSentence(text: string, messages: IndexedMessage[]): Said | undefined {
  const found = quotationsIn(text).flatMap((quotation) => {
    const parts = quotation.split(OMISSION).filter((part) => /[\p{L}\d]/u.test(part));
    const sources = parts.map((part) => findQuote(part, messages, Number.POSITIVE_INFINITY));
    if (sources.some((source) => source.length === 0)) return [];
    const isOneWord = !/\S\s+\S|[^ -\u2fff]{4}/.test(quotation);
    return sources.flat().filter(({ key }) => !isOneWord || key === normalizeQuote(quotation));
  });
  return found.sort((a, b) => a.at - b.at).at(-1);
}
