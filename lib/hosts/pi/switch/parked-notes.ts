import { randomUUID } from "node:crypto";
import { readdir, readFile, realpath, rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod/v3";
import { UserFacingError } from "../../../core/text/errors.ts";
import { errorCode, fileProblem, PRIVATE, sha256, writeAtomically } from "../../../system/files.ts";
import { ownPath } from "../session/own-path.ts";

export const NOTE_MINUTES = 60;

const noteSchema = z.object({
  version: z.literal(1),
  directory: z.string(),
  createdAt: z.number(),
  text: z.string().min(1),
});
const NOTE_NAME = /^(\d+)-[\da-f]+\.(waiting|used|replaced|expired|declined|draft)\.json$/;

export type NoteState = "waiting" | "used" | "replaced" | "expired" | "declined" | "draft";

/** A note's state is in its name, so that one rename both claims it and keeps it. */
export interface NoteFile {
  path: string;
  createdAt: number;
  state: NoteState;
}

async function folderFor(cwd: string): Promise<string> {
  return ownPath("notes", sha256(await realpath(cwd)).slice(0, 24));
}

/** Newest first. */
export async function listNotes(cwd: string): Promise<NoteFile[]> {
  const folder = await folderFor(cwd);
  const names = await readdir(folder).catch(() => []);
  const notes = names.flatMap((name) => {
    const [, createdAt, state] = NOTE_NAME.exec(name) ?? [];
    return state ? [{ path: join(folder, name), createdAt: Number(createdAt), state: state as NoteState }] : [];
  });
  return notes.sort((a, b) => b.createdAt - a.createdAt);
}

export function isWaiting(note: Pick<NoteFile, "state" | "createdAt">): boolean {
  return note.state === "waiting" && Date.now() - note.createdAt <= NOTE_MINUTES * 60_000;
}

export async function readNote({ path }: Pick<NoteFile, "path">): Promise<z.infer<typeof noteSchema>> {
  try {
    return noteSchema.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    const cause = errorCode(error)
      ? `cannot be read: ${fileProblem(error)}`
      : "is damaged, or from a newer pi-handnote";
    throw new UserFacingError(
      `The parked note ${path} ${cause}. The handoff is still in the session that parked it: /resume that one and run /handoff show.`,
    );
  }
}

/** Undefined when another session was quicker. */
export async function markNote(note: NoteFile, state: NoteState): Promise<NoteFile | undefined> {
  const path = join(note.path, "..", basename(note.path).replace(`.${note.state}.`, `.${state}.`));
  try {
    await rename(note.path, path);
    return { ...note, path, state };
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** A draft comes into no session by itself: only the picker offers it. */
export async function keepNote(cwd: string, text: string, state: "waiting" | "draft"): Promise<NoteFile> {
  const note: z.infer<typeof noteSchema> = { version: 1, directory: cwd, createdAt: Date.now(), text };
  const path = join(await folderFor(cwd), `${note.createdAt}-${randomUUID().slice(0, 8)}.${state}.json`);
  await writeAtomically(path, JSON.stringify(note), { modes: PRIVATE });
  return { path, createdAt: note.createdAt, state };
}

/** Tells whether it replaced a note that was still waiting. */
export async function parkNote(cwd: string, text: string): Promise<boolean> {
  const older = (await listNotes(cwd)).filter((note) => note.state === "waiting");
  await keepNote(cwd, text, "waiting");
  for (const old of older) await markNote(old, isWaiting(old) ? "replaced" : "expired");
  return older.some(isWaiting);
}

/** Claims this directory's note. Of two sessions that try at once, one gets it. */
export async function takeNote(cwd: string): Promise<{ text: string; createdAt: number } | "expired" | undefined> {
  const [newest, ...older] = (await listNotes(cwd)).filter((note) => note.state === "waiting");
  for (const old of older) await markNote(old, "replaced");
  const claimed = newest && (await markNote(newest, "used"));
  if (!claimed) return undefined;
  const note = await readNote(claimed);
  if (isWaiting({ state: "waiting", createdAt: note.createdAt })) return note;
  await markNote(claimed, "expired");
  return "expired";
}
