import { makeHandoff } from "../../core/pipeline/make-handoff.ts";
import { lastContextEntryId } from "../../readers/pi/branch.ts";
import { pinChanges } from "../../readers/pi/checkpoints.ts";
import type { Checkpoint } from "../../readers/pi/entries.ts";
import { openDisk } from "../../system/disk.ts";
import type { Writing } from "../model/story-writer.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { load } from "../startup/load.ts";
import { writerFor } from "./reusable.ts";

export interface Created {
  checkpoint: Checkpoint;
  writing: Writing;
  warnings: string[];
}

export async function createCheckpoint(session: Session, request: RunningRequest): Promise<Created> {
  const branch = session.branch();
  const writer = writerFor(session, request);
  let writing: Writing = { draft: { kind: "skipped" }, spent: [] };
  const record = recordOf(session);
  const { text, repository, handoff, draft, withdrawn, warnings } = await makeHandoff({
    record,
    disk: openDisk(record.source, session.ctx.cwd),
    goal: request.text,
    brief: request.brief === true,
    async writeStory(commission) {
      if (request.noModel) return writing.draft;
      const { writeWithModel } = await load(() => import("../model/story-writer.ts"));
      writing = await writeWithModel(session, request, commission);
      return writing.draft;
    },
  });
  const checkpoint: Checkpoint = {
    version: 1,
    text,
    repository,
    files: handoff.files.reduce((sum, file) => sum + (file.count ?? 1), 0),
    route: draft.kind === "written" ? draft.route : "facts",
    trigger: request.trigger,
    createdAt: Date.now(),
    basis: lastContextEntryId(branch),
    goal: handoff.goal,
    pins: pinChanges(branch),
    withdrawn,
    edited: false,
    brief: request.brief,
    writer: draft.kind === "written" ? writer : undefined,
    failed: draft.kind === "failed" || undefined,
    verb: request.verb,
  };
  return { checkpoint, writing: { ...writing, draft }, warnings };
}
