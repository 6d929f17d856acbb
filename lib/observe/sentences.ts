import { oneLine } from "../format/text.ts";

export interface Sentence {
  text: string;
  /** The line that introduces its list, where the item cannot stand without it: "Never do these:". */
  leadIn?: string;
}

const BULLET = /^\s*(?:[-*+•]|\d{1,3}[.)])\s+/;
const NEGATION =
  /(?<!\p{L})(?:never|not|no|don['’]?ts?|avoid|without|forbidden|nie|niemals|nicht|kein\p{L}*|jamais|pas|nunca|não|non|mai|не|нельзя|никогда)(?!\p{L})|不|禁止|勿|ない/iu;
const SENTENCE_END =
  /(?<=[.!?؟।]["'”’)*_`]{0,3})(?<!\b(?:e\.g|i\.e|etc|vs|cf|incl|esp|z\.B|d\.h|bzw)\.|\.\.|\s[.!?]["'`)]?|`[.!?]`)\s+|(?<=[。！？][」』”）]?)(?![」』”）。！？])/;

/** Splits a message where a person would see a sentence end. When in doubt it does not split. */
export function sentencesOf(message: string): Sentence[] {
  let leadIn: string | undefined;
  return unwrappedLines(message).flatMap((line) => {
    const isItem = BULLET.test(line);
    const texts = line.replace(BULLET, "").split(SENTENCE_END).map(oneLine).filter(Boolean);
    const needsLeadIn =
      leadIn && (NEGATION.test(leadIn) || (isItem && !/^\p{Lu}/u.test(texts[0] ?? "") && !NEGATION.test(line)));
    const sentences = texts.map((text, index) => ({ text, leadIn: index === 0 && needsLeadIn ? leadIn : undefined }));
    if (/[:：][*_]*\s*$|^#+ /.test(line)) leadIn = texts.at(-1)?.replace(/^#+ (.*?):?$/, "$1:");
    else if (!isItem) leadIn = undefined;
    return sentences;
  });
}

/** Joins lines that were only wrapped, and keeps apart those that each say their own thing. */
function unwrappedLines(message: string): string[] {
  const lines: string[][] = [];
  let previous = "";
  for (const line of message.split("\n")) {
    const text = line.trim();
    const dangles =
      /[,、，]$/.test(previous) ||
      (NEGATION.test(previous.slice(-30).split(" ").at(-1) ?? "") && /[a-zа-я]$/i.test(previous));
    const runsOn =
      /^[\p{Ll}`/]/u.test(text) &&
      !previous.endsWith(":") &&
      (previous.length >= 50 || /^\p{Lu}/u.test(previous) || /^\s/.test(line));
    if (text && previous && !BULLET.test(line) && (dangles || runsOn)) lines.at(-1)?.push(text);
    else if (text) lines.push([text]);
    previous = text;
  }
  return lines.map((parts) => parts.join(" "));
}

/** For comparing a quote with its source: case, spacing, emphasis and the shape of quote marks do not matter. */
export function comparable(text: string): string {
  return oneLine(
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[‘’“”„«»「」"'`*\\]/g, "")
      .replace(/[‐-―]/g, "-"),
  ).replace(/[\s.!。,;:…]{1,8}$/, "");
}

/** Whether `part` stands in `whole` without cutting a word. Both are `comparable`. */
export function containsWords(whole: string, part: string): boolean {
  const joins = (a: string, b: string): boolean => /[\p{Ll}\d]/u.test(a) && /[\p{Ll}\d]/u.test(b);
  for (let at = part ? whole.indexOf(part) : -1; at >= 0; at = whole.indexOf(part, at + 1)) {
    if (!joins(whole.charAt(at - 1), part.charAt(0)) && !joins(part.slice(-1), whole.charAt(at + part.length)))
      return true;
  }
  return false;
}
