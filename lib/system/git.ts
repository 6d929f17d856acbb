import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";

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

const DEADLINE_MS = 3000;

export async function git(cwd: string, args: string[], input: string = ""): Promise<string> {
  // No locks, so that the user's own git never waits for us. A repository could set the other two to run any program.
  const own = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"];
  const running = promisify(execFile)("git", [...own, ...args], {
    cwd,
    env: { ...process.env, LC_ALL: "C" },
    timeout: DEADLINE_MS,
    killSignal: "SIGKILL",
    maxBuffer: 256_000_000,
  });
  // Git may end without reading, and then its exit status tells why.
  running.child.stdin?.on("error", () => undefined).end(input);
  return (await running).stdout;
}

/** For a question that may go unanswered: its records, or none. */
export async function gitRecords(cwd: string, args: string[], input?: string): Promise<string[]> {
  return (await git(cwd, args, input).catch(() => "")).split("\0").filter(Boolean);
}

/** Completes "Git: …". */
export function gitProblem(error: unknown, cwd: string): string {
  const { code, killed, stderr = "" } = error as { code?: unknown; killed?: boolean; stderr?: string };
  if (!existsSync(cwd)) return "the directory no longer exists: it was deleted or moved, or is on another machine";
  if (stderr.includes("safe.directory"))
    return "refuses this repository because another user owns it; if you trust it, add it to git's safe.directory setting";
  if (stderr.includes("not a git repository")) return "not a repository";
  if (code === "ENOENT") return "not installed";
  return killed
    ? `no answer within ${DEADLINE_MS / 1000} seconds`
    : "could not read the repository; git status shows why";
}
