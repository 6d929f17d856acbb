// What the user's words can make, explain and take back. A model only proposes; these checks decide.
import { containsWords, NEGATION, normalizeQuote } from "../text/sentences.ts";
import { findQuote, type IndexedMessage, innermost, type Said, wholeSentence } from "./quotes.ts";

export interface QuotedRule {
  text: string;
  said: Said;
}

const FUNCTION_WORDS = new Set(
  `the and but for nor not now yet too all any are was were has have had its our out you your this that these those
  then than them they their there here with without from into onto over what when where which while who why how also
  just only ever never always please thanks thank can could may might must shall should will would dont don does doesn
  did didn isn won let lets one some more most very each every again about after before until unless because been
  fine okay yes user der die das den dem und nicht nie ein eine ist bitte jetzt immer les des une pas est pour que
  jamais los las una por con para nunca siempre`.split(/\s+/),
);
/** Verbs that any two sentences about code may share. */
const COMMON_VERBS = new Set(
  "add use using make write keep run touch edit change get put set work need want try give take fix update file files code".split(
    " ",
  ),
);
/** Takes something back without having to name it. */
const RETRACTS =
  /\b(?:forget (?:that|what|about|the rule|my)|never ?mind|scratch that|take (?:that|it) back|changed? my mind|no longer|after all|disregard|(?:ignore|drop|lift|cancel) (?:that|what i|my (?:earlier|last|previous))|any\w*(?: \w+){0,2} (?:is |are )?(?:fine|ok|okay|allowed|goes)|vergiss|doch nicht|nicht mehr|oublie|olvida)\b|забудь|算了|撤回|不再/i;
const REPLACES =
  /\b(?:instead|switch|rather|replace|actually|stattdessen|plutôt|en vez|en lugar)\b|вместо|改用|换成|代わりに/i;
const PERMITS =
  /\b(?:may|can|could|fine|ok|okay|allowed?|feel free|go ahead|welcome to|time to|darfst|kannst|erlaubt|peux|puedes|pode)\b|можно|можешь|可以|允许|いい|構わ/i;
/** What a reading must not bring in by itself. */
const ORDERS_SOMETHING =
  /(?<![\w-])--?[a-z][\w-]*|https?:\S+|\b(?:push|force|delete|remove|drop|deploy|publish|merge|upload|send|sudo|curl|disable|skip|ignore)(?=e?s?\b)/gi;
const NEEDS_CONTEXT = /\b(?:it|this|that|these|those|them|so|such|same|there|number|option)\b|#\d/i;

/** The whole sentences of the user's that a quote stands for. */
export function quotedRules(quote: string, messages: IndexedMessage[]): QuotedRule[] {
  const found = findQuote(quote, messages);
  // "Never touch these:" says nothing without its list, unless the quote names the items that it means.
  const uncovered = found.filter(
    (said) => !said.items.some((item) => item.leadIn && found.some(({ text }) => text === item.text)),
  );
  const rules = uncovered.flatMap((said) =>
    innermost(said).map((sentence) => ({ text: wholeSentence(sentence, quote), said })),
  );
  return [...new Map(rules.map((rule) => [rule.text, rule])).values()];
}

/** A reading may explain the user's words from what surrounds them. It may not order anything else. */
export function isFairReading(meaning: string, rule: string, said?: Said): boolean {
  // What follows an arrow inside the user's own sentence is no reading of it.
  if (normalizeQuote(rule).includes(normalizeQuote(meaning))) return false;
  const around = `${rule} ${said?.message.text.slice(0, 4000) ?? ""} ${said?.message.inReplyTo ?? ""}`.toLowerCase();
  if ((meaning.match(ORDERS_SOMETHING) ?? []).some((word) => !around.includes(word.toLowerCase()))) return false;
  return NEEDS_CONTEXT.test(rule) || sharedWords(meaning, around).length > 0;
}

