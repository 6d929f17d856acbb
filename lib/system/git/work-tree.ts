import { join, posix, resolve } from "node:path";
import type { WorkTree } from "../../core/facts/disk.ts";
import { isInside } from "../../core/text/paths.ts";
import { entryAt } from "../entries.ts";
import { filesOfCommits, movesSince, readCommits, readStashes } from "./commits.ts";
import { writtenAfter } from "./index-times.ts";
import { git, gitRecords } from "./run.ts";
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
