import { type AssistantMessage, isContextOverflow } from "@earendil-works/pi-ai";
import { clipEnd, oneLine } from "../format/text.ts";
import type { Observed } from "../observe/observe.ts";
import type { Alignment } from "./aligned.ts";
import { type Reply, readReply } from "./reply.ts";
import { alignedRequest, digestRequest, type Limits, type ModelRequest } from "./requests.ts";

const ATTEMPTS = 2;
const MAX_SHRINKS = 2;
const PAUSE_AFTER_TIMEOUT_MS = 5000;
const AUTH_ERROR = /\b40[13]\b|unauthori[sz]ed|authenticat|api[ _-]?key/i;

export type Answer =
  | { kind: "message"; message: AssistantMessage }
  | { kind: "timeout"; seconds: number }
  /** The aligned request did not fit onto the real one, and nothing was sent. */
  | { kind: "unsent" };

export interface Author {
  limits: Limits;
  /** Present when the provider's cache is probably warm. */
  alignment?: Alignment;
  /** A checkpoint that nobody asked for spends money, so it retries nothing but a timeout. */
  frugal: boolean;
  ask(request: ModelRequest): Promise<Answer>;
  pause(ms: number): Promise<void>;
  /** The last request has really stopped, and the session is idle and unchanged. */
  mayRetry(): boolean;
}

export type Draft = { route: ModelRequest["route"]; reply: Reply } | { route: "facts"; cause: string };

export async function draftStory(observed: Observed, goal: string, author: Author): Promise<Draft> {
  const { limits, alignment, frugal } = author;
  let request =
    (alignment && alignedRequest(observed, goal, alignment, limits)) ?? digestRequest(observed, goal, limits);
  let [attempts, shrinks] = [0, 0];
  let ceiling: number | undefined;

  for (;;) {
    const answer = await author.ask(request);
    let cause = "";
    let goOn = answer.kind === "unsent";
    if (answer.kind === "timeout") {
      cause = `the model timed out: no complete reply within ${answer.seconds} seconds (handoff.timeoutSeconds)`;
      goOn = ++attempts < ATTEMPTS && (await author.pause(PAUSE_AFTER_TIMEOUT_MS).then(author.mayRetry));
    } else if (answer.kind === "message") {
      const { message } = answer;
      const isError = message.stopReason === "error" || message.stopReason === "aborted";
      const reply = isError ? { fault: providerFault(message) } : readReply(message);
      if (!("fault" in reply)) return { route: request.route, reply };
      cause = reply.fault;
      if (isError && request.route === "digest" && isContextOverflow(message, limits.contextWindow)) {
        ceiling = Buffer.byteLength(JSON.stringify(request.context)) / 2;
        goOn = !frugal && ++shrinks <= MAX_SHRINKS;
      } else {
        // Pi's retries are spent, so only a different request can do better than an error.
        const isHopeless = isError && (request.route === "digest" || AUTH_ERROR.test(cause));
        goOn = !frugal && !isHopeless && ++attempts < ATTEMPTS;
      }
    }
    if (!goOn) return { route: "facts", cause };
    request = digestRequest(observed, goal, limits, ceiling);
  }
}

function providerFault({ errorMessage }: AssistantMessage): string {
  const reason = clipEnd(oneLine(errorMessage ?? "no reason given"), 600);
  return `the provider failed: ${reason}${AUTH_ERROR.test(reason) ? " (check the key, or use /login)" : ""}`;
}
