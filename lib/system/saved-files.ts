// Handoff files: their names, writing them and reading them back.
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { UserFacingError } from "../core/text/errors.ts";
import { fileProblem, type WriteOptions, writeAtomically } from "./files.ts";

const MAX_FILE_BYTES = 1_000_000;

/** Names for a file in the handoff folder: the first, and others for when that is taken. */
export function datedNames(folder: string, words: string[]): (copy: number) => string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = `${local.slice(0, 10)}-${local.slice(11, 13)}${local.slice(14, 16)}`;
  return (copy) => join(folder, `${stamp}-${(copy === 1 ? words : [...words.slice(0, 4), copy]).join("-")}.md`);
}

export function numberedNames(path: string): (copy: number) => string {
  return (copy) => (copy === 1 ? path : path.replace(/\.md$/i, `-${copy}$&`));
}

/** Gives the path. Without `replace`, it takes the first name that is free. */
export async function saveHandoff(
  names: (copy: number) => string,
  text: string,
  options: WriteOptions,
): Promise<string> {
  for (let copy = 1; ; copy++) if (writeAtomically(names(copy), `${text}\n`, options)) return names(copy);
}

export async function listSaved(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => /\.md$/i.test(name)).map((name) => join(folder, name));
}

/** Undefined unless it is a file. */
export async function savedAt(path: string): Promise<{ path: string; createdAt: number } | undefined> {
  const info = await stat(path).catch(() => undefined);
  if (!info?.isFile()) return undefined;
  // A clone or an edit resets the file's own time, so the name comes first.
  const named = new Date(basename(path).replace(/^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d).*|.*/s, "$1T$2:$3")).getTime();
  const isOwnTime = Number.isNaN(named) || (info.mtimeMs >= named && info.mtimeMs < named + 60_000);
  return { path, createdAt: isOwnTime ? info.mtimeMs : named };
}

export async function readSaved(path: string): Promise<string> {
  const refuse = (cause: string): never => {
    throw new UserFacingError(`Cannot resume from ${path}: ${cause}.`);
  };
  const info = await stat(path).catch((error) => refuse(fileProblem(error)));
  if (!info.isFile()) refuse("it is not a file");
  if (info.size > MAX_FILE_BYTES) refuse("it is over 1 MB, the limit for a handoff");
  const text = new TextDecoder().decode(await readFile(path).catch((error) => refuse(fileProblem(error))));
  if (text.includes("\0")) refuse("it is not UTF-8 text; save it as UTF-8");
  return text.trim() ? text : refuse("it is empty");
}
