import { randomUUID } from "node:crypto";
import {
  type Api,
  type AssistantMessage,
  type Context,
  isContextOverflow,
  type Message,
  type Model,
  retryAssistantCall,
  type SimpleStreamOptions,
} from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { Answer } from "../../core/story/attempts.ts";
import type { ModelRequest } from "../../core/story/requests.ts";
import { clipEnd, oneLine } from "../../core/text/text.ts";
import { contentText } from "../../readers/fields.ts";
import type { LastRequest } from "../startup/last-request.ts";
import type { Alignment } from "./aligned.ts";

export interface Call {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  model: Model<Api>;
  alignment?: Alignment;
  lastRequest?: LastRequest;
  timeoutSeconds: number;
  retryTransient: boolean;
  signal: AbortSignal;
  onText(characters: number): void;
  onRetry(): void;
  /** Called for every response, the unusable ones too: they are billed all the same. */
  onResponse(message: AssistantMessage): void;
}

const AUTH_ERROR = /\b40[13]\b|unauthori[sz]ed|authenticat|api[ _-]?key/i;

/** Requests that have not ended. One that ignores its abort stays counted, and blocks the next. */
let running = 0;

export function isRequestRunning(): boolean {
  return running > 0;
}

/** One request through Pi's model API, with Pi's retry rules, all within the deadline. */
export async function askModel(request: ModelRequest, call: Call): Promise<Answer> {
  const { pi, ctx, model, timeoutSeconds } = call;
  call.signal.throwIfAborted();
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutSeconds * 1000);
  const signal = AbortSignal.any([call.signal, deadline.signal]);
  const stopped = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  const settings = SettingsManager.inMemory(pi.getSettings());
  const { maxRetries, maxRetryDelayMs } = settings.getProviderRetrySettings();
  let isUnsent = false;
  let retrying: AssistantMessage | undefined;

  const options: SimpleStreamOptions = {
    ...routeOptions(request, call, () => (isUnsent = true)),
    transport: settings.getTransport(),
    maxRetries: call.retryTransient ? maxRetries : 0,
    maxRetryDelayMs,
    disableContinuation: true,
    signal,
  };
  const produce = async (): Promise<AssistantMessage> => {
    running++;
    retrying = undefined;
    try {
      const stream = ctx.modelRegistry.streamSimple(model, contextOf(request, call), options);
      let received = 0;
      for await (const event of stream) {
        if (event.type !== "text_delta") continue;
        received += event.delta.length;
        call.onText(received);
      }
      const message = await stream.result();
      call.onResponse(message);
      if (message.stopReason === "error") retrying = message;
      return message;
    } finally {
      running--;
    }
  };

  const policy = call.retryTransient ? settings.getRetrySettings() : undefined;
  const answered = retryAssistantCall(produce, policy, signal, { onRetryScheduled: call.onRetry });
  const message = await Promise.race([answered, stopped]).finally(() => clearTimeout(timer));
  call.signal.throwIfAborted();
  if (isUnsent) return { kind: "unsent" };
  if (message && !signal.aborted) return answerOf(message, model);
  // When the time ran out between two tries, the cause is the provider's error.
  return retrying ? answerOf(retrying, model) : { kind: "timeout", seconds: timeoutSeconds };
}

function contextOf(request: ModelRequest, { alignment }: Call): Context {
  const user = (text: string): Message => ({ role: "user", content: [{ type: "text", text }], timestamp: Date.now() });
  if (request.route === "aligned") return { messages: [...(alignment?.messages ?? []), user(request.instruction)] };
  return { systemPrompt: request.system, messages: [user(request.conversation), user(request.instruction)] };
}

function answerOf(message: AssistantMessage, { contextWindow }: Model<Api>): Answer {
  const { content, stopReason, errorMessage } = message;
  if (stopReason !== "error" && stopReason !== "aborted") {
    const usualEnd = content.some((block) => block.type === "toolCall") ? "toolCall" : "done";
    return { kind: "reply", reply: { text: contentText(content), end: stopReason === "length" ? "cutOff" : usualEnd } };
  }
  const reason = clipEnd(oneLine(errorMessage ?? "no reason given"), 600);
  const isLogin = AUTH_ERROR.test(reason);
  const cause = `the provider failed: ${reason}${isLogin ? " (check the key, or use /login)" : ""}`;
  if (isContextOverflow(message, contextWindow)) return { kind: "error", cause, of: "overflow" };
  return { kind: "error", cause, of: isLogin ? "login" : "other" };
}

function routeOptions(
  request: ModelRequest,
  { pi, ctx, lastRequest, alignment }: Call,
  onUnsent: () => void,
): SimpleStreamOptions {
  if (request.route === "digest") {
    // Nothing will read this prompt again, so no cache write is paid for; and retelling needs little thought.
    const level = pi.getThinkingLevel();
    const reasoning = level === "off" ? undefined : level === "minimal" ? level : "low";
    return { sessionId: randomUUID(), cacheRetention: "none", maxTokens: request.maxTokens, reasoning };
  }
  const level = lastRequest?.thinkingLevel;
  return {
    sessionId: ctx.sessionManager.getSessionId(),
    reasoning: level === "off" ? undefined : level,
    thinkingBudgets: pi.getSettings().thinkingBudgets,
    onPayload: (rendered) => {
      const payload = alignment?.splice(rendered);
      if (payload) return payload;
      onUnsent();
      throw new Error("The request does not extend the last real one");
    },
  };
}
