import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Pi's cache warming replays the last request with the smallest output limit that the API takes. */
const WARMING_LIMIT = 16;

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
  onWarmed?: () => void;
}

/** Keeps a reference to the last real request. It copies and serializes nothing. */
export function watchRequests(pi: ExtensionAPI): RequestWatch {
  const watch: RequestWatch = {};
  pi.on("before_provider_request", ({ payload }, ctx) => {
    const limits = (payload ?? {}) as Record<string, unknown>;
    const now = Date.now();
    if (
      Number(limits.max_tokens ?? limits.max_completion_tokens ?? limits.max_output_tokens) <= WARMING_LIMIT ||
      ctx.isIdle()
    ) {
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
