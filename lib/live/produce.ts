import type { Usage } from "@earendil-works/pi-ai";
import { scrubRepository } from "../draft/assemble.ts";
import { Cancelled, Failure, messageOf } from "../failure.ts";
import { scrubByShape, scrubberFor } from "../format/redact.ts";
import { writeRepository } from "../format/write.ts";
import { type Made, makeHandoff } from "../handoff.ts";
import { load } from "../host/load.ts";
import { withPins } from "../observe/late-pins.ts";
import { checkpointsOn, freshCheckpoint, pinChanges } from "../session/checkpoints.ts";
import type { Checkpoint } from "../session/entries.ts";
import { textsOf } from "../session/steps.ts";
import { readTranscript } from "../session/transcript.ts";
import type { Progress } from "./progress.ts";
import { readRepository } from "./repository.ts";
import type { Session } from "./session.ts";
import { summarise } from "./summary.ts";

/** What a command, a trigger or the chain asks for. */
export interface Order {
  /** What followed the verb: for a handoff, its goal. */
  text: string;
  trigger: Checkpoint["trigger"];
  noModel?: boolean;
  review?: boolean;
  last?: boolean;
  redo?: boolean;
  /** These two write to the session by nature, so they do in print mode too. */
  verb?: "checkpoint" | "continue";
  signal?: AbortSignal;
  progress?: Progress;
}

export interface Produced {
  checkpoint: Checkpoint;
  summary: string;
  /** Already said. A command that leaves the session says them again, since the screen is cleared. */
  warnings: string[];
  reused: boolean;
}

export function lastHandoff(session: Session): Checkpoint {
  const last = checkpointsOn(session.branch()).at(-1);
  if (!last) throw new Failure("There is no handoff on this branch yet. Make one with /handoff:copy.");
  return last;
}

/** Gives the handoff that an order asks for, stored in the session. Orders are served one at a time. */
export async function produce(session: Session, order: Order): Promise<Produced> {
  const signal = AbortSignal.any([session.closed, ...(order.signal ? [order.signal] : [])]);
  if (order.review && !session.ctx.hasUI)
    throw new Failure("--review needs an editor, and print mode has none. Leave it out.");
  while (session.writing) {
    order.progress?.stage("waiting for the checkpoint that is being written");
    await Promise.race([session.writing, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    signal.throwIfAborted();
  }
  const work = serve(session, { ...order, signal });
  session.writing = work.catch(() => undefined);
  session.changed();
  try {
    return await work;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    session.writing = undefined;
    session.changed();
  }
}

async function serve(session: Session, order: Order & { signal: AbortSignal }): Promise<Produced> {
  const { ctx } = session;
  const fresh = freshCheckpoint(session.branch(), scrubByShape(order.text));
  const reusable = order.last ? lastHandoff(session) : order.redo || order.noModel ? undefined : fresh;
  const spent: Usage[] = [];
  const made: Made = reusable
    ? { checkpoint: await withCurrentRepository(session, reusable), warnings: [] }
    : await make(session, order, spent);
  order.signal.throwIfAborted();

  if (!reusable && !order.noModel) session.lastError = made.cause;
  if (made.cause && order.trigger !== "command") throw new Failure(made.cause);
  if (made.cause && fresh && order.verb === "checkpoint") {
    throw new Failure(`No new checkpoint was written: ${made.cause}. The earlier one is kept, and is still fresh.`);
  }
  if (made.cause) {
    const kept = fresh
      ? "The earlier checkpoint is still fresh, and is used unless you say --redo."
      : "The next run asks the model again.";
    made.warnings.unshift(
      `No story was written: ${made.cause}. This is the facts-only handoff, made without a model. ${kept}`,
    );
  }
  for (const warning of made.warnings) session.say(warning, "warning");

  const pinned = withPins(made.checkpoint, pinChanges(session.branch()));
  const checkpoint = order.review ? await review(session, pinned, order) : pinned;
  order.signal.throwIfAborted();
  const isStored = checkpointsOn(session.branch()).at(-1)?.text === checkpoint.text && reusable !== undefined;
  // In print mode the session file may be open elsewhere.
  if (!isStored && (ctx.hasUI || order.verb)) store(session, checkpoint);
  return {
    checkpoint,
    summary: summarise(ctx, checkpoint, reusable ? "reused" : spent),
    warnings: made.warnings,
    reused: reusable !== undefined,
  };
}

function make(session: Session, order: Order & { signal: AbortSignal }, spent: Usage[]): Promise<Made> {
  const { pi, ctx } = session;
  const { provider = "", id = "" } = ctx.model ?? {};
  const onUsage = (usage: Usage): void => {
    if (session.closed.aborted || usage.input + usage.output + usage.cacheRead + usage.cacheWrite === 0) return;
    spent.push(usage);
    if (ctx.hasUI || order.verb) pi.appendUsage({ kind: "handoff", provider, model: id, usage });
  };
  // With no model to wait for, git can answer while the session is being read.
  const early = order.noModel ? readRepository(session) : undefined;
  return makeHandoff({
    branch: session.branch(),
    paths: session.paths(),
    goal: order.text,
    trigger: order.trigger,
    repository: () => early ?? readRepository(session),
    async draft(observed, goal) {
      if (order.noModel) return { route: "facts", cause: "" };
      const { draftWithModel } = await load(() => import("./author.ts"));
      return draftWithModel(session, order, observed, goal, onUsage).catch((error) => {
        order.signal.throwIfAborted();
        return { route: "facts", cause: `the request could not be made: ${messageOf(error)}` };
      });
    },
  });
}

/** A Repository section that the user has edited stays as they left it. */
async function withCurrentRepository(session: Session, checkpoint: Checkpoint): Promise<Checkpoint> {
  const at = checkpoint.text.lastIndexOf(checkpoint.repository);
  if (at < 0) return checkpoint;
  const repository = writeRepository(scrubRepository(await readRepository(session), scrubByShape));
  return {
    ...checkpoint,
    repository,
    text: checkpoint.text.slice(0, at) + repository + checkpoint.text.slice(at + checkpoint.repository.length),
  };
}

async function review(session: Session, checkpoint: Checkpoint, { progress }: Order): Promise<Checkpoint> {
  const dialog = (): Promise<string | undefined> => session.ctx.ui.editor("Review the handoff", checkpoint.text);
  const edited = await (progress?.aside(dialog) ?? dialog());
  if (edited === undefined) throw new Cancelled();
  const text = scrubberFor(textsOf(readTranscript(session.branch())))(edited).trim();
  if (text) return { ...checkpoint, text, edited: checkpoint.edited || text !== checkpoint.text };
  store(session, checkpoint);
  throw new Failure("The edited handoff was empty, so nothing was delivered. The draft is kept: use --last to get it.");
}

/** A session file that cannot be written must not cost the user the handoff. */
function store(session: Session, checkpoint: Checkpoint): void {
  try {
    session.store("handoff-checkpoint", checkpoint);
  } catch (error) {
    session.say(
      `The handoff could not be written to the session file: ${messageOf(error)}. Copy it before you quit Pi.`,
      "warning",
    );
  }
}

/** For a delivery that failed. Print mode stores nothing, so there the text goes to standard output. */
export async function stillInSession(session: Session, checkpoint: Checkpoint, verb: string): Promise<string> {
  if (session.ctx.hasUI)
    return `It is kept in this session: /handoff show displays it, and /handoff ${verb} --last tries again.`;
  await session.print(checkpoint.text);
  return "It is on standard output instead.";
}
