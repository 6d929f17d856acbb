// A parked note is a handoff that waits for the next session in its directory.
import { randomBytes } from "node:crypto";
import { renameSync } from "node:fs";
import { join } from "node:path";
import type { Fields } from "../core/text/fields.ts";
import { errorCode, fileProblem, namesIn, realPath } from "../system/files.ts";
import { earlierPath, hashedName, repositoryPath } from "./folders.ts";
import { readRecord, StoreError, writeRecord } from "./records.ts";

export const NOTE_MINUTES = 60;
const NOTE_NAME = /^(\d+)-[\da-f]+\.(waiting|used|replaced|expired|declined|draft)\.json$/;

/** A draft comes into no session by itself. Only version 0.1 replaced notes. */
export type NoteState = "waiting" | "used" | "replaced" | "expired" | "declined" | "draft";

/** A note's state is in its name, so that one rename both claims it and keeps it. */
export interface NoteFile {
  path: string;
  createdAt: number;
  state: NoteState;
}

export interface NoteContent {
  text: string;
  /** The goal that the user typed. */
  goal?: string;
  handoffId?: string;
  /** Whatever else the host that takes it needs. */
  detail?: Fields;
}

export interface Note extends NoteContent {
  directory: string;
  createdAt: number;
}

/** Earlier notes stay as they are. */
export function keepNote(directory: string, content: NoteContent, state: "waiting" | "draft" = "waiting"): NoteFile {
  const note: Note = { ...content, directory, createdAt: Date.now() };
  const name = `${note.createdAt}-${randomBytes(4).toString("hex")}.${state}.json`;
  const path = repositoryPath(directory, "notes", hashedName(realPath(directory)), name);
  writeRecord(path, note);
  return { path, createdAt: note.createdAt, state };
}

/** The notes of one directory, newest first, with those of version 0.1. It opens none of them. */
export function listNotes(directory: string): NoteFile[] {
  const name = hashedName(realPath(directory));
  const notes = [repositoryPath(directory, "notes", name), earlierPath("notes", name)].flatMap((folder) =>
    namesIn(folder).flatMap((file) => {
      const [, createdAt, state] = NOTE_NAME.exec(file) ?? [];
      return state ? [{ path: join(folder, file), createdAt: Number(createdAt), state: state as NoteState }] : [];
    }),
  );
  return notes.sort((a, b) => b.createdAt - a.createdAt);
}

export function isWaiting(note: Pick<NoteFile, "state" | "createdAt">): boolean {
  return note.state === "waiting" && Date.now() - note.createdAt <= NOTE_MINUTES * 60_000;
}

/** Throws a `StoreError` that names the cause. */
export function readNote({ path }: Pick<NoteFile, "path">): Note {
  const isWhole = ({ text, directory, createdAt }: Fields): boolean =>
    typeof text === "string" && text !== "" && typeof directory === "string" && typeof createdAt === "number";
  const note = readRecord<Note>(path, isWhole);
  if (!note) throw new StoreError(`The parked note ${path} is gone: another session has taken it.`);
  return note;
}

/** Undefined when another process was quicker. */
export function markNote(note: NoteFile, state: NoteState): NoteFile | undefined {
  const path = note.path.replace(/\w+\.json$/, `${state}.json`);
  try {
    renameSync(note.path, path);
    return { ...note, path, state };
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw new StoreError(`Could not change the parked note ${note.path}: ${fileProblem(error)}.`);
  }
}

/**
 * Claims the directory's newest waiting note; older ones go on waiting. Each note goes to one process.
 * "expired" means that a note was there, but too old. A damaged note throws once, and is then out of the way.
 */
export function takeNote(directory: string): Note | "expired" | undefined {
  const notes = listNotes(directory).filter(({ state }) => state === "waiting");
  const expired = notes.filter((note) => !isWaiting(note) && markNote(note, "expired"));
  for (const note of notes.filter(isWaiting)) {
    const claimed = markNote(note, "used");
    if (claimed) return readNote(claimed);
  }
  return expired.length > 0 ? "expired" : undefined;
}
