import type { ProviderHeaders } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Pi's cache warming replays the last request with the smallest output limit that the API takes. */
const WARMING_LIMIT = 16;

/** Where the APIs keep a request's output limit. */
export const OUTPUT_LIMITS: string[][] = [
  ["max_tokens"],
  ["max_completion_tokens"],
  ["max_output_tokens"],
  ["maxTokens"],
  ["config", "maxOutputTokens"],
  ["generation_config", "max_output_tokens"],
  ["inferenceConfig", "maxTokens"],
  ["options", "maxTokens"],
];

export function valueAt(payload: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], payload);
}

export interface LastRequest {
  payload: unknown;
  /** The session's leaf when it went out. */
  leafId: string | null;
  model: string;
  thinkingLevel: ReturnType<ExtensionAPI["getThinkingLevel"]>;
  sentAt: number;
  /** Later than `sentAt` once the cache has been warmed. */
  touchedAt: number;
}

export interface RequestWatch {
  last?: LastRequest;
  /** By provider: the headers of its last real request, as every extension's hook left them. */
  headers: Map<string, ProviderHeaders>;
  onWarmed?: () => void;
}

/** Keeps a reference to the last real request. It copies and serializes nothing. */
export function watchRequests(pi: ExtensionAPI): RequestWatch {
  const watch: RequestWatch = { headers: new Map() };
  let headers: ProviderHeaders | undefined;
  pi.on("before_provider_headers", (event) => {
    headers = event.headers;
  });
  // Only the reply says which provider the headers were for, and no other may get them.
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant" && headers) watch.headers.set(message.provider, headers);
    headers = undefined;
  });
  pi.on("before_provider_request", ({ payload }, ctx) => {
    const now = Date.now();
    if (outputLimitOf(payload) <= WARMING_LIMIT || ctx.isIdle()) {
      if (watch.last) watch.last.touchedAt = now;
      watch.onWarmed?.();
      return;
    }
    const model = `${ctx.model?.provider}/${ctx.model?.id}`;
    const leafId = ctx.sessionManager.getLeafId();
    watch.last = { payload, leafId, model, thinkingLevel: pi.getThinkingLevel(), sentAt: now, touchedAt: now };
  });
  return watch;
}

function outputLimitOf(payload: unknown): number {
  const limit = OUTPUT_LIMITS.map((path) => valueAt(payload, path)).find((value) => value !== undefined);
  return Number(limit);
}
