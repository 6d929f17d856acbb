import { createHash, randomUUID } from "node:crypto";
import { link, mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { messageOf } from "../core/text/errors.ts";
import { unquote } from "../core/text/text.ts";

export const PRIVATE = { file: 0o600, folder: 0o700 };

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EROFS: "the folder is read-only",
  EACCES: "permission was denied; the folder may be read-only",
  EPERM: "permission was denied; the folder may be read-only",
  ENOTDIR: "a file is in the way of the folder",
  EEXIST: "a file is in the way of the folder",
  EISDIR: "it is a folder",
  ENOENT: "there is no such file",
};

export function errorCode(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? "";
}

export function fileProblem(error: unknown): string {
  const cause = CAUSES[errorCode(error)];
  return cause ? `${cause} (${errorCode(error)})` : messageOf(error);
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export interface WriteOptions {
  replace?: boolean;
  modes?: typeof PRIVATE;
  /** A folder of ours to prepare the file in, so that a kill leaves nothing beside `path`. */
  staging?: string;
}

/** Writes the whole file or nothing. Without `replace`, false means that the name is taken. */
export async function writeAtomically(path: string, text: string, options: WriteOptions = {}): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true, mode: options.modes?.folder });
  const beside = (): Promise<boolean> => writeThrough(dirname(path), path, text, options);
  const { staging } = options;
  if (!staging) return beside();
  // A file cannot move from one file system to another.
  return mkdir(staging, { recursive: true, mode: PRIVATE.folder })
    .then(() => writeThrough(staging, path, text, options))
    .catch(beside);
}

async function writeThrough(folder: string, path: string, text: string, options: WriteOptions): Promise<boolean> {
  await removeLeftovers(folder);
  const temporary = join(folder, `.handnote-${process.pid}-${randomUUID()}.tmp`);
  try {
    await writeFile(temporary, text, { mode: options.modes?.file, flush: true });
    await (options.replace ? rename : link)(temporary, path);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  } finally {
    await rm(temporary, { force: true });
  }
}

/** The temporary files of processes that were killed while they wrote. */
async function removeLeftovers(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const pid = /^\.handnote-(\d+)-[\da-f-]{36}\.tmp$/.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) await rm(join(folder, name)).catch(() => undefined);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** What a typed path may mean: people quote it, start it with `@` or `~`, and escape its spaces. */
export function pathSpellings(typed: string): string[] {
  const name = expandHome(unquote(unquote(typed).replace(/^@/, "")));
  return [name, name.replaceAll("\\ ", " "), name.replaceAll("\\", "/")];
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=[\\/]|$)/, () => homedir());
}
