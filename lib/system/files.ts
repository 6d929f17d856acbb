import { createHash, randomUUID } from "node:crypto";
import { linkSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { messageOf } from "../core/text/errors.ts";
import { unquote } from "../core/text/text.ts";

export const PRIVATE = { file: 0o600, folder: 0o700 };

const CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EFBIG: "the limit on a file's size was reached",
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
export function writeAtomically(path: string, text: string, options: WriteOptions = {}): boolean {
  mkdirSync(dirname(path), { recursive: true, mode: options.modes?.folder });
  const { staging } = options;
  const staged =
    staging &&
    attempt(() => {
      mkdirSync(staging, { recursive: true, mode: PRIVATE.folder });
      return writeThrough(staging, path, text, options);
    });
  // Staging fails, for one, when the file would have to move to another file system.
  return typeof staged === "boolean" ? staged : writeThrough(dirname(path), path, text, options);
}

function writeThrough(folder: string, path: string, text: string, options: WriteOptions): boolean {
  removeLeftovers(folder);
  const temporary = join(folder, `.handnote-${process.pid}-${randomUUID()}.tmp`);
  try {
    writeFileSync(temporary, text, { mode: options.modes?.file, flush: true });
    (options.replace ? renameSync : linkSync)(temporary, path);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  } finally {
    attempt(() => rmSync(temporary));
  }
}

/** Deletes the temporary files of processes that were killed while they wrote. */
function removeLeftovers(folder: string): void {
  for (const name of namesIn(folder)) {
    const pid = /^\.handnote-(\d+)-[\da-f-]{36}\.tmp$/.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) attempt(() => rmSync(join(folder, name)));
  }
}

/** The result, or undefined if it throws. For a file that may be missing or unreadable. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

/** The path with its links resolved, or as it is if it does not exist. */
export function realPath(path: string): string {
  return attempt(() => realpathSync.native(path)) ?? resolve(path);
}

export function isRunning(pid: number): boolean {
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
