import { setTimeout as sleep } from "node:timers/promises";
import type { Api, AssistantMessage, Model, Usage } from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import type { Answer } from "../../../core/story/attempts.ts";
import type { ModelRequest } from "../../../core/story/requests.ts";
import { contentText } from "../../../core/text/fields.ts";
import type { Session } from "../session/session.ts";
import type { Progress } from "../startup/command-request.ts";
import type { Alignment } from "./aligned.ts";
import { Deadline } from "./deadline.ts";
import { modelName } from "./find-model.ts";
import { type HttpResponse, type ProviderError, readProviderError } from "./provider-error.ts";
import { type Prepared, prepareAligned, prepareDigest, withHookedHeaders } from "./request-options.ts";
import type { Retries } from "./retries.ts";

const SLOW_START_MS = 10_000;

export interface Call {
  session: Session;
  model: Model<Api>;
  alignment?: Alignment;
  retries: Retries;
  signal: AbortSignal;
  progress?: Progress;
  /** Called for every response, the unusable ones too: they are billed all the same. */
  onUsage(usage: Usage): void;
}

type Outcome = { message: AssistantMessage; error?: ProviderError };

/** The providers of requests that have not ended. One that ignores its abort stays here, and blocks the next. */
const running = new Set<string>();

export function isRequestRunning({ provider }: Model<Api>): boolean {
  return running.has(provider);
}

/** One request through Pi's model API, with its retries, all within the deadline. */
export async function askModel(request: ModelRequest, call: Call): Promise<Answer> {
  const { session, model, alignment, retries, progress } = call;
  call.signal.throwIfAborted();
  let isUnsent = false;
  const prepared =
    request.route === "digest"
      ? prepareDigest(session, model, request)
      : prepareAligned(session, model, { ...request, alignment, onUnsent: () => (isUnsent = true) });
  const deadline = new Deadline(session.settings().timeoutSeconds);
  const signal = AbortSignal.any([call.signal, deadline.signal]);
  const stopped = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));

  try {
    for (;;) {
      const outcome = await Promise.race([send(prepared, { ...call, signal }, deadline), stopped]);
      call.signal.throwIfAborted();
      if (isUnsent) return { kind: "unsent" };
      if (!outcome || signal.aborted) return { kind: "timeout", cause: `${modelName(model)} ${deadline.cause}` };
      const delay = outcome.error && retries.next(outcome.error);
      if (delay === undefined) return answerOf(outcome, model);
      progress?.stage(`${model.id} is busy or down; trying again`);
      await sleep(delay, undefined, { signal }).catch(() => call.signal.throwIfAborted());
      // When the time ran out between two tries, the cause is the provider's error.
      if (signal.aborted) return answerOf(outcome, model);
    }
  } finally {
    deadline.clear();
  }
}

async function send({ model, context, options }: Prepared, call: Call, deadline: Deadline): Promise<Outcome> {
  const { session, signal, progress } = call;
  const hooked = session.requests.headers.get(model.provider);
  let response: HttpResponse | undefined;
  const slowStart = setTimeout(() => tellOfSlowStart(call), SLOW_START_MS).unref();
  running.add(model.provider);
  try {
    const stream = session.ctx.modelRegistry.streamSimple(model, context, {
      ...options,
      transport: SettingsManager.inMemory(session.pi.getSettings()).getTransport(),
      transformHeaders: hooked && ((fresh) => withHookedHeaders(fresh, hooked)),
      onResponse: (received) => {
        response = received;
      },
      // Retries and the deadline are ours, so the API's own must not come first.
      maxRetries: 0,
      timeoutMs: Math.ceil(deadline.seconds + 1) * 1000,
      disableContinuation: true,
      signal,
    });
    let characters = 0;
    for await (const event of stream) {
      deadline.heard();
      clearTimeout(slowStart);
      if (event.type === "text_start") progress?.stage(`${model.id} is writing`);
      if (event.type !== "text_delta") continue;
      characters += event.delta.length;
      progress?.received(characters);
    }
    const message = await stream.result();
    call.onUsage(message.usage);
    if (message.stopReason !== "error" && message.stopReason !== "aborted") return { message };
    const { contextWindow } = call.model;
    return { message, error: readProviderError(message, { contextWindow, response, mayLackHeaders: !hooked }) };
  } finally {
    clearTimeout(slowStart);
    running.delete(model.provider);
  }
}

function tellOfSlowStart({ session, model, progress }: Call): void {
  if (session.closed.aborted) return;
  if (session.ctx.hasUI) progress?.stage(`no answer from ${model.id} yet`);
  else session.say(`No answer from ${modelName(model)} yet; still waiting. To ask another model, add --model.`);
}

function answerOf({ message: { content, stopReason }, error }: Outcome, model: Model<Api>): Answer {
  if (error) return { kind: "error", of: error.of, cause: `${modelName(model)} ${error.cause}` };
  const usualEnd = content.some((block) => block.type === "toolCall") ? "toolCall" : "done";
  return { kind: "reply", reply: { text: contentText(content), end: stopReason === "length" ? "cutOff" : usualEnd } };
}
