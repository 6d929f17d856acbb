import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { promisify } from "node:util";
import type { Repository } from "../core/document/sections/repository.ts";

const DEADLINE_MS = 3000;
const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted", R: "renamed", C: "added", U: "conflict" };
/** How many fields come before the path in each kind of `git status --porcelain=v2` record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

export type GitState = Omit<Repository, "directory" | "sessionId">;

async function git(cwd: string, ...args: string[]): Promise<string> {
  // No locks, so that the user's own git never waits for us; no fsmonitor, which a repository could set to any program.
  const { stdout } = await promisify(execFile)("git", ["--no-optional-locks", "-c", "core.fsmonitor=false", ...args], {
    cwd,
    env: { ...process.env, LC_ALL: "C" },
    timeout: DEADLINE_MS,
    killSignal: "SIGKILL",
    maxBuffer: 64_000_000,
  });
  return stdout;
}

/** The repository's top folder, or `cwd` outside one. */
export async function projectRoot(cwd: string): Promise<string> {
  return resolve(cwd, (await git(cwd, "rev-parse", "--show-cdup").catch(() => "")).trim());
}

/** The top folders of the repository's work trees. None outside git. */
export async function worktrees(cwd: string): Promise<string[]> {
  const listed = await git(cwd, "worktree", "list", "--porcelain").catch(() => "");
  const others = listed.split("\n").flatMap((line) => (line.startsWith("worktree ") ? [resolve(line.slice(9))] : []));
  // For a submodule, git lists its folder under .git instead.
  return listed ? [...new Set([await projectRoot(cwd), ...others])] : [];
}

export async function readGit(cwd: string): Promise<GitState> {
  try {
    const status = await git(
      cwd,
      "status",
      "--porcelain=v2",
      "--branch",
      "--no-ahead-behind",
      "--untracked-files=all",
      "-z",
    );
    const prefix = existsSync(resolve(cwd, ".git")) ? "" : await git(cwd, "rev-parse", "--show-prefix");
    return parseStatus(status, prefix.replace(/\n$/, ""));
  } catch (error) {
    const { code, killed, stderr = "" } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (stderr.includes("not a git repository")) return { unavailable: "not a repository" };
    if (code === "ENOENT") return { unavailable: "not installed" };
    return { unavailable: killed ? `no answer within ${DEADLINE_MS / 1000} seconds` : "could not read the repository" };
  }
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function parseStatus(output: string, prefix: string): GitState {
  const state: GitState = {};
  const uncommitted: NonNullable<GitState["uncommitted"]> = [];
  const records = output.split("\0").values();
  for (const record of records) {
    const fields = record.split(" ");
    const [kind = "", flags = "", value] = fields;
    if (kind === "#" && flags === "branch.oid" && value !== "(initial)") state.commit = value;
    if (kind === "#" && flags === "branch.head" && value !== "(detached)") state.branch = value;
    const skipped = FIELDS_BEFORE_PATH[kind];
    if (!skipped) continue;
    const name = fields.slice(skipped).join(" ");
    const letter = kind === "u" ? "U" : flags.includes("D") ? "D" : flags.charAt(0);
    uncommitted.push({
      path: prefix ? posix.relative(`/${prefix}`, `/${name}`) : name,
      status: kind === "?" ? "untracked" : (STATUS_WORDS[letter] ?? "modified"),
    });
    // A rename is followed by the old name.
    if (kind === "2") records.next();
  }
  return { ...state, uncommitted };
}
