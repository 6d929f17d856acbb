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

/** Settings that a repository could use to run any program, or to change how git's answers read. */
const FIXED_CONFIG = [
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "log.showSignature=false",
  "i18n.logOutputEncoding=UTF-8",
].flatMap((setting) => ["-c", setting]);
/** No protocol is allowed, because a partial clone fetches what it lacks, by a command that its config names. */
const FIXED_ENV = { LC_ALL: "C", GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" };

/** Takes no locks, so that the user's own git never waits for us. */
export async function git(
  cwd: string,
  args: string[],
  input: string = "",
  env: NodeJS.ProcessEnv = {},
): Promise<string> {
  const running = withoutCwdInPath(() =>
    promisify(execFile)("git", ["--no-optional-locks", ...FIXED_CONFIG, ...args], {
      cwd,
      env: { ...process.env, ...FIXED_ENV, ...env },
      timeout: DEADLINE_MS,
      killSignal: "SIGKILL",
      maxBuffer: 256_000_000,
    }),
  );
  // Git may end without reading, and then its exit status tells why.
  running.child.stdin?.on("error", () => undefined).end(input);
  return (await running).stdout;
}

/**
 * Windows looks for a program in the working directory first, so a repository's own `git.exe` would run.
 * The variable that stops this is read from our own process. It is put back, since that process may be an agent's.
 */
function withoutCwdInPath<Child>(start: () => Child): Child {
  const before = process.env.NoDefaultCurrentDirectoryInExePath;
  process.env.NoDefaultCurrentDirectoryInExePath = "1";
  try {
    return start();
  } finally {
    if (before === undefined) delete process.env.NoDefaultCurrentDirectoryInExePath;
    else process.env.NoDefaultCurrentDirectoryInExePath = before;
  }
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
