// Asks a writer for the story, and decides after each failure whether and how to ask again.
import { type ModelReply, type Reply, readReply } from "./reply.ts";
import type { CachedConversation, Limits, ModelRequest, StoryInput } from "./requests.ts";
import { alignedRequest, fitsFullStory, requestWithExcerpts } from "./requests.ts";

const ATTEMPTS = 2;
const MAX_SHRINKS = 2;
const PAUSE_AFTER_TIMEOUT_MS = 5000;

/** The story, or why there is none. `seenShare` is the part of the session that the excerpts held. */
export type Draft =
  | { kind: "written"; route: ModelRequest["route"]; reply: Reply; seenShare?: number }
  | { kind: "skipped" }
  | { kind: "failed"; cause: string };

/**
 * `busy` is a rate limit that a short wait lifts, and `exhausted` one that it does not.
 * `template` is a server error from a chat template that refuses the conversation.
 */
export type Fault = "overflow" | "login" | "exhausted" | "busy" | "down" | "template" | "refused";

/** The errors after which excerpts may succeed where the whole conversation failed. */
const CHANGES_ROUTE: Fault[] = ["overflow", "down", "template"];

export type Answer =
  | { kind: "reply"; reply: ModelReply }
  | { kind: "error"; cause: string; of: Fault }
  /** `wasSilent`: no part of a reply had arrived. */
  | { kind: "timeout"; cause: string; wasSilent?: boolean }
  /** The reply reached the length at which we stop it. */
  | { kind: "tooLong"; cause: string }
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

interface AttemptCount {
  attempts: number;
  shrinks: number;
  /** The most bytes that the excerpts may have, after a request has overflowed. */
  ceiling?: number;
}

export async function draftStory(wanted: StoryInput, writer: StoryWriter): Promise<Draft> {
  const { limits, cached } = writer;
  let storyInput = fitsFullStory(limits) ? wanted : { ...wanted, brief: true };
  let request = (cached && alignedRequest(storyInput, cached, limits)) ?? requestWithExcerpts(storyInput, limits);
  let count: AttemptCount | undefined = { attempts: 1, shrinks: 0 };

  for (;;) {
    const answer = await writer.ask(request);
    const reply = readAnswer(answer);
    if (!("fault" in reply)) return { kind: "written", route: request.route, reply, seenShare: request.seenShare };
    count = nextAttempt(count, request, answer, writer.retryOnlyTimeouts);
    if (!count || (answer.kind === "timeout" && !(await writer.pause(PAUSE_AFTER_TIMEOUT_MS).then(writer.mayRetry))))
      return { kind: "failed", cause: reply.fault };
    if (wouldBeCutOffAgain(request, answer)) storyInput = { ...storyInput, brief: true };
    request = requestWithExcerpts(storyInput, limits, count.ceiling);
  }
}

function wouldBeCutOffAgain(request: ModelRequest, answer: Answer): boolean {
  const isCutOff = answer.kind === "tooLong" || (answer.kind === "reply" && answer.reply.end === "cutOff");
  return request.route === "digest" && isCutOff;
}

/** Undefined when no further request should be made. */
function nextAttempt(
  count: AttemptCount,
  request: ModelRequest,
  answer: Answer,
  onlyTimeouts: boolean,
): AttemptCount | undefined {
  if (answer.kind === "unsent") return count;
  if (onlyTimeouts && answer.kind !== "timeout") return undefined;
  if (answer.kind === "error" && request.route === "digest" && answer.of === "overflow") {
    const ceiling = Buffer.byteLength(JSON.stringify(request)) / 2;
    return count.shrinks < MAX_SHRINKS ? { ...count, shrinks: count.shrinks + 1, ceiling } : undefined;
  }
  return mayGoBetter(request, answer) && count.attempts < ATTEMPTS
    ? { ...count, attempts: count.attempts + 1 }
    : undefined;
}

function mayGoBetter(request: ModelRequest, answer: Answer): boolean {
  if (answer.kind === "timeout") return !answer.wasSilent;
  // The writer's own retries are spent, so only a different request can do better than an error.
  return answer.kind !== "error" || (request.route === "aligned" && CHANGES_ROUTE.includes(answer.of));
}

function readAnswer(answer: Answer): ReturnType<typeof readReply> {
  if (answer.kind === "reply") return readReply(answer.reply);
  return { fault: answer.kind === "unsent" ? "the request was not sent" : answer.cause };
}
