// Which repository a directory is in. This reads git's files, because hooks ask and starting git would double their time.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, namesIn, realPath } from "./files.ts";

/** One path for a repository, its subdirectories and its worktrees: the main work tree. Outside git, the directory. */
export function repositoryOf(directory: string): string {
  const shared = sharedGitFolder(directory);
  if (!shared) return realPath(directory);
  return basename(shared) === ".git" ? dirname(shared) : shared;
}

/** The `.git` folder that all worktrees of the directory's repository share. Undefined outside git. */
export function sharedGitFolder(directory: string): string | undefined {
  const top = workTreeOf(directory);
  if (!top) return undefined;
  const own = resolve(top, textOf(join(top, ".git"))?.replace(/^gitdir:\s*/, "") ?? ".git");
  return realPath(resolve(own, textOf(join(own, "commondir")) ?? "."));
}

/** The top folders of the repository's work trees, with any that was deleted and that git still lists. */
export function workTreesOf(directory: string): string[] {
  const [top, shared] = [workTreeOf(directory), sharedGitFolder(directory)];
  if (!top || !shared) return [];
  const linked = namesIn(join(shared, "worktrees")).flatMap((name) => {
    const pointer = textOf(join(shared, "worktrees", name, "gitdir"));
    return pointer ? [dirname(resolve(shared, "worktrees", name, pointer))] : [];
  });
  return [...new Set([top, repositoryOf(directory), ...linked])];
}

function workTreeOf(directory: string): string | undefined {
  for (let top = realPath(directory); ; top = dirname(top)) {
    if (existsSync(join(top, ".git"))) return top;
    if (dirname(top) === top) return undefined;
  }
}

function textOf(path: string): string | undefined {
  return attempt(() => readFileSync(path, "utf8").trim());
}
