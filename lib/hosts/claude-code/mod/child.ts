// Runs one job in a Node process, and answers its calls. Whatever goes wrong there ends as an error with the cause.
import { messageOf } from "../../../core/text/errors.ts";
import type { CallName, JobMessage, JobRequest, ModelCall, ModelResult } from "../protocol.ts";
import type { Claude } from "./api.ts";

/** A process that is alive says so every two seconds, unless it is parsing a very long log. */
const SILENCE_MS = 30_000;
const CAUSE_LENGTH = 200;

export interface Watcher {
  signal?: AbortSignal;
  /** For a job that the user did not ask for and has to wait for. The time of its calls does not count. */
  limitMs?: number;
  onMessage(message: JobMessage): void;
  answer(name: Exclude<CallName, "model">, input: never): Promise<unknown>;
}

export async function runChild(
  claude: Claude,
  request: JobRequest,
  watcher: Watcher,
): Promise<NonNullable<JobMessage["done"]>> {
  const { root } = claude.plugin;
  // Not in the project's folder, where a version manager or Windows would let the project choose the program.
  const { token } = await claude.process.open({ argv: ["node", `${root}/run.cjs`], cwd: root }).catch((error) => {
    throw new Error(`Node could not be started (${messageOf(error)}). Put Node 20 or newer on your PATH`);
  });
  const stop = new AbortController();
  const close = (): void => {
    stop.abort();
    claude.process.close({ token }).catch(() => undefined);
  };
  const send = (value: unknown): Promise<void> =>
    // A process that has died is reported when its exit is read.
    claude.process.send({ token, text: `${JSON.stringify(value ?? null)}\n` }).catch(() => undefined);
  const { signal, limitMs = SILENCE_MS } = watcher;
  const wait = (): { cancel(): void } => claude.clock.after(limitMs, close);
  const answer = ({ name, input }: NonNullable<JobMessage["call"]>): Promise<unknown> =>
    name === "model" ? askModel(claude, input as ModelCall, stop.signal) : watcher.answer(name, input as never);
  let timer = wait();
  signal?.addEventListener("abort", close);
  try {
    if (signal?.aborted) throw new Error("cancelled");
    await send(request);
    for await (const message of messagesOf(claude, token)) {
      const { call, done } = message;
      if (done) return done;
      watcher.onMessage(message);
      if (!call && watcher.limitMs) continue;
      timer.cancel();
      if (call) await send(await answer(call));
      timer = wait();
    }
    throw new Error("its Node process ended");
  } catch (error) {
    throw stop.signal.aborted ? new Error(`its Node process did not answer for ${limitMs / 1000} seconds`) : error;
  } finally {
    timer.cancel();
    signal?.removeEventListener("abort", close);
    close();
  }
}

/** Throws when the job fails, or the process exits. */
async function* messagesOf(claude: Claude, token: unknown): AsyncGenerator<JobMessage> {
  let [rest, errors] = ["", ""];
  for (;;) {
    const piece = await claude.process.read({ token });
    if ("exit" in piece) throw new Error(crashCause(errors, piece.exit.signal ?? `status ${piece.exit.code}`));
    if (piece.stream === "stderr") errors += piece.text;
    else {
      const lines = (rest + piece.text).split("\n");
      rest = lines.pop() ?? "";
      // A version manager may print a line of its own.
      yield* lines.filter((line) => line.startsWith("{")).map(readMessage);
    }
  }
}

function readMessage(line: string): JobMessage {
  const message: JobMessage = JSON.parse(line);
  if (message.failure !== undefined) throw new Error(message.failure);
  return message;
}

function crashCause(errors: string, exit: string): string {
  const cause = (/^\w*Error\b.*|^FATAL ERROR.*/m.exec(errors) ?? /\S.*/.exec(errors))?.[0].slice(0, CAUSE_LENGTH);
  const version = /^Node\.js v(1?\d)\./m.exec(errors)?.[1];
  if (version) return `it needs Node 20 or newer, and your PATH has Node ${version}`;
  return `its Node process ended with ${exit}${cause ? `: ${cause}` : ""}`;
}

async function askModel(claude: Claude, call: ModelCall, outer: AbortSignal): Promise<ModelResult> {
  const { prompt, alone, timeoutMs } = call;
  const stop = new AbortController();
  const { signal } = stop;
  const timer = claude.clock.after(timeoutMs, () => stop.abort());
  outer.addEventListener("abort", () => stop.abort());
  try {
    // `from` sends what `$.model.fork` does, but a fork would retry a rate limit for minutes.
    const reply = claude.model.stream({ ...(alone ?? { from: {} }), prompt }, { signal });
    for await (const _piece of reply);
    return await reply.result;
  } catch (error) {
    return { isAnswered: false, ...(alone ? { reason: "refused", error: messageOf(error) } : { reason: "unsent" }) };
  } finally {
    timer.cancel();
  }
}
