import { sentencesOf } from "../../text/sentences.ts";
import { clipBytes } from "../../text/text.ts";

const MAX_RULE_LENGTH = 400;
const RULE_CUE =
  /(?<!\p{L})(?:never|always|don['’]?t|do not|must|avoid|only|no longer|from now|stop|rule|remember|prefer|make sure|instead|allowed|nie|niemals|immer|nicht|jamais|toujours|nunca|siempre|sempre|никогда|всегда|нельзя)(?!\p{L})|不要|不准|禁止|必须|必ず|ないで|하지 마/iu;
const RESCUED = "\n[… from the part left out …]\n";

export function soundsLikeRule(text: string): boolean {
  return RULE_CUE.test(text);
}

/** The sentences of a message that may be rules, each with the line that introduces it. */
export function ruleLikeSentences(text: string): string[] {
  const found = (soundsLikeRule(text) ? sentencesOf(text) : [])
    .map(({ leadIn, text: own }) => (leadIn ? `${leadIn} ${own}` : own))
    .filter((sentence) => sentence.length <= MAX_RULE_LENGTH && soundsLikeRule(sentence));
  return [...new Set(found)];
}

/** A long message loses its middle, but for whole sentences there that may be rules. */
export function shortenWords(text: string, limit: number, ruleLike: string[]): string {
  const lostFrom = (kept: string): string[] => ruleLike.filter((sentence) => !kept.includes(sentence));
  let room = limit * 0.6;
  const rescued = lostFrom(clipBytes(text, limit * 0.4)).filter((sentence) => {
    const size = Buffer.byteLength(sentence) + 1;
    if (size > room) return false;
    room -= size;
    return true;
  });
  if (rescued.length === 0) return clipBytes(text, limit);
  const ends = clipBytes(text, Math.floor(limit * 0.4 + room));
  const lost = rescued.filter((sentence) => !ends.includes(sentence));
  return lost.length > 0 ? ends + RESCUED + lost.join("\n") : ends;
}
