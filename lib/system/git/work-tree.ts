import { readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import type { WorkTree } from "../../core/facts/disk.ts";
import { isInside } from "../../core/text/paths.ts";
import { entryAt } from "../entries.ts";
import { git, gitRecords } from "../git.ts";
import { filesOfCommits, movesSince, readCommits, readStashes } from "./commits.ts";
import { readStatus } from "./status.ts";

/**
 * `folder` is its top on this machine. The session spells its subfolder `prefix` as `root`,
 * which may be a link of another name.
 */
export function openWorkTree(folder: string, root: string, prefix: string = ""): WorkTree {
  const top = posix.resolve(root, posix.relative(`/${prefix}`, "/"));
  const spell = (name: string): string =>
    name.startsWith(`${prefix}/`) ? posix.resolve(root, name.slice(prefix.length + 1)) : posix.resolve(top, name);
  const nameOf = (path: string): string =>
    isInside(root, path) ? posix.join(prefix || ".", path.slice(root.length)) : posix.relative(top, path);
  const isLinked = entryAt(join(folder, ".git"))?.isFolder === false;
  const gitPath = async (name: string): Promise<string> => {
    const linked = isLinked && (await git(folder, ["rev-parse", "--git-path", name]).catch(() => "")).trim();
    return resolve(folder, linked || join(".git", name));
  };
  return {
    top,
    isLinked,
    status: () => readStatus(folder, spell),
    commits: async (hashes, matters) => readCommits(folder, hashes, matters, await gitPath("objects")),
    filesOf: async (hashes, only) => (await filesOfCommits(folder, hashes, only)).map(spell),
    writtenAfter: async (time) => (await writtenAfter(folder, await gitPath("index"), time)).map(spell),
    ignored: async (paths) => (await ignored(folder, paths.map(nameOf))).map(spell),
    movesSince: async (hash) => {
      const moves = await movesSince(folder, hash);
      return moves && { ...moves, files: moves.files.map(spell) };
    },
    stashes: async () => (await readStashes(folder)).map((stash) => ({ ...stash, files: stash.files.map(spell) })),
  };
}

/** By the patterns alone: with the index, git would go through all of it for each name. */
async function ignored(folder: string, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  // A pattern such as `dist/` matches a deleted folder only if it is named as one.
  const asked = names.map((name) => `./${name}${entryAt(join(folder, name)) ? "" : "/"}\0`);
  return (await gitRecords(folder, ["check-ignore", "--no-index", "-z", "--stdin"], asked.join(""))).map((name) =>
    name.slice(2),
  );
}

const MAX_WRITTEN = 200;
/** Offsets in bytes, from git's description of the index format. */
const AT = { version: 4, count: 8, entries: 12 };
const IN_ENTRY = { seconds: 8, nanoseconds: 12, flags: 60, name: 62 };
const HAS_MORE_FLAGS = 0x4000;
const NAME_LENGTH = 0xfff;

interface Written {
  name: string;
  modifiedAt: number;
}

/** The tracked files written last, if after `time`. The index holds every file's time, which spares us a look at each. */
export async function writtenAfter(top: string, index: string, time: number): Promise<string[]> {
  if ((entryAt(index)?.modifiedAt ?? 0) <= time) return [];
  const bytes = await readFile(index).catch(() => undefined);
  const written = (bytes && fromIndex(bytes, time)) ?? (await fromListing(top, time));
  return written
    .sort((a, b) => b.modifiedAt - a.modifiedAt)
    .slice(0, MAX_WRITTEN)
    .map(({ name }) => name);
}

/** Far quicker than git's listing, but only for git's default layout: not version 4, SHA-256 or a split index. */
function fromIndex(index: Buffer, time: number): Written[] | undefined {
  if (index.length < AT.entries || index.readUInt32BE(AT.version) > 3) return undefined;
  const written: Written[] = [];
  let at = AT.entries;
  for (let left = index.readUInt32BE(AT.count); left > 0; left--) {
    if (at + IN_ENTRY.name > index.length) return undefined;
    const flags = index.readUInt16BE(at + IN_ENTRY.flags);
    const start = at + IN_ENTRY.name + (flags & HAS_MORE_FLAGS ? 2 : 0);
    const end = start + (flags & NAME_LENGTH);
    if (end === start || index[end] !== 0 || index[end - 1] === 0) return undefined;
    const modifiedAt =
      index.readUInt32BE(at + IN_ENTRY.seconds) * 1000 + index.readUInt32BE(at + IN_ENTRY.nanoseconds) / 1e6;
    if (modifiedAt > time) written.push({ name: index.toString("utf8", start, end), modifiedAt });
    // Each entry is padded to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return index.includes("link", at) ? undefined : written;
}

async function fromListing(top: string, time: number): Promise<Written[]> {
  const listing = await git(top, ["ls-files", "--debug", "-z"]).catch(() => "");
  return [...listing.matchAll(/^([^\0\n]+)\0 {2}ctime: .*\n {2}mtime: (\d+):(\d+)/gm)]
    .map(([, name = "", seconds, nanoseconds]) => ({
      name,
      modifiedAt: Number(seconds) * 1000 + Number(nanoseconds) / 1e6,
    }))
    .filter(({ modifiedAt }) => modifiedAt > time);
}
