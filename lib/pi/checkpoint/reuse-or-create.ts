import type { Api, Model } from "@earendil-works/pi-ai";
import { withPins } from "../../core/facts/rules/late-pins.ts";
import { refreshHandoff } from "../../core/pipeline/refresh.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { scrubByShape } from "../../core/text/redact.ts";
import { checkpointsOn, decodePins, freshCheckpoint, pinChanges } from "../../readers/pi/checkpoints.ts";
import type { Checkpoint } from "../../readers/pi/entries.ts";
import { openDisk } from "../../system/disk.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest, RunningRequest } from "../startup/command-request.ts";
import type { Created } from "./create.ts";
import { createCheckpoint } from "./create.ts";
import { review } from "./review.ts";
import { lastHandoff, storeCheckpoint } from "./store.ts";
import { summarise } from "./summary.ts";

export interface CheckpointResult {
  checkpoint: Checkpoint;
  summary: string;
  /** Already said. A command that leaves the session says them again, since the screen is cleared. */
  warnings: string[];
  reused: boolean;
  /** Set when the user chose another model to go on with. */
  successorModel?: Model<Api>;
}

export async function reuseOrCreate(session: Session, request: RunningRequest): Promise<CheckpointResult> {
  const { ctx } = session;
  const fresh = freshCheckpoint(session.branch(), scrubByShape(request.text), request.brief);
  const reusable = request.last
    ? lastHandoff(session)
    : request.redo || request.noModel || request.model
      ? undefined
      : fresh;
  const created = reusable ? undefined : await createCheckpoint(session, request);
  const drafted = created?.checkpoint ?? (await refreshed(session, reusable as Checkpoint));
  request.signal.throwIfAborted();

  const warnings = created ? warningsFor(session, request, created, fresh !== undefined) : [];
  for (const warning of warnings) session.say(warning, "warning");

  const pinned = withCurrentPins(session, drafted);
  const checkpoint = request.review ? await review(session, pinned, request) : pinned;
  request.signal.throwIfAborted();
  const isStored = !created && checkpointsOn(session.branch()).at(-1)?.text === checkpoint.text;
  if (!isStored && session.mayStore(request)) storeCheckpoint(session, checkpoint);
  return {
    checkpoint,
    summary: summarise(ctx, checkpoint, created?.writing.spent ?? "reused"),
    warnings,
    reused: !created,
    successorModel: created?.writing.successorModel,
  };
}

async function refreshed(session: Session, checkpoint: Checkpoint): Promise<Checkpoint> {
  const record = recordOf(session);
  return { ...checkpoint, ...(await refreshHandoff(checkpoint, record, openDisk(record.source, session.ctx.cwd))) };
}

function withCurrentPins(session: Session, checkpoint: Checkpoint): Checkpoint {
  const pins = pinChanges(session.branch());
  return { ...checkpoint, pins, text: withPins(checkpoint.text, decodePins(checkpoint.pins), decodePins(pins)) };
}

/** Throws where a handoff without its story is of no use. */
function warningsFor(session: Session, request: CommandRequest, created: Created, hasFresh: boolean): string[] {
  const { draft } = created.writing;
  if (draft.kind === "written") session.lastError = undefined;
  if (draft.kind !== "failed") return created.warnings;

  const { cause } = draft;
  session.lastError = cause;
  if (request.trigger !== "command") throw new UserFacingError(cause);
  if (hasFresh && request.verb === "checkpoint")
    throw new UserFacingError(`No new checkpoint was written: ${cause}. The earlier one is kept, and is still fresh.`);
  const kept = hasFresh
    ? "The earlier checkpoint is still fresh, and is used unless you say --redo."
    : "The next run asks the model again.";
  return [
    `No story was written: ${cause}. This is the facts-only handoff, made without a model. ${kept}`,
    ...created.warnings,
  ];
}
