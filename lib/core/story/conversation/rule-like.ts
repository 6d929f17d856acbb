// Without a model, only the wording can tell which of the user's sentences may be rules.
import { dayOf } from "../../document/opening.ts";
import {
  type Excerpt,
  quoteExcerpt,
  RULE_LIKE_HEADING,
  RULE_LIKE_LABEL,
  ruleLikeExcerpts,
} from "../../document/sections/excerpts.ts";
import type { SessionFacts } from "../../facts/collect-facts.ts";
import { incomingHandoff } from "../../ledger/incoming.ts";
import type { Step } from "../../record/record.ts";
import { normalizeQuote, sentencesOf, withoutPastes } from "../../text/sentences.ts";
import { clipBytes, plural } from "../../text/text.ts";
import type { RankLines } from "./shorten.ts";

const NOTICE = "Picked by their wording alone, oldest first. Some served one task only, and later words outrank them.";
const RESCUED = "\n[… from the part left out …]\n";
const MAX_RULE_LENGTH = 400;
/** A longer message is mostly a paste or a specification, where weak wording means little. */
const MAX_TYPED_LENGTH = 1500;

const LETTER = "[a-zß-ɏа-яё]";
/** Matches whole words in lower-case text. Unicode classes and the `i` flag would take long to compile. */
const words = (...patterns: string[]): RegExp => new RegExp(`(?<!${LETTER})(?:${patterns.join("|")})(?!${LETTER})`);
/** Where an order begins: at the start of a sentence or a clause. */
const ORDER = String.raw`(?<=^[*_\s]{0,4}|[,;:(–—-] ?|\b(?:and|but|so|please|pls|just|also|then|ok|you|we) )`;

