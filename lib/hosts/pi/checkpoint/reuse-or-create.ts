import type { Api, Model } from "@earendil-works/pi-ai";
import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import { latePins, pinChanges } from "../../../agents/pi/checkpoints.ts";
import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { withPins } from "../../../core/ledger/late-pins.ts";
import { refreshHandoff } from "../../../core/pipeline/refresh.ts";
import { openDisk } from "../../../system/disk.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { createCheckpoint } from "./create.ts";
import { noStoryWarning } from "./no-story.ts";
import { describeCheckpoint, reusableFor } from "./reusable.ts";
import { review } from "./review.ts";
import { storeCheckpoint } from "./store.ts";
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
  const reusable = reusableFor(session, request);
  const result = reusable ? await reuse(session, request, reusable) : await create(session, request);
  request.signal.throwIfAborted();
  for (const warning of result.warnings) session.say(warning, "warning");

  const draft = withCurrentPins(session, result.checkpoint);
  // Before the editor opens, so that no way of leaving it loses what was paid for.
  if (session.mayStore(request)) storeCheckpoint(session, draft);
  if (!request.review) return { ...result, checkpoint: draft };

  const text = await review(session, request, { text: draft.text, steps: recordOf(session).steps, keptAs: "--last" });
  request.signal.throwIfAborted();
  const checkpoint = { ...draft, text, edited: draft.edited || text !== draft.text };
  storeCheckpoint(session, checkpoint);
  return { ...result, checkpoint };
}

async function create(session: Session, request: RunningRequest): Promise<CheckpointResult> {
  const { checkpoint, writing, warnings } = await createCheckpoint(session, request);
  const { draft, spent, writer, successorModel } = writing;
  request.signal.throwIfAborted();
  if (draft.kind !== "skipped") session.lastError = draft.kind === "failed" ? draft.cause : undefined;
  const noStory = draft.kind === "failed" ? [noStoryWarning(session, request, draft.cause)] : [];
  const summary = summarise(session.ctx, checkpoint, spent, writer);
  return { checkpoint, summary, warnings: [...noStory, ...warnings], reused: false, successorModel };
}

async function reuse(session: Session, { last }: RunningRequest, stored: Checkpoint): Promise<CheckpointResult> {
  const record = recordOf(session);
  const checkpoint = { ...stored, ...(await refreshHandoff(stored, record, openDisk(record.source, session.ctx.cwd))) };
  const isBehind = stored.basis !== lastContextEntryId(session.branch());
  const which = last ? `; ${describeCheckpoint(stored)}${isBehind ? ", and work went on after it" : ""}` : "";
  return { checkpoint, summary: summarise(session.ctx, checkpoint, "reused") + which, warnings: [], reused: true };
}

function withCurrentPins(session: Session, checkpoint: Checkpoint): Checkpoint {
  const branch = session.branch();
  return { ...checkpoint, pins: pinChanges(branch), text: withPins(checkpoint.text, latePins(branch, checkpoint)) };
}
