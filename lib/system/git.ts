import { resolve } from "node:path";
import { git } from "./git/run.ts";

/** The repository's top folder, or `cwd` outside one. */
export async function projectRoot(cwd: string): Promise<string> {
  return resolve(cwd, (await git(cwd, ["rev-parse", "--show-cdup"]).catch(() => "")).trim());
}

/** The top folders of the repository's work trees. None outside git. */
export async function worktrees(cwd: string): Promise<string[]> {
  const listed = await git(cwd, ["worktree", "list", "--porcelain"]).catch(() => "");
  const others = listed.split("\n").flatMap((line) => (line.startsWith("worktree ") ? [resolve(line.slice(9))] : []));
  // For a submodule, git lists its folder under .git instead.
  return listed ? [...new Set([await projectRoot(cwd), ...others])] : [];
}
