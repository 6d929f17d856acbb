import type { FileState } from "../../document/sections/files.ts";
import type { Correction } from "../files/file-tracker.ts";
import { nearest, type Questions, type Testimony } from "./testimony.ts";

/** Where a work tree knows better than the log what became of a file. */
export function corrections(testimony: Testimony): [string, Correction][] {
  const { questions, status, logged, committed } = testimony;
  const dirty = new Set(status.uncommitted?.map(({ path }) => path));
  const inCommit = new Set(committed);
  return [...new Set([...logged.keys(), ...inCommit, ...dirty])].flatMap((path): [string, Correction][] => {
    const evidence = { path, state: logged.get(path), isDirty: dirty.has(path), isCommitted: inCommit.has(path) };
    if (evidence.state === "read" && !evidence.isDirty && !evidence.isCommitted) return [];
    const correction = questions.disk.look(path) ? ofPresent(evidence, questions) : ofMissing(evidence, questions);
    return correction ? [[path, correction]] : [];
  });
}

interface Evidence {
  path: string;
  /** The log's word. */
  state?: FileState;
  isDirty: boolean;
  /** It is in one of the session's commits. */
  isCommitted: boolean;
}

function ofPresent(
  { path, state, isDirty, isCommitted }: Evidence,
  { disk, times }: Questions,
): Correction | undefined {
  const { isFolder, modifiedAt } = nearest(disk, path);
  if (state === "deleted") return isFolder ? "unlisted" : { state: "changed" };
  if (state === "changed" || isFolder || !(isDirty || isCommitted)) return undefined;
  return times.wrote(modifiedAt) && !disk.isNote(path) ? { state: "changed" } : undefined;
}

function ofMissing(
  { path, state, isDirty, isCommitted }: Evidence,
  { disk, times }: Questions,
): Correction | undefined {
  if (state === "deleted") return undefined;
  // A missing file has no time of its own, so one that the session never named may have been gone before it began.
  const wentDuringCall = state !== undefined && times.includes(nearest(disk, path).modifiedAt);
  if (state === "changed") return { state: "deleted", note: wentDuringCall ? undefined : "changed, but not there now" };
  return isCommitted || (isDirty && wentDuringCall) ? { state: "deleted" } : undefined;
}
