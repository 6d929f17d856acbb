import type { Rule } from "../../document/sections/rules.ts";
import type { Pin } from "../../record/record.ts";
import { containsWords, NEGATION, normalizeQuote } from "../../text/sentences.ts";
import { findQuote, type IndexedMessage, indexMessage, innermost, type UserMessage, wholeSentence } from "./quotes.ts";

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
  messages: UserMessage[];
  /** From handoffs that came into this session. */
  carried: DatedRule[];
  pins: Pin[];
}

export interface Proposals {
  quotes: string[];
  /** The model's reading, by quote. */
  meanings?: Map<string, string>;
  withdrawals: Withdrawal[];
}

export interface SettledRules {
  rules: Rule[];
  withdrawn: Withdrawal[];
  /** Quotes that introduce more than `MAX_LIST_ITEMS` items. */
  cutLists: string[];
}

export const MAX_LIST_ITEMS = 100;

/** By normalised text. */
type Rules = Map<string, DatedRule>;

/** Decides which rules stand. The model only proposes: each quote is looked up in the user's own words. */
export function settleRules(sources: RuleSources, { quotes, meanings, withdrawals }: Proposals): SettledRules {
  const messages = quotes.length + withdrawals.length > 0 ? sources.messages.map(indexMessage) : [];
  const rules: Rules = new Map();
  const cutLists: string[] = [];
  for (const rule of sources.carried) add(rules, rule);
  for (const quote of quotes) {
    const quoted = quotedRules(quote, messages);
    if (quoted.length > MAX_LIST_ITEMS) cutLists.push(quote);
    for (const rule of quoted.slice(0, MAX_LIST_ITEMS)) add(rules, rule);
  }
  for (const pin of sources.pins) applyPin(rules, pin);
  for (const [quote, meaning] of meanings ?? [])
    explain(rules, quotedRules(quote, messages).at(-1)?.text ?? quote, meaning);
  const withdrawn = withdrawals.flatMap((withdrawal) => withdraw(rules, withdrawal, messages));
  return { rules: [...rules.values()].map(({ at: _, ...rule }) => rule), withdrawn, cutLists };
}

function add(rules: Rules, rule: DatedRule): void {
  const key = normalizeQuote(rule.text);
  const known = rules.get(key);
  rules.set(
    key,
    known ? { ...rule, ...known, pinned: known.pinned || rule.pinned, at: Math.max(known.at, rule.at) } : rule,
  );
}

function quotedRules(quote: string, messages: IndexedMessage[]): DatedRule[] {
  const found = findQuote(quote, messages);
  // "Never touch these:" says nothing without its list, unless the quote names the items that it means.
  const uncovered = found.filter(
    (said) => !said.items.some((item) => item.leadIn && found.some(({ text }) => text === item.text)),
  );
  const rules = uncovered.flatMap((said) =>
    innermost(said).map((sentence) => ({ text: wholeSentence(sentence, quote), pinned: false, at: said.at })),
  );
  return [...new Map(rules.map((rule) => [rule.text, rule])).values()];
}

function applyPin(rules: Rules, { action, rule, at }: Pin): void {
  const known = rules.get(normalizeQuote(rule));
  if (action === "pin") add(rules, { text: rule, pinned: true, at });
  else if (known && known.at > at) known.pinned = false;
  else rules.delete(normalizeQuote(rule));
}

/** What follows an arrow inside the user's own sentence is no reading of it. */
function explain(rules: Rules, text: string, meaning: string): void {
  const key = normalizeQuote(text);
  const rule = rules.get(key);
  if (rule && !key.includes(normalizeQuote(meaning))) rule.meaning = meaning;
}

function withdraw(rules: Rules, { rule, words }: Withdrawal, messages: IndexedMessage[]): Withdrawal[] {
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
}
