import type { Draft } from "../core/story/attempts.ts";
import { type Answer, draftStory } from "../core/story/attempts.ts";
import { requestText, type StoryInput } from "../core/story/requests.ts";
import { messageOf } from "../core/text/errors.ts";
import { DEFAULTS } from "./defaults.ts";
import type { HandoffOptions, Writer } from "./library-types.ts";
import { Deadline } from "./waiting.ts";

/** Has the caller's writer, if there is one, write the story. Whatever the writer does, this gives a draft. */
export async function writeStory(storyInput: StoryInput, options: HandoffOptions): Promise<Draft> {
  const { writer, signal, inputTokens = DEFAULTS.inputTokens, timeoutSeconds = DEFAULTS.timeoutSeconds } = options;
  if (!writer) return { kind: "skipped" };
  const unknown = Number.POSITIVE_INFINITY;
  return draftStory(storyInput, {
    limits: { contextWindow: unknown, maxTokens: unknown, digestTokens: inputTokens },
    retryOnlyTimeouts: false,
    ask: (request) => ask(writer, requestText(request), timeoutSeconds, signal),
    pause: async () => undefined,
    mayRetry: () => false,
  });
}

/** A timeout counts as an error, so that it is not tried again: somebody is waiting. */
async function ask(writer: Writer, request: string, seconds: number, outer?: AbortSignal): Promise<Answer> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(new Error("the writer was interrupted"));
  const deadline = new Deadline({ totalSeconds: seconds });
  deadline.signal.addEventListener("abort", () => stop.abort(new Error(`the writer ${deadline.cause}`)));
  outer?.addEventListener("abort", interrupt);
  if (outer?.aborted) interrupt();
  try {
    const text = await untilAborted(stop.signal, () => writer(request, { signal: stop.signal }));
    if (typeof text !== "string") throw new Error("the writer did not return a string");
    // Some local runners print the prompt first, and its template would pass for a story.
    return { kind: "reply", reply: { text: text.replace(request.trim(), ""), end: "done" } };
  } catch (error) {
    return { kind: "error", of: "refused", cause: messageOf(error) };
  } finally {
    deadline.clear();
    outer?.removeEventListener("abort", interrupt);
  }
}

/** Also ends the wait for work that ignores the signal. */
function untilAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    Promise.resolve(work()).then(resolve, reject);
  });
}
