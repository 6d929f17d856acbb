import type { Message } from "@earendil-works/pi-ai";
import { convertToLlm, type SessionEntry, type SessionProjection } from "@earendil-works/pi-coding-agent";
import { stringsIn } from "../../core/record/texts.ts";
import { entersContext } from "../../readers/pi/branch.ts";
import { replyOf } from "../session/replies.ts";

type Payload = Record<string, unknown>;

/** The APIs whose payload we know how to extend, and the field that holds the conversation. */
const CONVERSATION_FIELD: Record<string, string> = {
  "anthropic-messages": "messages",
  "openai-completions": "messages",
  "openai-responses": "input",
  "azure-openai-responses": "input",
  "openai-codex-responses": "input",
};
const OUTPUT_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/** Marks, in the payload that Pi builds for us, where the last real request ended. It is never sent. */
const SEAM = "pi-handnote:seam:7f3a9c";
const WITHHELD = "[not shown]";

export interface Alignment {
  /** For Pi to render; only what follows the seam is used. */
  messages: Message[];
  contextTokens: number;
  mayShow?: (text: string) => boolean;
  /** The last real request with the new tail of `rendered` appended, or undefined when the two do not fit. */
  splice(rendered: unknown): Payload | undefined;
}

export interface AlignmentInput {
  api: string;
  /** The last real request, and the session's leaf when it went out. */
  payload: unknown;
  leafId: string | null;
  branch: SessionEntry[];
  projection: SessionProjection;
  contextTokens: number;
  blockImages: boolean;
}

/** Undefined when the last real request is no longer the start of this conversation. */
export function align({
  api,
  payload,
  leafId,
  branch,
  projection,
  contextTokens,
  blockImages,
}: AlignmentInput): Alignment | undefined {
  const field = CONVERSATION_FIELD[api];
  const sent = payload as Payload;
  const leafAt = branch.findLastIndex((entry) => entry.id === leafId);
  const since = branch.slice(leafAt + 1).filter(entersContext);
  const rewritesHistory = since.some((entry) => entry.type !== "message" && entry.type !== "custom_message");
  if (!field || !Array.isArray(sent?.[field]) || leafAt < 0 || rewritesHistory || !replyOf(since[0])) return undefined;

  const isNew = new Set(branch.slice(leafAt + 1));
  const messagesOf = (wantNew: boolean): Message[] =>
    convertToLlm(
      projection.entries
        .filter(({ sourceEntry }) => isNew.has(sourceEntry) === wantNew)
        .flatMap((entry) => entry.messages),
    );
  const history = messagesOf(false);
  const strings = stringsIn(sent);
  const [whole, joined] = [new Set(strings), strings.join("\n")];
  const wasSent = (text: string): boolean => whole.has(text) || joined.includes(text.toWellFormed());
  // If some text never reached the provider, a filter is at work, and nothing that it has not seen may go out.
  const isFiltered = history.some((message) => !wasSentWhole(message, wasSent, whole));
  const imagesWithheld = blockImages || (history.some(hasImage) && !/^data:image\/|^base64$/m.test(joined));
  const tail = messagesOf(true).flatMap((message) =>
    message.role === "system" ? [] : [withhold(message, isFiltered, imagesWithheld)],
  );

  return {
    messages: [...history, { role: "user", content: SEAM, timestamp: 0 }, ...tail],
    contextTokens,
    mayShow: isFiltered ? wasSent : undefined,
    splice: (rendered) => splice(sent, rendered as Payload, field),
  };
}

function wasSentWhole(message: Message, wasSent: (text: string) => boolean, strings: Set<string>): boolean {
  const isDroppedByPi = message.role === "assistant" && ["error", "aborted"].includes(message.stopReason);
  if (message.role === "system" || isDroppedByPi) return true;
  if (typeof message.content === "string") return wasSent(message.content);
  return message.content.every((block) => {
    if (block.type === "text") return !block.text.trim() || wasSent(block.text);
    // OpenAI's APIs send a call's arguments as one JSON string, and Anthropic's as an object.
    return (
      block.type !== "toolCall" ||
      strings.has(JSON.stringify(block.arguments)) ||
      stringsIn(block.arguments).every(wasSent)
    );
  });
}

function hasImage({ content }: Message): boolean {
  return Array.isArray(content) && content.some((block) => block.type === "image");
}

function withhold(message: Message, text: boolean, images: boolean): Message {
  if (message.role !== "user" && message.role !== "toolResult") return message;
  const placeholder = { type: "text", text: WITHHELD } as const;
  if (text) return { ...message, content: [placeholder] };
  if (!images || typeof message.content === "string") return message;
  return { ...message, content: message.content.map((block) => (block.type === "image" ? placeholder : block)) };
}

function splice(sent: Payload, rendered: Payload, field: string): Payload | undefined {
  const items = rendered[field] as Payload[];
  const seamAt = items.findLastIndex((item) => stringsIn(item).includes(SEAM));
  // Near the end of the window Pi shrinks the thinking budget, and a different budget misses the cache.
  if (seamAt < 0 || seamAt === items.length - 1 || JSON.stringify(sent.thinking) !== JSON.stringify(rendered.thinking))
    return undefined;
  // An effort marker for the reply already ends the real request.
  const tail = items.slice(seamAt + 1).filter((item, index) => index > 0 || item.role !== "system");
  const limits = OUTPUT_LIMITS.flatMap((key) =>
    Number(rendered[key]) < Number(sent[key]) ? [[key, rendered[key]]] : [],
  );
  return {
    ...sent,
    ...Object.fromEntries(limits),
    [field]: [...(sent[field] as Payload[]), ...tail.map(withoutCacheMarkers)],
  };
}

/** Anthropic allows four markers, and the real request may have used them all. */
function withoutCacheMarkers({ cache_control: _marker, ...item }: Payload): Payload {
  return Array.isArray(item.content) ? { ...item, content: item.content.map(withoutCacheMarkers) } : item;
}
