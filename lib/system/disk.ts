import { existsSync, fstatSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, posix, relative, resolve } from "node:path";
import { locateHandoff } from "../core/document/locate.ts";
import type { Disk, WorkTree } from "../core/facts/disk.ts";
import type { Source } from "../core/record/record.ts";
import { isInside, native, Paths } from "../core/text/paths.ts";
import { entryAt } from "./entries.ts";
import { openWorkTree } from "./git/work-tree.ts";

const MAX_NOTE_BYTES = 1_000_000;

/** `directory` is where the session's work lies on this machine. */
export function openDisk(source: Source, directory: string): Disk {
  const home = homedir();
  const paths = new Paths(source.directory, home);
  const here = new Paths(directory, home);
  const isThere = existsSync(directory);
  const real = isThere ? realpathSync(directory) : directory;
  const folder = (isThere && topAround(real)) || real;
  const ownTree = openWorkTree(folder, paths.root, relative(folder, real).replaceAll("\\", "/"));
  const { top } = ownTree;
  const logFolder = source.logPath && dirname(resolve(source.logPath));

  /** Looking up a network path from a log would contact that host, so only the session's own is followed. */
  const locate = (path: string): string | undefined => {
    if (!isThere) return undefined;
    if (path === paths.root || isInside(paths.root, path)) return join(real, path.slice(paths.root.length));
    if (path === top || isInside(top, path)) return join(folder, path.slice(top.length));
    return path.startsWith("/UNC:") ? undefined : native(path);
  };
  const isTop = (path: string): boolean => existsIn(locate(path), ".git");
  return {
    home,
    directory: here.displayAbsolute(here.root),
    ownTree: () => ownTree,
    treesAround: (inner) =>
      topsAround(inner, isTop).flatMap((other): WorkTree[] => {
        const place = locate(other);
        // A home directory under git would take too long to list.
        return place && place !== home && place !== folder ? [openWorkTree(place, other)] : [];
      }),
    look: (path) => entryAt(locate(path) ?? ""),
    isNote: (path) => isNote(locate(path) ?? "", logFolder),
  };
}

function existsIn(folder: string | undefined, name: string): boolean {
  return folder !== undefined && entryAt(join(folder, name)) !== undefined;
}

function topAround(folder: string): string | undefined {
  if (existsIn(folder, ".git")) return folder;
  return dirname(folder) === folder ? undefined : topAround(dirname(folder));
}

function topsAround(paths: string[], isTop: (path: string) => boolean): string[] {
  const seen = new Set(["/"]);
  return paths.flatMap((path) => {
    for (let folder = path; !seen.has(folder); folder = posix.dirname(folder)) {
      seen.add(folder);
      if (isTop(folder)) return [folder];
    }
    return [];
  });
}

/** A saved handoff, the empty file of `handnote > NEXT.md`, or a session's log. */
function isNote(file: string, logFolder: string | undefined): boolean {
  if (file.endsWith(".jsonl")) return dirname(file) === logFolder;
  if (!/\.(?:md|markdown|txt)$/i.test(file)) return false;
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_NOTE_BYTES) return false;
    return stats.size === 0 ? isOwnOutput(stats) : locateHandoff(readFileSync(file, "utf8"))?.before.trim() === "";
  } catch {
    return false;
  }
}

function isOwnOutput({ dev, ino }: Stats): boolean {
  const output = fstatSync(1);
  return output.dev === dev && output.ino === ino;
}