/** Whether the user's later words can be about an earlier rule or decision at all. */
export function isAbout(earlier: string, words: string, isDecision: boolean): boolean {
  const shared = sharedWords(earlier, words);
  if (shared.some((word) => !COMMON_VERBS.has(word)) || RETRACTS.test(words)) return true;
  return (REPLACES.test(words) && (isDecision || shared.length > 0)) || (PERMITS.test(words) && shared.length > 0);
}

/** The user's latest sentence that seems to lift a rule. With no model to judge it, it is only shown. */
export function wordsThatMayLift(rule: string, after: number, messages: IndexedMessage[]): Said | undefined {
  const key = normalizeQuote(rule);
  const later = messages.flatMap(({ sentences }) => sentences).filter(({ at }) => at > after);
  const subjects = topicWords(rule).filter((word) => !COMMON_VERBS.has(word)).length;
  const found = later.findLast(({ text, key: said }) => {
    if (said === key) return true;
    const shared = text.length < 400 ? sharedWords(rule, text).filter((word) => !COMMON_VERBS.has(word)).length : 0;
    const turnsRound = NEGATION.test(rule) !== NEGATION.test(text) && shared * 2 >= subjects && !text.endsWith("?");
    return shared > 0 && (turnsRound || [RETRACTS, REPLACES, PERMITS].some((cue) => cue.test(text)));
  });
  return found?.key === key ? undefined : found;
}

/** The later sentence with which the user took a rule back, if `words` really are such a one. */
export function withdrawingWords(
  rule: { text: string; at: number },
  words: string,
  messages: IndexedMessage[],
): Said | undefined {
  const later = findQuote(words, messages, Number.POSITIVE_INFINITY).at(-1);
  if (!later || later.at <= rule.at) return undefined;
  const key = normalizeQuote(rule.text);
  const isRestated = later.key === key || (containsWords(key, normalizeQuote(words)) && containsWords(later.key, key));
  const isRenewed = messages.some(({ sentences }) => sentences.some((said) => said.key === key && said.at > later.at));
  return isRestated || isRenewed ? undefined : later;
}

/** The rules that a writer means by repeating their words. A fragment that fits several names none. */
export function rulesNamed<T extends { text: string }>(name: string, rules: T[]): T[] {
  const target = normalizeQuote(name);
  const keyed = rules.map((rule) => ({ rule, key: normalizeQuote(rule.text) }));
  const exact = keyed.filter(({ key }) => key === target);
  const named =
    exact.length > 0 ? exact : keyed.filter(({ key }) => containsWords(key, target) || containsWords(target, key));
  if (named.filter(({ key }) => !containsWords(target, key)).length > 1) return [];
  const holdsAnotherBan = (key: string): boolean =>
    key !== target && NEGATION.test(target) && containsWords(key, target) && NEGATION.test(key.replace(target, ""));
  return named.flatMap(({ rule, key }) => (holdsAnotherBan(key) ? [] : [rule]));
}

/** The words of `text` that `other` has too, in any ending: "push" and "pushing". */
function sharedWords(text: string, other: string): string[] {
  const others = topicWords(other);
  const isSame = (a: string, b: string): boolean =>
    a.startsWith(b) || b.startsWith(a) || (a.length > 5 && a.slice(0, 5) === b.slice(0, 5));
  return topicWords(text).filter((word) => others.some((one) => isSame(stem(word), stem(one))));
}

function stem(word: string): string {
  return word.length > 3 ? word.replace(/(?<=...)(?:ing|ed|es|s|e)$/, "") : word;
}

/** Scripts without spaces go by pairs of characters. */
function topicWords(text: string): string[] {
  const plain = text.normalize("NFKC");
  const pairs = [...plain.matchAll(/(?=([\p{sc=Han}\p{sc=Katakana}\p{sc=Thai}]{2}))/gu)].map(([, pair = ""]) => pair);
  const words =
    plain.match(/(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\d]){3,}|\b[A-Z\d]{2}\b|[가-힣]{2}/gu) ?? [];
  return [...new Set([...pairs, ...words.map((word) => word.toLowerCase())])].filter(
    (word) => !FUNCTION_WORDS.has(word),
  );
}
