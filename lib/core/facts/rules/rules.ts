import type { Rule } from "../../document/sections/rules.ts";
import type { Pin } from "../../record/record.ts";
import { containsWords, NEGATION, normalizeQuote, type Sentence, sentencesOf } from "../../text/sentences.ts";
import { oneLine } from "../../text/text.ts";

/** `at` orders things on the branch; its fraction orders sentences within a message. */
export interface DatedRule extends Rule {
  at: number;
}

export interface Withdrawal {
  rule: string;
  words: string;
}

export interface RuleSources {
  /** The user's own words. Nothing else can make or withdraw a rule. */
  messages: { text: string; at: number }[];
  /** From handoffs that came into this session. */
  carried: DatedRule[];
  pins: Pin[];
}

export interface Proposals {
  quotes: string[];
  withdrawals: Withdrawal[];
}

export interface SettledRules {
  rules: Rule[];
  withdrawn: Withdrawal[];
}

/** A quote that fits more sentences than this says too little to pick one. */
const MAX_MATCHES = 3;
/** Past this a "sentence" is a paste without punctuation, and only the quote's surroundings are kept. */
const MAX_SENTENCE = 1200;
const SURROUNDINGS = 200;
const MAX_ITEMS = 20;

interface Said extends Sentence {
  key: string;
  at: number;
}

interface Message {
  at: number;
  sentences: Said[];
  key: string;
}

/** Decides which rules stand. The model only proposes: each quote is looked up in the user's own words. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function settleRules(sources: RuleSources, { quotes, withdrawals }: Proposals): SettledRules {
  const messages = quotes.length + withdrawals.length > 0 ? sources.messages.map(indexMessage) : [];
  const rules = new Map<string, DatedRule>();
  const add = (rule: DatedRule): void => {
    const known = rules.get(normalizeQuote(rule.text));
    rules.set(
      normalizeQuote(rule.text),
      known ? { ...known, pinned: known.pinned || rule.pinned, at: Math.max(known.at, rule.at) } : rule,
    );
  };
  sources.carried.forEach(add);
  for (const quote of quotes) {
    const found = findQuote(quote, messages);
    for (const said of found) {
      // "Never touch these:" says nothing without its list.
      const isCovered = said.items.some((item) => item.leadIn && found.some(({ text }) => text === item.text));
      for (const sentence of isCovered ? [] : innermost(said).slice(0, MAX_ITEMS))
        add({ text: wholeSentence(sentence, quote), pinned: false, at: said.at });
    }
  }
  for (const { action, rule, at } of sources.pins) {
    const known = rules.get(normalizeQuote(rule));
    if (action === "pin") add({ text: rule, pinned: true, at });
    else if (known && known.at > at) known.pinned = false;
    else rules.delete(normalizeQuote(rule));
  }

  const withdrawn = withdrawals.flatMap(({ rule, words }) => {
    const later = findQuote(words, messages, Number.POSITIVE_INFINITY).at(-1);
    const target = normalizeQuote(rule);
    const named = [...rules].filter(([key]) =>
      rules.has(target) ? key === target : containsWords(key, target) || containsWords(target, key),
    );
    // A fragment that fits several rules withdraws none of them.
    if (!later || named.filter(([key]) => !containsWords(target, key)).length > 1) return [];
    return named.flatMap(([key, { text, pinned, at }]) => {
      const isRestated =
        later.key === key || (containsWords(key, normalizeQuote(words)) && containsWords(later.key, key));
      const isRenewed = messages.some(({ sentences }) =>
        sentences.some((said) => said.key === key && said.at > later.at),
      );
      const holdsAnotherBan =
        key !== target && NEGATION.test(target) && containsWords(key, target) && NEGATION.test(key.replace(target, ""));
      if (pinned || later.at <= at || isRestated || isRenewed || holdsAnotherBan) return [];
      rules.delete(key);
      return [{ rule: text, words: wholeSentence(later, words) }];
    });
  });
  return { rules: [...rules.values()].map(({ text, pinned }) => ({ text, pinned })), withdrawn };
}

function indexMessage({ text, at }: RuleSources["messages"][number]): Message {
  const all = sentencesOf(text);
  const sentences = all.map((sentence, index) => ({
    ...sentence,
    key: normalizeQuote(sentence.text),
    at: at + index / all.length,
  }));
  return { at, sentences, key: normalizeQuote(text) };
}

/** The sentences that a quote comes from, in order. */
function findQuote(quote: string, messages: Message[], maxMatches: number = MAX_MATCHES): Said[] {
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

function innermost(sentence: Sentence): Sentence[] {
  const completions = sentence.items.filter((item) => item.leadIn);
  return completions.length > 0 ? completions.flatMap(innermost) : [sentence];
}

function wholeSentence({ text, leadIn }: Sentence, quote: string): string {
  if (text.length <= MAX_SENTENCE) return leadIn ? `${leadIn} ${text}` : text;
  const at = text.toLowerCase().indexOf(oneLine(quote).toLowerCase().replace(/\.$/, ""));
  if (at < 0) return text;
  const [start, end] = [Math.max(0, at - SURROUNDINGS), at + quote.length + SURROUNDINGS];
  return `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}
