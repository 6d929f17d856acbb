import type { Message } from "@earendil-works/pi-ai";
import { stringsIn } from "../../../core/record/texts.ts";

const PLACEHOLDER = { type: "text", text: "[not shown]" } as const;

/** What the last real request kept from the provider. We keep it back too. */
export interface Withheld {
  /** Set when some text never reached the provider: a filter is at work, and nothing that it has not seen may go out. */
  mayShow?: (text: string) => boolean;
  from(message: Message): Message;
}

/** `history` is the conversation that `payload` was made from. */
export function findWithheld(history: Message[], payload: unknown, blockImages: boolean): Withheld {
  const strings = contentsOf(payload);
  const [whole, joined] = [new Set(strings), strings.join("\n")];
  const wasSent = (text: string): boolean => whole.has(text) || joined.includes(text.toWellFormed().trim());
  const isFiltered = history.some((message) => !wasSentWhole(message, wasSent, whole));
  const hidesImages = blockImages || history.flatMap(imagesOf).some((data) => !whole.has(data));

  return {
    mayShow: isFiltered ? wasSent : undefined,
    from(message) {
      if (message.role !== "user" && message.role !== "toolResult") return message;
      if (isFiltered) return { ...message, content: [PLACEHOLDER] };
      if (!hidesImages || typeof message.content === "string") return message;
      return { ...message, content: message.content.map((block) => (block.type === "image" ? PLACEHOLDER : block)) };
    },
  };
}

/** Every text in a payload, and every image as bare base64, however the API wraps it. */
function contentsOf(value: unknown): string[] {
  if (typeof value === "string") return [value.replace(/^data:image\/[\w.+-]+;base64,/, "")];
  if (value instanceof Uint8Array) return [Buffer.from(value).toString("base64")];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(contentsOf) : [];
}

function imagesOf({ content }: Message): string[] {
  return Array.isArray(content) ? content.flatMap((block) => (block.type === "image" ? [block.data] : [])) : [];
}

export function isDroppedByPi(message: Message): boolean {
  return message.role === "assistant" && ["error", "aborted"].includes(message.stopReason);
}

function wasSentWhole(message: Message, wasSent: (text: string) => boolean, strings: Set<string>): boolean {
  if (message.role === "system" || isDroppedByPi(message)) return true;
  if (typeof message.content === "string") return wasSent(message.content);
  return message.content.every((block) => {
    if (block.type === "text") return wasSent(block.text);
    // OpenAI's APIs send a call's arguments as one JSON string, and Anthropic's as an object.
    return (
      block.type !== "toolCall" ||
      strings.has(JSON.stringify(block.arguments)) ||
      stringsIn(block.arguments).every(wasSent)
    );
  });
}
