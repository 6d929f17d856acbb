import { randomUUID } from "node:crypto";
import type { Api, Context, Model, ModelsSimpleStreamOptions, ProviderHeaders } from "@earendil-works/pi-ai";
import { type ModelRequest, RESERVED_TOKENS } from "../../../core/story/requests.ts";
import type { Session } from "../session/session.ts";
import type { Alignment } from "./aligned.ts";
import { userMessage } from "./alternate.ts";

/** Under this output limit, thinking would take the story's room. */
const ROOM_TO_THINK = 8192;
/** Pi works these out anew for each request, and an old value may have expired. */
const RENEWED_HEADER = /authorization|api-key|session/i;

/** A request as Pi's model API takes it. */
export interface Prepared {
  model: Model<Api>;
  context: Context;
  options: ModelsSimpleStreamOptions;
}

export function prepareDigest(
  { pi }: Session,
  model: Model<Api>,
  { system, conversation, instruction, maxTokens }: Extract<ModelRequest, { route: "digest" }>,
): Prepared {
  const level = maxTokens < ROOM_TO_THINK ? "off" : pi.getThinkingLevel();
  // Nothing will read this prompt again, so no cache write is paid for; and retelling needs little thought.
  const reasoning = level === "off" ? undefined : level === "minimal" ? level : "low";
  return {
    // The digest has a margin of its own. With Pi's on top, a small window would leave nothing for the reply.
    model: { ...model, contextWindow: model.contextWindow && model.contextWindow + RESERVED_TOKENS },
    // Many chat templates refuse two user messages in a row, and some a second block of text.
    context: { systemPrompt: system, messages: [userMessage(`${conversation}\n\n${instruction}`)] },
    options: { sessionId: randomUUID(), cacheRetention: "none", maxTokens, reasoning },
  };
}

export function prepareAligned(
  { pi, ctx, requests }: Session,
  model: Model<Api>,
  { alignment, instruction, onUnsent }: { alignment?: Alignment; instruction: string; onUnsent(): void },
): Prepared {
  const level = requests.last?.thinkingLevel;
  return {
    model,
    context: { messages: alignment?.messagesWith(instruction) ?? [] },
    options: {
      sessionId: ctx.sessionManager.getSessionId(),
      reasoning: level === "off" ? undefined : level,
      thinkingBudgets: pi.getSettings().thinkingBudgets,
      onPayload: (rendered) => {
        const payload = alignment?.splice(rendered);
        if (payload) return payload;
        onUnsent();
        throw new Error("The request does not extend the last real one");
      },
    },
  };
}

/** Pi runs no header hooks for an extension's request, so we repeat what they did to the last real one. */
export function withHookedHeaders(fresh: ProviderHeaders, hooked: ProviderHeaders): ProviderHeaders {
  const renewed = Object.entries(fresh).filter(([name]) => RENEWED_HEADER.test(name) && hooked[name] !== null);
  return { ...fresh, ...hooked, ...Object.fromEntries(renewed) };
}