const RULE = [
  words(
    `${ORDER}(?:never|always|don['’]?t|do not|avoid|stop \\w+ing|no more|only (?:use|ever|edit|change|touch|run|commit))`,
    `${ORDER}(?:ask|check with|tell) (?:me )?(?:first|before)|${ORDER}use .{1,60}(?:, not|instead of|rather than)`,
    "(?<!\\b(?:i|they|that|which|who|\\w+s) )do not",
    "must(?:n['’]t)?|should (?:never|always)|from now on|going forward|in (?:the )?future|under no circumstances",
    "leave .{1,60} (?:alone|untouched|as (?:it )?is|as they are)|hands off|off[- ]limits|stay (?:out of|away from)",
    "not allowed|forbidden|without (?:asking|my)|unless i|until i|as a rule|rules?(?=:)|i (?:\\w+ )?(?:prefer|value|hate)",
    "nie|niemals|immer|auf keinen fall|ab jetzt|bitte (?:nicht|keine?n?)|darf(?:st)? .{0,40}nicht|finger weg",
    "jamais|toujours|désormais|ne [^ ,.]+ pas|nunca|siempre|sempre|jamás|no (?:toques|uses|hagas|cambies|modifiques)",
    "não (?:use|altere|mexa|faça)|nooit|altijd|nigdy|zawsze|asla|никогда|всегда|нельзя|не [^ ,.]+(?:ай|яй|уй)(?:те)?",
  ),
  /不要|不准|不得|不许|禁止|必须|必須|务必|始终|一律|别(?:动|改|用)|必ず|ないで|常に|絶対|지 ?마|항상|절대|반드시/u,
];
const WISH = words(
  `${ORDER}(?:no (?!idea|problem|worries)[^ ,.]+|keep(?! going)|use|prefer|remember|ensure|leave|stick|follow|only)`,
  "make sure|be sure|no longer|no need|(?:you )should|should(?:n['’]t| not| stay)|every time|whenever|before (?:you|every|each)",
  "(?:i|we) (?:\\w+ )?(?:only |don['’]?t |do not )(?:want|need|like|care)|and never|nicht|keine?n?|nur",
);
const HINT = words("never|always|only|should|instead|don['’]?t|do not|avoid|without|rule|want|need");
/** Words that may lift an earlier rule. */
const PERMISSION = words(
  "you (?:can|may)|feel free|go ahead|(?:is|are|it['’]s) (?:now )?(?:fine|ok|okay|allowed)|(?:forget|ignore|scratch) (?:that|what)",
  "darfst|kannst|tu peux|puedes|pode|можно|можешь",
);
/** A question, a remark on the user's own mind, or a description of how something behaves. */
const NO_RULE =
  /[?？]\W*$|^(?:wait,? |also,? )?(?:why|what|how|should we)\b|\b(?:i|we|you) (?:don['’]?t|do not) (?:th?ink|know|understand|see|get|remember|recall|have|seem)\b|\bnever ?mind\b|\bdon['’]?t worry\b|\bmust (?:have been|be (?:a|some)\w*)\b/i;
/** A line of a log, a stack trace, a diff or code that was pasted without a fence. */
const PASTED =
  /^\W{0,3}(?:\d{2,4}[-:/]\d\d|\w*(?:error|warning|exception)\b[^ ]*:|(?:npm|hint|note|fatal|remote)\b:?(?: (?:warn|err))|at \S+ \(|(?:INFO|WARN|DEBUG|ERROR)\b)|^(?:[>$#➜❯⎿⏺│|{]|\/\/|\/\*|[+-] ?\d+ )|[{};]$|":\s?["{[\d]/i;

/** How a sentence is worded. A hint only decides what a shortened message keeps. */
const WORDINGS = ["rule", "wish", "permission", "hint"] as const;
type Wording = (typeof WORDINGS)[number];

interface Candidate {
  text: string;
  wording: Wording;
  date?: string;
}

function wordingOf(sentence: string): Wording | undefined {
  if (sentence.length > MAX_RULE_LENGTH || NO_RULE.test(sentence) || PASTED.test(sentence)) return undefined;
  return cueIn(sentence);
}

function cueIn(text: string): Wording | undefined {
  const lower = text.toLowerCase();
  if (RULE.some((cue) => cue.test(lower))) return "rule";
  if (WISH.test(lower)) return "wish";
  if (PERMISSION.test(lower)) return "permission";
  return HINT.test(lower) ? "hint" : undefined;
}

/** Each sentence comes with the line that introduces its list. */
function candidatesIn(message: string): Candidate[] {
  const typed = withoutPastes(message);
  return sentencesOf(typed).flatMap(({ leadIn, text: own, items }) => {
    const text = leadIn ? `${leadIn} ${own}` : own;
    const isToldByItems = items.length > 0 && items.every((item) => item.leadIn);
    const wording = isToldByItems ? undefined : wordingOf(text);
    if (!wording) return [];
    return [{ text, wording: wording === "wish" && typed.length > MAX_TYPED_LENGTH ? "hint" : wording }];
  });
}

export function soundsLikeRule(text: string): boolean {
  return cueIn(text) !== undefined;
}

/** For an instruction file: its rules, then its commands and other wishes. */
export const rankRules: RankLines = (lines) =>
  lines.map((line) => {
    const start = line.replace(/^\s*(?:\d+[\t→])?\s*(?:[-*+]|\d+\.)? /, "").slice(0, MAX_RULE_LENGTH);
    const wording = cueIn(start);
    if (wording === "rule") return 2;
    return wording || /\brun\b/i.test(start) ? 1 : 0;
  });

/** The sentences of a message that may be rules, the likeliest first. */
export function likelyRules(message: string): string[] {
  const found = candidatesIn(message).sort((a, b) => WORDINGS.indexOf(a.wording) - WORDINGS.indexOf(b.wording));
  return [...new Set(found.map(({ text }) => text))];
}

/** A long message loses its middle, but for those of its `likelyRules` that fit. */
export function shortenMessage(text: string, limit: number, ruleLike: string[]): string {
  const leastKept = clipBytes(text, limit * 0.4);
  let room = limit * 0.6;
  const rescued = ruleLike.filter((sentence) => {
    const size = Buffer.byteLength(sentence) + 1;
    if (size > room || leastKept.includes(sentence)) return false;
    room -= size;
    return true;
  });
  if (rescued.length === 0) return clipBytes(text, limit);
  const ends = clipBytes(text, Math.floor(limit * 0.4 + room));
  const lost = rescued.filter((sentence) => !ends.includes(sentence));
  return lost.length > 0 ? ends + RESCUED + lost.join("\n") : ends;
}

/** Oldest first, from this session and the facts-only handoffs before it. Those that the ledger has, or had, are left to it. */
export function ruleLikeSentences(facts: SessionFacts): Candidate[] {
  const known = facts.ledger().items.flatMap(({ kind, text }) => (kind === "rule" ? [normalizeQuote(text)] : []));
  const found = relevant(facts.steps.flatMap((step) => candidatesOf(step, facts)));
  return found.filter(({ text }) => !known.some((rule) => rule.includes(normalizeQuote(text))));
}

/** The heading and blocks of the section, in about `room` characters. Empty if no sentence sounds like a rule. */
export function ruleLikeSection(facts: SessionFacts, room: number): string[] {
  const all = ruleLikeSentences(facts);
  // Of equally likely ones, the oldest and the newest stay: the old set the rules, and the new may withdraw them.
  const fromAnEnd = (index: number): number => Math.min(index, all.length - 1 - index);
  const ranked = all
    .map((candidate, index) => ({
      candidate,
      rank: (candidate.wording === "wish" ? all.length : 0) + fromAnEnd(index),
    }))
    .sort((a, b) => a.rank - b.rank);
  let left = room;
  const kept = new Set<Candidate>();
  const days = new Set<string | undefined>();
  for (const { candidate } of ranked) {
    const size = candidate.text.length + 5 + (days.has(candidate.date) ? 0 : 45);
    if (size > left) continue;
    left -= size;
    kept.add(candidate);
    days.add(candidate.date);
  }

  const excerpts: Excerpt[] = [];
  for (const { text, date } of all.filter((candidate) => kept.has(candidate))) {
    const label = `User (sounds like a rule${date ? `, ${date}` : ""})`;
    const last = excerpts.at(-1);
    if (last?.label === label) last.text += `\n- ${text}`;
    else excerpts.push({ label, text: `- ${text}` });
  }
  const more = all.length > kept.size ? [`[… ${plural(all.length - kept.size, "more sentence")} left out …]`] : [];
  return excerpts.length > 0 ? [RULE_LIKE_HEADING, NOTICE, ...excerpts.map(quoteExcerpt), ...more] : [];
}

function candidatesOf(step: Step, { clean }: SessionFacts): Candidate[] {
  const arrival = incomingHandoff(step);
  const carried = (arrival ? ruleLikeExcerpts(arrival) : []).flatMap(({ label, text }) =>
    text.split("\n").flatMap((line) => {
      const sentence = clean(line.replace(/^\s*[-*+] /, "").trim());
      return sentence
        ? [{ text: sentence, wording: wordingOf(sentence) ?? "wish", date: RULE_LIKE_LABEL.exec(label)?.[1] }]
        : [];
    }),
  );
  const typed = step.kind === "user" && !step.isAside ? step.words : step.kind === "answer" && step.typed;
  const date = step.time ? dayOf(step.time) : undefined;
  return [...carried, ...(typed ? candidatesIn(clean(typed)).map((candidate) => ({ ...candidate, date })) : [])];
}

/** Each sentence once, where it was last said, and a permission only if it shares a word with an earlier rule. */
function relevant(candidates: Candidate[]): Candidate[] {
  const stems = (text: string): string[] =>
    (text.toLowerCase().match(/\p{L}{4,}/gu) ?? []).map((word) => word.slice(0, 4));
  const common = new Set(stems("that this with what have then them they just also from your there will should please"));
  const ruled = new Set<string>();
  const latest = new Map<string, Candidate>();
  for (const candidate of candidates) {
    const own = stems(candidate.text).filter((stem) => !common.has(stem));
    if (candidate.wording === "hint") continue;
    if (candidate.wording === "permission" && !own.some((stem) => ruled.has(stem))) continue;
    if (candidate.wording === "rule") for (const stem of own) ruled.add(stem);
    const key = normalizeQuote(candidate.text);
    latest.delete(key);
    latest.set(key, candidate);
  }
  return [...latest.values()];
}
