// Watches Pi's real requests: the last one, its headers, and what other extensions filtered out of it.
import type { ProviderHeaders } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, ExtensionRunner } from "@earendil-works/pi-coding-agent";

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

/** The APIs whose payload we know, and where it holds the conversation. */
export const CONVERSATION_PATHS: Record<string, string[]> = {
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
  response?: { status: number; headers: Record<string, string> };
  /** The provider refused this request with our instruction appended, so it is not repeated again. */
  wasRefused?: boolean;
}

export interface RequestWatch {
  last?: LastRequest;
  /** By provider: the headers of its last real request, as every extension's hook left them. */
  headers: Map<string, ProviderHeaders>;
  onWarmed?: () => void;
}

/** Keeps a reference to the last real request, without copying it. */
export function watchRequests(pi: ExtensionAPI): RequestWatch {
  const watch: RequestWatch = { headers: new Map() };
  let headers: ProviderHeaders | undefined;
  /** The request of the turn that is running. */
  let current: LastRequest | undefined;
  const listeners = payloadListeners();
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
    const last = { payload, leafId, model, thinkingLevel: pi.getThinkingLevel(), sentAt: now, touchedAt: now };
    watch.last = last;
    current = last;
    listeners.set(ctx.sessionManager, (final) => {
      last.payload = final;
    });
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    if (current) current.response = { status, headers };
  });
  pi.on("turn_end", async ({ message }, ctx) => {
    const request = current;
    current = undefined;
    if (request && message.role === "assistant") await storeWithheld(pi, ctx, request, message.api);
  });
  return watch;
}

type PayloadListeners = WeakMap<object, (payload: unknown) => void>;

/** Shared by every copy of this module, since `/reload` evaluates it again. */
const LISTENERS = Symbol.for("pi-handnote.payload-listeners");

/**
 * A listener in this map, under its session manager, is called once with the payload as the last extension leaves it.
 * Pi has no event for that, and without it we would repeat text that a later extension filters out.
 * So Pi's method is wrapped, with its result unchanged.
 */
function payloadListeners(): PayloadListeners {
  const prototype: ExtensionRunner & { [LISTENERS]?: PayloadListeners } = ExtensionRunner.prototype;
  if (prototype[LISTENERS]) return prototype[LISTENERS];
  const listeners: PayloadListeners = new WeakMap();
  const emit = prototype.emitBeforeProviderRequest;
  prototype.emitBeforeProviderRequest = async function (this: ExtensionRunner, ...args): Promise<unknown> {
    const { sessionManager } = this.createContext();
    const payload = await emit.apply(this, args);
    listeners.get(sessionManager)?.(payload);
    listeners.delete(sessionManager);
    return payload;
  };
  prototype[LISTENERS] = listeners;
  return listeners;
}

/** Notes in the session what the request lacked, so that it stays out of handoffs, also after a restart. */
async function storeWithheld(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  request: LastRequest,
  api: string,
): Promise<void> {
  const path = CONVERSATION_PATHS[api];
  if (!path || !request.leafId || !Array.isArray(valueAt(request.payload, path))) return;
  const { sessionManager } = ctx;
  const [branch, all] = [sessionManager.getBranch(request.leafId), sessionManager.getEntries()];
  const before = new Set(branch.map(({ id }) => id));
  const context = sessionManager
    .buildSessionProjection()
    .entries.filter(({ sourceEntry, messages }) => messages.length > 0 || sourceEntry.type === "context_edit")
    .map(({ sourceEntry }) => sourceEntry)
    .filter(({ id }) => before.has(id));
  const { findWithheld, WITHHELD_ENTRY } = await import("../../../agents/pi/withheld.ts");
  const withheld = findWithheld(context, request.payload, { branch, all });
  if (withheld) pi.appendEntry(WITHHELD_ENTRY, withheld);
}

function outputLimitOf(payload: unknown): number {
  const limit = OUTPUT_LIMITS.map((path) => valueAt(payload, path)).find((value) => value !== undefined);
  return Number(limit);
}
