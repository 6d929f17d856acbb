import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { readLog } from "../../../../agents/read.ts";
import { type CheckpointContent, writeFrom } from "../../checkpoint/create.ts";
import { factsOnlyWarning } from "../../checkpoint/no-story.ts";
import type { CheckpointResult } from "../../checkpoint/reuse-or-create.ts";
import { review } from "../../checkpoint/review.ts";
import { summarise } from "../../checkpoint/summary.ts";
import type { Session } from "../../session/session.ts";
import type { RunningRequest } from "../../startup/command-request.ts";
import { keepNote, type NoteFile } from "../../switch/parked-notes.ts";

export interface HandoffOfLog
  extends CheckpointContent,
    Pick<CheckpointResult, "summary" | "warnings" | "successorModel"> {
  /** Where it is kept. As a checkpoint it would pass for the open session's own story. */
  note?: NoteFile;
}

export async function handoffOfLog(session: Session, path: string, request: RunningRequest): Promise<HandoffOfLog> {
  const { cwd } = session.ctx;
  const record = await readLog(path);
  const { directory } = record.source;
  // Looking up a network path would contact its host.
  const isOnThisMachine = !/^[\\/]{2}/.test(directory) && existsSync(directory);
  const { written, writing, warnings } = await writeFrom(session, request, record, isOnThisMachine ? directory : cwd);
  const { draft, spent, writer, successorModel } = writing;
  const remarks = [
    draft.kind === "failed" && factsOnlyWarning(draft.cause),
    !isOnThisMachine &&
      directory &&
      `That session ran in ${directory}, which is not on this machine. Its files are looked for in ${cwd}.`,
  ];
  const keep = (text: string): Promise<NoteFile | undefined> => keepNote(cwd, text, "draft").catch(() => undefined);
  const handoff: HandoffOfLog = {
    ...written,
    note: draft.kind === "written" || request.review ? await keep(written.text) : undefined,
    summary: summarise(session.ctx, written, spent, writer),
    warnings: [...remarks.flatMap((remark) => remark || []), ...warnings],
    successorModel,
  };
  request.signal.throwIfAborted();
  if (!request.review) return handoff;

  const text = await review(session, request, { text: written.text, steps: record.steps, keptAs: "/handoff resume" });
  const note = await keep(text);
  if (note && handoff.note) await rm(handoff.note.path, { force: true });
  return { ...handoff, text, note };
}
