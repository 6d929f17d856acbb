import { getPromptCacheTtlMs } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { replyOf } from "../session/replies.ts";
import type { LastRequest } from "../startup/last-request.ts";

export interface CacheLife {
  lifetime: number;
  /** The model states its lifetime; otherwise it is assumed. */
  declared: boolean;
  /** When the last real request went out. */
  since: number;
  expiresAt: number;
}

const ASSUMED_LIFETIME_MS = 5 * 60_000;

/** Undefined when nothing says that the provider holds this conversation, or we could not reuse it. */
export function cacheLife(
  { model, sessionManager }: ExtensionContext,
  request: LastRequest | undefined,
): CacheLife | undefined {
  if (!model || request?.model !== `${model.provider}/${model.id}`) return undefined;
  const declared = getPromptCacheTtlMs(model, {});
  // An interrupted run ends in a reply that reports nothing.
  const usage = replyOf(sessionManager.getBranch().findLast((entry) => replyOf(entry)?.usage?.totalTokens))?.usage;
  if (declared === undefined && !(usage?.cacheRead || usage?.cacheWrite)) return undefined;
  const lifetime = declared ?? ASSUMED_LIFETIME_MS;
  return { lifetime, declared: declared !== undefined, since: request.sentAt, expiresAt: request.touchedAt + lifetime };
}
