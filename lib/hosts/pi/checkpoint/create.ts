import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import { pinChanges } from "../../../agents/pi/checkpoints.ts";
import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { buildHandoff } from "../../../core/pipeline/build-handoff.ts";
import type { SessionRecord } from "../../../core/record/record.ts";
import { openDisk } from "../../../system/disk.ts";
import { modelName } from "../model/models.ts";
import type { StoryResult } from "../model/story-writer.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { load } from "../startup/load.ts";
import { writerFor } from "./reusable.ts";

/** The part of a checkpoint that does not tie it to the open session. */
export type CheckpointContent = Pick<Checkpoint, "text" | "repository" | "files" | "route" | "goal" | "withdrawn">;

interface Outcome {
  writing: StoryResult;
  warnings: string[];
}

export async function createCheckpoint(
  session: Session,
  request: RunningRequest,
): Promise<Outcome & { checkpoint: Checkpoint }> {
  const branch = session.branch();
  const wanted = writerFor(session, request);
  const { written, writing, warnings } = await writeFrom(session, request, recordOf(session), session.ctx.cwd);
  const writer = writing.writer && modelName(writing.writer);
  const checkpoint: Checkpoint = {
    version: 1,
    ...written,
    trigger: request.trigger,
    createdAt: Date.now(),
    basis: lastContextEntryId(branch),
    pins: pinChanges(branch),
    edited: false,
    brief: request.brief,
    writer,
    insteadOf: writer && writer !== wanted ? wanted : undefined,
    failed: writing.draft.kind === "failed" || undefined,
    verb: request.verb,
  };
  return { checkpoint, writing, warnings };
}

/** Makes the handoff of any session, with one of Pi's models. `directory` is where its work lies. */
export async function writeFrom(
  session: Session,
  request: RunningRequest,
  record: SessionRecord,
  directory: string,
): Promise<Outcome & { written: CheckpointContent }> {
  let writing: StoryResult = { draft: { kind: "skipped" }, spent: [] };
  const { text, repository, handoff, draft, withdrawn, warnings } = await buildHandoff({
    record,
    disk: openDisk(record.source, directory),
    goal: request.text,
    brief: request.brief === true,
    async writeStory(storyInput) {
      if (request.noModel) return writing.draft;
      const { writeWithModel } = await load(() => import("../model/story-writer.ts"));
      writing = await writeWithModel(session, request, storyInput);
      return writing.draft;
    },
  });
  const written: CheckpointContent = {
    text,
    repository,
    files: handoff.files.reduce((sum, file) => sum + (file.count ?? 1), 0),
    route: draft.kind === "written" ? draft.route : "facts",
    goal: handoff.goal,
    withdrawn,
  };
  return { written, writing: { ...writing, draft }, warnings: [...(writing.warnings ?? []), ...warnings] };
}
