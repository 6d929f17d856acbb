import { oneLine } from "./text.ts";

export interface Sentence {
  text: string;
  /** The line that introduces its list, where the item cannot stand without it: "Never do these:". */
  leadIn?: string;
  /** The items of the list that it introduces. */
  items: Sentence[];
}

/** A line that introduces a list, while that list goes on. */
interface OpenList {
  sentence: Sentence;
  words: string;
  /** -1 for a line that is no item itself. */
  indent: number;
}

const MAX_LIST_DEPTH = 4;
const BULLET = /^\s*(?:[-*+•]|\d{1,3}[.)])\s+/;
export const NEGATION =
  /(?<!\p{L})(?:never|not|no|don['’]?ts?|avoid|without|forbidden|nie|niemals|nicht|kein\p{L}*|jamais|pas|nunca|não|non|mai|не|нельзя|никогда)(?!\p{L})|不|禁止|勿|ない/iu;
const OBLIGATION = /\b(?:always|must|only|immer|toujours|siempre)\b/i;
const FENCE = /^\s*(?:```|~~~)[`~]*[\w-]*\s*$/;
const SENTENCE_END =
  /(?<=[.!?؟।]["'”’)*_`]{0,3})(?<!\b(?:e\.g|i\.e|etc|vs|cf|incl|esp|approx|z\.B|d\.h|bzw|ggf|usw|[a-z]\. \p{L}{1,2})\.|\.\.|\s[.!?]{1,3}["'`)]?|`[.!?]{1,3}`)(?!(?<=\b[a-z]\.) \p{L}{1,2}\.)\s+|(?<=[。！？][」』”）]?)(?![」』”）。！？])/u;

const FENCED_BLOCK = /(?<![`~])(`{3,}|~{3,})[^\n`]{0,80}\n[\s\S]*?(?:\1[`~]*|$)/g;
/** A line after which a fenced block holds orders, rather than something to look at. */
const INTRODUCES_ORDERS =
  /(?:^|[.!,;] )(?:please |and |also )?\**(?:never|do not|don['’]?t|avoid|always|only|nie|niemals|jamais|nunca|никогда|不要|禁止)[^.!?]*[:：]\**$|\b(?:follow|obey|my|our|these|the|house|ground) (?:\w+ )?(?:rules|conventions|guidelines)\b[^.!?]{0,40}[:：]\**$|^\W*rules\W*$/iu;

/** A message without the logs, code and quoted lines that its writer pasted into it. */
export function withoutPastes(message: string): string {
  const unfenced = message.replace(FENCED_BLOCK, (block: string, _fence: string, at: number) => {
    const before = message.slice(Math.max(0, at - 300), at).trimEnd();
    return INTRODUCES_ORDERS.test(before.slice(before.lastIndexOf("\n") + 1).trim()) ? block : "\n\n";
  });
  const unquoted = unfenced.replace(/^ {0,3}>.*/gm, "");
  return unquoted.trim() ? unquoted : unfenced;
}

/** Splits a message where a person would see a sentence end. When in doubt it does not split. */
export function sentencesOf(message: string): Sentence[] {
  let lists: OpenList[] = [];
  return unwrappedLines(message).flatMap((line, at, lines) => {
    const isItem = BULLET.test(line);
    const indent = isItem ? line.search(/\S/) : -1;
    const texts = line.replace(BULLET, "").split(SENTENCE_END).map(oneLine).filter(Boolean);
    const last = texts.at(-1) ?? "";
    const opensList = introduces(last, BULLET.test(lines[at + 1] ?? ""));
    // A new title starts afresh, where a plain line still completes the one before it.
    const around = lists.filter((list) => (isItem ? list.indent < indent : !opensList));

    const leadIn = leadInOf(line, texts[0] ?? "", around);
    const sentences = texts.map((text, index): Sentence => ({ text, leadIn: index ? undefined : leadIn, items: [] }));
    around.at(-1)?.sentence.items.push(...sentences.slice(0, 1));

    const sentence = sentences.at(-1);
    lists = isItem ? around : [];
    if (opensList && sentence && lists.length < MAX_LIST_DEPTH)
      lists.push({ sentence, indent, words: last.replace(/^#+ (.*?):?$/, "$1:") });
    return sentences;
  });
}

function leadInOf(line: string, firstSentence: string, lists: OpenList[]): string | undefined {
  const words = lists.map((list) => list.words).join(" ");
  const isFragment =
    BULLET.test(line) && !NEGATION.test(line) && (!/^\p{Lu}/u.test(firstSentence) || OBLIGATION.test(words));
  return words && (NEGATION.test(words) || isFragment) ? words : undefined;
}

function introduces(text: string, beforeList: boolean): boolean {
  if (/[:：][*_]{0,3}$|^#+ /.test(text)) return true;
  const isTitle = /^\*\*[^* ]+(?: [^* ]+)?\*\*$|\b(?:these|following|below)\b.{0,20}$/i.test(text);
  return beforeList && (isTitle || endsInNegation(text));
}

function endsInNegation(text: string): boolean {
  return NEGATION.test(text.slice(-30).split(" ").at(-1) ?? "") && /[a-zа-я]\*{0,2}$/i.test(text);
}

/** Joins lines that were only wrapped, and keeps apart those that each say their own thing. */
function unwrappedLines(message: string): string[] {
  const lines: string[][] = [];
  let previous = "";
  let inCode = false;
  let isBanned = false;
  const previousLine = (): string => lines.at(-1)?.at(-1) ?? "";
  for (const written of message.split("\n")) {
    if (FENCE.test(written)) {
      inCode = !inCode;
      // The commands in a block under "Never run these:" are that line's list.
      isBanned = inCode && NEGATION.test(previousLine()) && /[:：]$/.test(previousLine());
      continue;
    }
    const line = isBanned && written.trim() && !BULLET.test(written) ? ` - ${written.trim()}` : written;
    const text = line.trim();
    if (continues(previous, line)) lines.at(-1)?.push(text);
    else if (text) lines.push([line.trimEnd()]);
    previous = text;
  }
  return lines.map((parts) => parts.join(" "));
}

function continues(previous: string, line: string): boolean {
  const text = line.trim();
  if (!text || !previous || BULLET.test(line)) return false;
  const dangles = /[,、，]$/.test(previous) || endsInNegation(previous);
  const runsOn =
    /^[\p{Ll}`/]/u.test(text) &&
    !previous.endsWith(":") &&
    (previous.length >= 50 || /^\p{Lu}/u.test(previous) || /^\s/.test(line));
  return dangles || runsOn;
}

/** For comparing a quote with its source: case, spacing, emphasis and the shape of quote marks do not matter. */
export function normalizeQuote(text: string): string {
  return oneLine(
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[‘’“”„«»「」"'`*\\]/g, "")
      .replace(/[‐-―]/g, "-"),
  ).replace(/[\s.!。,;:…]{1,8}$/, "");
}

/** Whether `part` stands in `whole` without cutting a word. Both are `normalizeQuote`. */
export function containsWords(whole: string, part: string): boolean {
  const joins = (a: string, b: string): boolean => /[\p{Ll}\d]/u.test(a) && /[\p{Ll}\d]/u.test(b);
  for (let at = part ? whole.indexOf(part) : -1; at >= 0; at = whole.indexOf(part, at + 1)) {
    if (!joins(whole.charAt(at - 1), part.charAt(0)) && !joins(part.slice(-1), whole.charAt(at + part.length)))
      return true;
  }
  return false;
}

/** For comparing words whatever their case, spaces and punctuation. */
export function lettersOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, "");
}
