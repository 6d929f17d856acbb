// Sends one of our two requests through Pi's model API, with its retries and its limits of time and length.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  Api,
  AssistantMessage,
  AssistantMessageEvent,
  Context,
  Model,
  ModelsSimpleStreamOptions,
  ProviderHeaders,
  RetryPolicy,
  Usage,
} from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { DEFAULTS } from "../../../app/defaults.ts";
import type { Progress } from "../../../app/host.ts";
import { Deadline, LONGEST_TIMER_MS, waitInHeaders } from "../../../app/waiting.ts";
import type { Answer } from "../../../core/story/attempts.ts";
import { type ModelRequest, REPLY_TOKENS, RESERVED_TOKENS } from "../../../core/story/requests.ts";
import { contentText } from "../../../core/text/fields.ts";
import { plural } from "../../../core/text/text.ts";
import { CONVERSATION_PATHS } from "../startup/last-request.ts";
import type { CachedPrefix } from "./cached-request.ts";
import { type ModelSession, modelName } from "./models.ts";
import { noteAnswer, pendingWait } from "./outages.ts";
import { type HttpResponse, type ProviderError, readProviderError } from "./provider-error.ts";
import { userMessage } from "./take-turns.ts";

const SLOW_START_MS = 10_000;
/** For a server that ignores the output limit. English has about four characters to a token. */
const MOST_CHARACTERS_PER_TOKEN = 5;
/** Pi works these out anew for each request, and an old value may have expired. */
const RENEWED_HEADER = /authorization|api-key|session/i;

export interface Call {
  session: ModelSession;
  model: Model<Api>;
  prefix?: CachedPrefix;
  retries: Retries;
  signal: AbortSignal;
  progress?: Progress;
  /** Called for every response, the unusable ones too: they are billed all the same. */
  onUsage(usage: Usage): void;
}

/** A request as Pi's model API takes it. */
interface PiRequest {
  model: Model<Api>;
  context: Context;
  options: ModelsSimpleStreamOptions;
  /** In tokens, thinking included. */
  outputLimit: number;
  /** Set once the request turned out not to fit onto the real one. */
  isUnsent?: boolean;
}

type Outcome = { answer: Answer; error?: ProviderError };

/** The retries that one model gets for one story: Pi's own settings, cut short so that a fault is told soon. */
export class Retries {
  private made = 0;
  private readonly policy: RetryPolicy;
  private patienceMs: number;

  constructor(policy: RetryPolicy, patienceMs: number) {
    this.policy = policy;
    this.patienceMs = patienceMs;
  }

  /** How long to wait before the next try, or undefined when there is none. */
  next({ of, waitMs }: ProviderError): number | undefined {
    const { enabled, maxRetries, baseDelayMs } = this.policy;
    const delay = Math.max(waitMs, baseDelayMs * 2 ** this.made);
    if ((of !== "busy" && of !== "down") || !enabled || this.made >= maxRetries) return undefined;
    if (!this.mayWait(delay)) return undefined;
    this.made++;
    return delay;
  }

  /** Takes `ms` from the time that may be spent on waiting, if that much is left. */
  mayWait(ms: number): boolean {
    if (ms > this.patienceMs) return false;
    this.patienceMs -= ms;
    return true;
  }
}

/** The providers of requests that have not ended. One that ignores its abort stays here, and blocks the next. */
const running = new Set<string>();

export function isRequestRunning({ provider }: Model<Api>): boolean {
  return running.has(provider);
}

