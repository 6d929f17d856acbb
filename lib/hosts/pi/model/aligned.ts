import type { Message } from "@earendil-works/pi-ai";
import { convertToLlm } from "@earendil-works/pi-coding-agent";
import { entersContext } from "../../../agents/pi/branch.ts";
import type { CachedConversation } from "../../../core/story/requests.ts";
import { replyOf } from "../session/replies.ts";
import type { Session } from "../session/session.ts";
import { alternate, userMessage } from "./alternate.ts";
import { cacheLife } from "./cache.ts";
import { SEAM, type Splice, splicerFor } from "./splice.ts";
import { findWithheld, isDroppedByPi } from "./withheld.ts";

/** How to ask for the story at the end of the last real request, which the provider holds in its cache. */
export interface Alignment extends CachedConversation {
  /** What the last real request was made from. */
  history: Message[];
  /** For Pi to render; only what follows the seam is used. */
  messagesWith(instruction: string): Message[];
  splice: Splice;
}

/** Undefined when the cache is probably cold, or the last real request is no longer the start of this conversation. */
export function findCachedPrefix(session: Session): Alignment | undefined {
  const { pi, ctx } = session;
  const { last } = session.requests;
  if (!last || !ctx.model || (cacheLife(ctx, last)?.expiresAt ?? 0) <= Date.now()) return undefined;
  const tokens = ctx.getContextUsage()?.tokens;
  const splice = splicerFor(ctx.model.api, last.payload);
  const branch = session.branch();
  const leafAt = branch.findLastIndex((entry) => entry.id === last.leafId);
  const since = branch.slice(leafAt + 1).filter(entersContext);
  const reply = replyOf(since[0]);
  const rewritesHistory = since.some((entry) => entry.type !== "message" && entry.type !== "custom_message");
  if (!tokens || !splice || leafAt < 0 || rewritesHistory || !reply) return undefined;

  const isNew = new Set(branch.slice(leafAt + 1));
  const { entries } = ctx.sessionManager.buildSessionProjection();
  const messagesOf = (wantNew: boolean): Message[] =>
    convertToLlm(
      entries.filter(({ sourceEntry }) => isNew.has(sourceEntry) === wantNew).flatMap((entry) => entry.messages),
    );
  const history = messagesOf(false);
  const withheld = findWithheld(history, last.payload, pi.getSettings().images?.blockImages === true);
  const tail = messagesOf(true).filter(isRendered).map(withheld.from);

  return {
    tokens,
    mayShow: withheld.mayShow,
    history,
    messagesWith: (instruction) => [
      ...history,
      { role: "user", content: SEAM, timestamp: 0 },
      ...alternate([...tail, userMessage(instruction)], reply),
    ],
    splice,
  };
}

/** A reply with nothing in it but thought is left out by some APIs, and would then break the taking of turns. */
function isRendered(message: Message): boolean {
  if (message.role !== "assistant") return message.role !== "system";
  return (
    !isDroppedByPi(message) &&
    message.content.some((block) => block.type === "toolCall" || (block.type === "text" && block.text.trim()))
  );
}
