import type { Draft } from "./draft.ts";
import type { ModelReply } from "./reply.ts";
import { readReply } from "./reply.ts";
import type { CachedConversation, Limits, ModelRequest, StoryInput } from "./requests.ts";
import { alignedRequest, digestRequest, fitsFullStory } from "./requests.ts";

const ATTEMPTS = 2;
const MAX_SHRINKS = 2;
const PAUSE_AFTER_TIMEOUT_MS = 5000;

/** `exhausted` is a limit that a short wait cannot lift; `busy` covers a brief limit and a provider that is down. */
export type Fault = "overflow" | "login" | "exhausted" | "busy" | "refused";

export type Answer =
  | { kind: "reply"; reply: ModelReply }
  | { kind: "error"; cause: string; of: Fault }
  | { kind: "timeout"; cause: string }
  /** The aligned request did not fit onto the real one, and nothing was sent. */
  | { kind: "unsent" };

export interface StoryWriter {
  limits: Limits;
  /** Present when the provider's cache is probably warm. */
  cached?: CachedConversation;
  /** For a checkpoint that nobody asked for, since it spends money. */
  retryOnlyTimeouts: boolean;
  ask(request: ModelRequest): Promise<Answer>;
  pause(ms: number): Promise<void>;
  /** The last request has really stopped, and the session is idle and unchanged. */
  mayRetry(): boolean;
}

interface Tally {
  attempts: number;
  shrinks: number;
  /** The most bytes that a digest may have, after one has overflowed. */
  ceiling?: number;
}

export async function draftStory(wanted: StoryInput, writer: StoryWriter): Promise<Draft> {
  const { limits, cached } = writer;
  let storyInput = fitsFullStory(limits) ? wanted : { ...wanted, brief: true };
  let request = (cached && alignedRequest(storyInput, cached, limits)) ?? digestRequest(storyInput, limits);
  let tally: Tally | undefined = { attempts: 1, shrinks: 0 };

  for (;;) {
    const answer = await writer.ask(request);
    const reply = readAnswer(answer);
    if (!("fault" in reply)) return { kind: "written", route: request.route, reply, seenShare: request.seenShare };
    tally = nextAttempt(tally, request, answer, writer.retryOnlyTimeouts);
    if (!tally || (answer.kind === "timeout" && !(await writer.pause(PAUSE_AFTER_TIMEOUT_MS).then(writer.mayRetry))))
      return { kind: "failed", cause: reply.fault };
    if (wouldBeCutOffAgain(request, answer)) storyInput = { ...storyInput, brief: true };
    request = digestRequest(storyInput, limits, tally.ceiling);
  }
}

function wouldBeCutOffAgain(request: ModelRequest, answer: Answer): boolean {
  return request.route === "digest" && answer.kind === "reply" && answer.reply.end === "cutOff";
}

/** Undefined when no further request should be made. */
function nextAttempt(tally: Tally, request: ModelRequest, answer: Answer, onlyTimeouts: boolean): Tally | undefined {
  if (answer.kind === "unsent") return tally;
  if (onlyTimeouts && answer.kind !== "timeout") return undefined;
  if (answer.kind === "error" && request.route === "digest" && answer.of === "overflow") {
    const ceiling = Buffer.byteLength(JSON.stringify(request)) / 2;
    return tally.shrinks < MAX_SHRINKS ? { ...tally, shrinks: tally.shrinks + 1, ceiling } : undefined;
  }
  // The writer's own retries are spent, so only a different request can do better than an error.
  const isHopeless =
    answer.kind === "error" && (request.route === "digest" || answer.of === "login" || answer.of === "exhausted");
  return !isHopeless && tally.attempts < ATTEMPTS ? { ...tally, attempts: tally.attempts + 1 } : undefined;
}

function readAnswer(answer: Answer): ReturnType<typeof readReply> {
  if (answer.kind === "reply") return readReply(answer.reply);
  return { fault: answer.kind === "unsent" ? "the request was not sent" : answer.cause };
}
