import { sentencesOf } from "../text/sentences.ts";
import { clipBytes, clipEnd, plural } from "../text/text.ts";

export interface ListedMessage {
  text: string;
  /** Still in the model's context, so that it can be read there too. */
  live: boolean;
}

const MESSAGE_BYTES = 800;
const ALWAYS_LISTED = 3;
const MAX_CUED = 6;
const RULE_CUE =
  /(?<!\p{L})(?:never|always|don['’]?t|do not|must|avoid|only|no longer|from now|stop|rule|remember|prefer|make sure|instead|allowed|nie|niemals|immer|nicht|jamais|toujours|nunca|siempre|sempre|никогда|всегда|нельзя)(?!\p{L})|不要|不准|禁止|必须|必ず|ないで|하지 마/iu;

function ruleLike(text: string): string[] {
  if (!RULE_CUE.test(text)) return [];
  return sentencesOf(text)
    .filter((sentence) => sentence.text.length <= 400 && RULE_CUE.test(`${sentence.leadIn} ${sentence.text}`))
    .slice(0, MAX_CUED)
    .map((sentence) => sentence.text);
}

/** A long paste loses its middle, but for sentences there that sound like rules. */
function shorten(text: string, limit: number): string {
  const clipped = clipBytes(text, limit);
  const lost = clipped === text ? [] : ruleLike(text).filter((sentence) => !clipped.includes(sentence));
  return lost.length > 0 ? `${clipped}\n[from the part left out:] ${clipEnd(lost.join(" […] "), limit)}` : clipped;
}

/** The user's messages in order, within `budget` bytes. */
export function listUserMessages(all: ListedMessage[], budget: number): string {
  const lastOf = new Map(all.map((message, index) => [message.text, index]));
  const messages = all
    .map((message, index) => ({ ...message, index }))
    .filter(({ text, index }) => lastOf.get(text) === index);
  const limit = Math.min(MESSAGE_BYTES, Math.floor(budget / 8));
  const chosen = new Map<number, string>();
  let left = budget - 60;

  const offer = (index: number, render: () => string): void => {
    const text = left > 20 ? render() : "";
    const earlier = chosen.get(index);
    const line = `[${index + 1}] ${text}`;
    const cost = Buffer.byteLength(line) - (earlier ? Buffer.byteLength(earlier) : -1);
    if (!text || cost > left) return;
    chosen.set(index, line);
    left -= cost;
  };
  for (const { index, text } of [...messages.slice(0, ALWAYS_LISTED), ...messages.slice(-ALWAYS_LISTED)])
    offer(index, () => shorten(text, limit));
  // Oldest and newest in turn: the old are nowhere else to be seen, and the new may withdraw them.
  const fromBothEnds = messages.toSorted(
    (a, b) => Math.min(a.index, all.length - a.index) - Math.min(b.index, all.length - b.index),
  );
  for (const { index, text } of fromBothEnds) {
    if (!chosen.has(index))
      offer(index, () => (text.length <= 200 && RULE_CUE.test(text) ? text : ruleLike(text).join(" […] ")));
  }
  const shortFirst = messages.toSorted((a, b) => Number(a.live) - Number(b.live) || a.text.length - b.text.length);
  for (const { index, text } of shortFirst) offer(index, () => shorten(text, limit));

  const lines = [...chosen].sort(([a], [b]) => a - b).map(([, line]) => line);
  const omitted = messages.length - chosen.size;
  return [...lines, ...(omitted > 0 ? [`[${plural(omitted, "other message")} left out]`] : [])].join("\n");
}
