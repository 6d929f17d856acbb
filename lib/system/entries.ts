import { lstatSync } from "node:fs";
import type { FileEntry } from "../core/facts/disk.ts";

/** What is at a path, without following a link. One call costs less than the promise of one. */
export function entryAt(path: string): FileEntry | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats && { modifiedAt: Math.floor(stats.mtimeMs), isFolder: stats.isDirectory() };
  } catch (error) {
    // Where we may not look, the file must not pass for deleted.
    const { code } = error as NodeJS.ErrnoException;
    return code === "EACCES" || code === "EPERM" ? { modifiedAt: 0, isFolder: false } : undefined;
  }
}