export async function askModel(request: ModelRequest, call: Call): Promise<Answer> {
  const { session, model, retries, signal, progress } = call;
  signal.throwIfAborted();
  const pending = pendingWait(session, model);
  if (pending && !retries.mayWait(pending.waitMs)) return errorAnswer(pending, model);
  const piRequest = request.route === "digest" ? excerptsRequest(request, call) : cachedRequest(request, call);

  for (let delay = pending?.waitMs; ; ) {
    if (delay !== undefined) {
      progress?.stage(`${model.id} is busy or down; trying again in ${plural(Math.ceil(delay / 1000), "second")}`);
      // A timer can fire a millisecond early.
      await sleep(delay + 2, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
    const { answer, error } = await sendInTime(piRequest, call);
    if (answer.kind !== "unsent") noteAnswer(session, model, answer, error);
    delay = error && retries.next(error);
    if (delay === undefined) return answer;
  }
}

function excerptsRequest(request: Extract<ModelRequest, { route: "digest" }>, { session, model }: Call): PiRequest {
  // Under a low output limit, thinking would take the story's room.
  const level = request.maxTokens < REPLY_TOKENS ? "off" : session.pi.getThinkingLevel();
  const reasoning = level === "off" ? undefined : level === "minimal" ? level : "low";
  const maxTokens = reasoning ? request.maxTokens : Math.min(request.maxTokens, REPLY_TOKENS);
  return {
    // The excerpts have a margin of their own. With Pi's on top, a small window would leave nothing for the reply.
    model: { ...model, contextWindow: model.contextWindow && model.contextWindow + RESERVED_TOKENS },
    // Many chat templates refuse two user messages in a row, and some a second block of text.
    context: {
      systemPrompt: request.system,
      messages: [userMessage(`${request.conversation}\n\n${request.instruction}`)],
    },
    // Nothing will read this prompt again, so no cache write is paid for.
    options: { sessionId: randomUUID(), cacheRetention: "none", maxTokens, reasoning },
    outputLimit: maxTokens,
  };
}

function cachedRequest({ instruction }: ModelRequest, { session, model, prefix }: Call): PiRequest {
  const level = session.requests.last?.thinkingLevel;
  const reasoning = level === "off" ? undefined : level;
  const request: PiRequest = {
    model,
    context: { messages: prefix?.messagesWith(instruction) ?? [] },
    outputLimit: REPLY_TOKENS + Math.max(prefix?.thinkingBudget ?? 0, reasoning ? REPLY_TOKENS : 0),
    options: {
      sessionId: session.ctx.sessionManager.getSessionId(),
      reasoning,
      thinkingBudgets: session.pi.getSettings().thinkingBudgets,
      onPayload: (rendered) => {
        const payload = prefix?.splice(rendered, request.outputLimit);
        if (payload) return payload;
        request.isUnsent = true;
        throw new Error("The request does not extend the last real one");
      },
    },
  };
  return request;
}

/** Pi's own limit on silence applies where the user has set it, or has set a limit on the whole request. */
export function deadlineFor(settings: Parameters<typeof SettingsManager.inMemory>[0], totalSeconds?: number): Deadline {
  const manager = SettingsManager.inMemory(settings);
  const idleMs = manager.getHttpIdleTimeoutMs() || Number.POSITIVE_INFINITY;
  const isSet = settings?.httpIdleTimeoutMs !== undefined || totalSeconds !== undefined;
  const usualMs = Math.max(DEFAULTS.timeoutSeconds * 1000, manager.getProviderRetrySettings().timeoutMs ?? 0);
  return new Deadline({ totalSeconds, silentSeconds: (isSet ? idleMs : Math.min(idleMs, usualMs)) / 1000 });
}

async function sendInTime(request: PiRequest, call: Call): Promise<Outcome> {
  const { session, model } = call;
  const deadline = deadlineFor(session.pi.getSettings(), session.settings().timeoutSeconds);
  const signal = AbortSignal.any([call.signal, deadline.signal]);
  const stopped = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  try {
    const outcome = await Promise.race([send(request, { ...call, signal }, deadline), stopped]);
    call.signal.throwIfAborted();
    if (request.isUnsent) return { answer: { kind: "unsent" } };
    // Pi's HTTP client has the same limit on silence, and reports it as a lost connection.
    if (outcome && !signal.aborted && !(outcome.error?.of === "down" && deadline.isSilenceNearlyOver())) return outcome;
    const setting = deadline.isTotalOver ? "handoff.timeoutSeconds" : "httpIdleTimeoutMs in Pi's settings";
    const cause = `${modelName(model)} ${deadline.cause} (to wait longer, raise ${setting})`;
    return { answer: { kind: "timeout", cause, wasSilent: !deadline.hasHeard } };
  } finally {
    deadline.clear();
  }
}

async function send(
  { model, context, options, outputLimit }: PiRequest,
  call: Call,
  deadline: Deadline,
): Promise<Outcome> {
  const { session } = call;
  const hooked = session.requests.headers.get(model.provider);
  let response: HttpResponse | undefined;
  const tooLong = new AbortController();
  const slowStart = setTimeout(() => tellOfSlowStart(call), SLOW_START_MS).unref();
  running.add(model.provider);
  try {
    const stream = session.ctx.modelRegistry.streamSimple(model, context, {
      ...options,
      transport: SettingsManager.inMemory(session.pi.getSettings()).getTransport(),
      transformHeaders: hooked && ((fresh) => withHookedHeaders(fresh, hooked)),
      ...watchResponse(model, (received) => {
        response = received;
      }),
      // Retries and the deadline are ours, so the API's own must not come first.
      maxRetries: 0,
      timeoutMs: LONGEST_TIMER_MS,
      disableContinuation: true,
      signal: AbortSignal.any([call.signal, tooLong.signal]),
    });
    const length = { text: 0, all: 0 };
    for await (const event of stream) {
      if (event.type === "start" || event.type === "error") continue;
      deadline.heard();
      clearTimeout(slowStart);
      count(event, length, call);
      if (length.all > outputLimit * MOST_CHARACTERS_PER_TOKEN) tooLong.abort();
    }
    const message = await stream.result();
    call.onUsage(message.usage);
    if (tooLong.signal.aborted || (message.stopReason === "length" && message.usage.output >= outputLimit))
      return {
        answer: {
          kind: "tooLong",
          cause: `the reply was cut off at its limit of ${outputLimit.toLocaleString("en")} tokens`,
        },
      };
    if (message.stopReason !== "error" && message.stopReason !== "aborted") return { answer: replyAnswer(message) };
    const { contextWindow } = call.model;
    const error = readProviderError(message, { contextWindow, response, mayLackHeaders: !hooked });
    return { answer: errorAnswer(error, model), error };
  } finally {
    clearTimeout(slowStart);
    running.delete(model.provider);
  }
}

/** Pi reports an error without its headers for Google, and 1.6.0 for most APIs, so they are read from `fetch` too. */
function watchResponse({ api }: Model<Api>, onResponse: (response: HttpResponse) => void): ModelsSimpleStreamOptions {
  // An extension's API may refuse another `fetch`, as Bedrock does.
  if (!CONVERSATION_PATHS[api]) return { onResponse };
  if (api === "bedrock-converse-stream")
    return {
      onResponse(response) {
        onResponse(response);
        // Its SDK would retry by itself, sooner than it is asked to.
        if (response.status >= 400 && waitInHeaders(response.headers)) throw new Error("it asked for a wait");
      },
    };
  return {
    async fetch(...args) {
      const response = await fetch(...args);
      onResponse({ status: response.status, headers: Object.fromEntries(response.headers) });
      return response;
    },
  };
}

/** Adds the characters of an event to `length`, and shows the progress. */
function count(event: AssistantMessageEvent, length: { text: number; all: number }, { model, progress }: Call): void {
  if (event.type === "text_start") progress?.stage(`${model.id} is writing`);
  if ("delta" in event) length.all += event.delta.length;
  if (event.type !== "text_delta") return;
  length.text += event.delta.length;
  progress?.received(length.text);
}

/** Pi runs no header hooks for an extension's request, so we repeat what they did to the last real one. */
function withHookedHeaders(fresh: ProviderHeaders, hooked: ProviderHeaders): ProviderHeaders {
  const renewed = Object.entries(fresh).filter(([name]) => RENEWED_HEADER.test(name) && hooked[name] !== null);
  return { ...fresh, ...hooked, ...Object.fromEntries(renewed) };
}

function tellOfSlowStart({ session, model, progress }: Call): void {
  if (session.closed.aborted) return;
  if (session.ctx.hasUI) progress?.stage(`no answer from ${model.id} yet`);
  else session.say(`No answer from ${modelName(model)} yet; still waiting. To ask another model, add --model.`);
}

function replyAnswer({ content, stopReason }: AssistantMessage): Answer {
  const usualEnd = content.some((block) => block.type === "toolCall") ? "toolCall" : "done";
  return { kind: "reply", reply: { text: contentText(content), end: stopReason === "length" ? "cutOff" : usualEnd } };
}

function errorAnswer({ of, cause, blockedMs }: ProviderError, model: Model<Api>): Answer {
  const seconds = Math.ceil(blockedMs / 1000);
  const wait = seconds > 120 ? plural(Math.ceil(seconds / 60), "minute") : plural(seconds, "second");
  return {
    kind: "error",
    of,
    cause: `${modelName(model)} ${cause}${seconds > 0 ? `. It can be asked again in ${wait}` : ""}`,
  };
}
