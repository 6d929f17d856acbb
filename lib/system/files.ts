import { createHash, randomUUID } from "node:crypto";
import { link, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "../core/text/errors.ts";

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

/** Writes the whole file or nothing. Without `replace`, false means that the name is taken. */
export async function writeAtomically(
  path: string,
  text: string,
  options: { replace?: boolean; modes?: typeof PRIVATE } = {},
): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true, mode: options.modes?.folder });
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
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

export function expandHome(path: string): string {
  return path.replace(/^~(?=[\\/]|$)/, () => homedir());
}
