import { OUTPUT_LIMITS, valueAt } from "../startup/last-request.ts";

export type Payload = Record<string, unknown>;

/** Marks, in the payload that Pi builds for us, where the last real request ended. It is never sent. */
export const SEAM = "pi-handnote:seam:7f3a9c";

/** The APIs whose payload we know how to extend, and where it holds the conversation. */
const CONVERSATION: Record<string, string[]> = {
  "anthropic-messages": ["messages"],
  "azure-openai-responses": ["input"],
  "bedrock-converse-stream": ["messages"],
  "google-generative-ai": ["contents"],
  "google-interactions": ["input"],
  "google-vertex": ["contents"],
  "mistral-conversations": ["messages"],
  "openai-codex-responses": ["input"],
  "openai-completions": ["messages"],
  "openai-responses": ["input"],
  "pi-messages": ["context", "messages"],
};
const THINKING_BUDGETS = [["thinking"], ["additionalModelRequestFields", "thinking"]];
/** Google's payload carries the signal that stops its request. */
const ABORT_SIGNAL = ["config", "abortSignal"];

/** Gives the real request `sent` with what follows the seam in `rendered`, or undefined when the two do not fit. */
export type Splice = (rendered: unknown) => Payload | undefined;

/** Undefined for a payload of a shape that we do not know. */
export function splicerFor(api: string, sent: unknown): Splice | undefined {
  const path = CONVERSATION[api];
  const before = path && valueAt(sent, path);
  if (!path || !Array.isArray(before)) return undefined;

  return (rendered) => {
    const tail = tailOf(valueAt(rendered, path) as Payload[]);
    // Near the end of the window Pi shrinks the thinking budget, and a different budget misses the cache.
    const differs = (at: string[]): boolean =>
      JSON.stringify(valueAt(sent, at)) !== JSON.stringify(valueAt(rendered, at));
    if (tail.length === 0 || THINKING_BUDGETS.some(differs)) return undefined;
    const renewed = [
      ...OUTPUT_LIMITS.filter((at) => Number(valueAt(rendered, at)) < Number(valueAt(sent, at))),
      ...(valueAt(rendered, ABORT_SIGNAL) ? [ABORT_SIGNAL] : []),
    ];
    return renewed.reduce(
      (payload, at) => withValue(payload, at, valueAt(rendered, at)),
      withValue(sent, path, [...before, ...tail.map(withoutCacheMarkers)]),
    );
  };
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
