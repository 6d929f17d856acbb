// Builds the request that repeats Pi's last real one, which the provider has cached, and appends our instruction.
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { convertToLlm, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { entersContext } from "../../../agents/pi/branch.ts";
import { withoutWithheld } from "../../../agents/pi/withheld.ts";
import type { CachedConversation } from "../../../core/story/requests.ts";
import { replyOf } from "../session/session.ts";
import { CONVERSATION_PATHS, OUTPUT_LIMITS, valueAt } from "../startup/last-request.ts";
import { cacheLife, inputOf, isCacheWorthUsing } from "./cache.ts";
import type { ModelSession } from "./models.ts";
import { alternate, userMessage } from "./take-turns.ts";

type Payload = Record<string, unknown>;

/** Marks, in the payload that Pi builds for us, where the last real request ended. It is never sent. */
const SEAM = "pi-handnote:seam:7f3a9c";
const THINKING_SETTINGS = [["thinking"], ["additionalModelRequestFields", "thinking"]];
/** Google's payload carries the signal that stops its request. */
const ABORT_SIGNAL = ["config", "abortSignal"];
const NO_IMAGE = { type: "text", text: "[image not shown]" } as const;

export interface CachedPrefix extends CachedConversation {
  /** The tokens that the real request allowed for thinking, where its API has such a budget. */
  thinkingBudget: number;
  /** The messages for Pi to render. Only what follows the seam is used. */
  messagesWith(instruction: string): Message[];
  /** The real request with what follows the seam in `rendered`, or undefined when the two do not fit together. */
  splice(rendered: unknown, outputLimit: number): Payload | undefined;
}

/** Undefined when the cache is probably cold, or the last real request is no longer the start of this conversation. */
export function findCachedPrefix(
  { pi, ctx, requests: { last } }: ModelSession,
  model: Model<Api>,
): CachedPrefix | undefined {
  if (!last || last.wasRefused || (cacheLife(ctx, last)?.expiresAt ?? 0) <= Date.now()) return undefined;
  const { sessionManager } = ctx;
  const tokens = ctx.getContextUsage()?.tokens;
  const path = CONVERSATION_PATHS[model.api];
  const branch = withoutWithheld(sessionManager.getBranch(), sessionManager.getEntries());
  const leafAt = branch.findLastIndex((entry) => entry.id === last.leafId);
  const since = branch.slice(leafAt + 1).filter(entersContext);
  const reply = replyOf(since[0]);
  const usage = replyOf(branch.findLast((entry) => replyOf(entry)?.usage?.totalTokens))?.usage;
  const rewritesHistory = since.some((entry) => entry.type !== "message" && entry.type !== "custom_message");
  if (!path || !Array.isArray(valueAt(last.payload, path))) return undefined;
  if (!tokens || !usage || leafAt < 0 || rewritesHistory || !reply) return undefined;

  const newIds = new Set(branch.slice(leafAt + 1).map(({ id }) => id));
  const { entries, messages } = sessionManager.buildSessionProjection();
  const history = convertToLlm(entries.flatMap((entry) => (newIds.has(entry.sourceEntry.id) ? [] : entry.messages)));
  const sent = JSON.stringify(last.payload);
  const hidesImages = pi.getSettings().images?.blockImages === true || lacksAnImage(history, last.payload);
  const tail = convertToLlm(since.flatMap(sessionEntryToContextMessages))
    .filter(isRendered)
    .map((message) => (hidesImages ? withoutImages(message) : message));
  const conversation = {
    tokens,
    messages: convertToLlm(messages),
    sentBytes: Buffer.byteLength(sent),
    sentTokens: inputOf(usage),
  };

  return {
    tokens,
    isWorthUsing: (sizes) => isCacheWorthUsing(model, conversation, sizes),
    thinkingBudget: Math.max(
      ...THINKING_SETTINGS.map((at) => Number(valueAt(last.payload, [...at, "budget_tokens"])) || 0),
    ),
    messagesWith: (instruction) => [
      ...history,
      { role: "user", content: SEAM, timestamp: 0 },
      ...alternate([...tail, userMessage(instruction)], reply),
    ],
    splice: (rendered, outputLimit) => splice(last.payload, rendered, path, outputLimit),
  };
}

/** Pi leaves out a failed reply, and some APIs one with nothing but thinking. Either would break the taking of turns. */
function isRendered(message: Message): boolean {
  if (message.role !== "assistant") return message.role !== "system";
  return (
    !["error", "aborted"].includes(message.stopReason) &&
    message.content.some((block) => block.type === "toolCall" || (block.type === "text" && block.text.trim()))
  );
}

/** True when another extension keeps images from the provider. */
function lacksAnImage(history: Message[], payload: unknown): boolean {
  const images = history.flatMap(({ content }) =>
    Array.isArray(content) ? content.flatMap((block) => (block.type === "image" ? [block.data] : [])) : [],
  );
  const sent = new Set(images.length > 0 ? contentsOf(payload) : []);
  return images.some((data) => !sent.has(data));
}

/** Every text in a payload, and every image as bare base64, however the API wraps it. */
function contentsOf(value: unknown): string[] {
  if (typeof value === "string") return [value.replace(/^data:image\/[\w.+-]+;base64,/, "")];
  if (value instanceof Uint8Array) return [Buffer.from(value).toString("base64")];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(contentsOf) : [];
}

function withoutImages(message: Message): Message {
  if ((message.role !== "user" && message.role !== "toolResult") || typeof message.content === "string") return message;
  return { ...message, content: message.content.map((block) => (block.type === "image" ? NO_IMAGE : block)) };
}

function splice(sent: unknown, rendered: unknown, path: string[], outputLimit: number): Payload | undefined {
  const tail = tailOf(valueAt(rendered, path) as Payload[]);
  // Near the end of the window Pi shrinks the thinking budget, and a different budget misses the cache.
  const differs = (at: string[]): boolean =>
    JSON.stringify(valueAt(sent, at)) !== JSON.stringify(valueAt(rendered, at));
  if (tail.length === 0 || THINKING_SETTINGS.some(differs)) return undefined;

  let payload = withValue(sent, path, [...(valueAt(sent, path) as Payload[]), ...tail.map(withoutCacheMarkers)]);
  for (const at of OUTPUT_LIMITS) {
    const [before, now] = [valueAt(sent, at), Number(valueAt(rendered, at)) || outputLimit];
    if (typeof before === "number") payload = withValue(payload, at, Math.min(before, now, outputLimit));
  }
  const signal = valueAt(rendered, ABORT_SIGNAL);
  return signal ? withValue(payload, ABORT_SIGNAL, signal) : payload;
}

function tailOf(items: Payload[]): Payload[] {
  const seamAt = items.findLastIndex((item) => JSON.stringify(item).includes(`"${SEAM}"`));
  // What Pi puts before a reply, such as its effort, already ends the real request, and is refused when doubled.
  const start = items.findIndex(
    (item, index) => index > seamAt && item.role !== "system" && item.type !== "configuration_update",
  );
  return seamAt < 0 || start < 0 ? [] : items.slice(start);
}

function withValue(payload: unknown, [key = "", ...rest]: string[], value: unknown): Payload {
  const fields = payload as Payload;
  return { ...fields, [key]: rest.length > 0 ? withValue(fields[key], rest, value) : value };
}

/** Anthropic and Bedrock allow four markers, and the real request may have used them all. */
function withoutCacheMarkers({ cache_control: _marker, ...item }: Payload): Payload {
  if (!Array.isArray(item.content)) return item;
  return { ...item, content: item.content.filter((block) => !block.cachePoint).map(withoutCacheMarkers) };
}
