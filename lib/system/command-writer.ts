// Runs other programs: an agent, or the command that writes a story.
import { type ChildProcess, type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../core/text/errors.ts";
import { oneLine, printable } from "../core/text/text.ts";
import { attempt } from "./files.ts";

/** Ten times the longest reply that is accepted. */
const MAX_OUTPUT = 1_000_000;
const KEPT_ERRORS = 10_000;
/** A server that the writer started may hold its output open for ever. */
const DRAIN_MS = 1000;
const IS_WINDOWS = process.platform === "win32";

/** A program on the PATH with its arguments, or a line for the shell that the user typed. */
export type Command = ({ name: string; args: string[] } | { line: string }) & {
  /** Added to our environment. */
  env?: Record<string, string | undefined>;
  cwd?: string;
};

export function startProgram(command: Command, options: SpawnOptions): ChildProcess {
  // Without this, Windows looks for a program in the current directory first, which may be anyone's repository.
  const env = { ...process.env, ...(IS_WINDOWS && { NoDefaultCurrentDirectoryInExePath: "1" }), ...command.env };
  const all = { ...options, env, cwd: command.cwd };
  if ("line" in command) return spawn(command.line, { ...all, shell: true });
  if (!IS_WINDOWS) return spawn(command.name, command.args, all);
  // There an agent from npm is a .cmd file, which only a shell can start.
  const quoted = command.args.map((arg) => `"${arg.replaceAll('"', '""').replace(/\\+$/, "$&$&")}"`);
  return spawn([command.name, ...quoted].join(" "), { ...all, shell: true });
}

/** Why a program could not be started. */
export function startProblem(error: unknown): string {
  const { code, syscall, path } = error as NodeJS.ErrnoException;
  return code === "ENOENT" && syscall?.startsWith("spawn") ? `there is no "${path}" on your PATH` : messageOf(error);
}

/** Gives `use` a new folder that only this user can open, and deletes it afterwards. */
export async function inPrivateFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "handnote-"));
  try {
    return await use(folder);
  } finally {
    attempt(() => rmSync(folder, { recursive: true }));
  }
}

/** Gives the command's output. The request goes to its standard input, never through the shell. */
export function runWriter(command: Command, request: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    // A line may run Claude Code, which would attach any file that the request mentions as @path, unredacted.
    const env = { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1", ...command.env };
    const child = startProgram(
      { ...command, env },
      { detached: !IS_WINDOWS, windowsHide: true },
    ) as ChildProcessWithoutNullStreams;
    let [output, errors] = ["", ""];
    const release = (): void => {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    };
    const stop = (reason: unknown): void => {
      killTree(child);
      release();
      reject(reason);
    };
    signal.addEventListener("abort", () => stop(signal.reason));
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      output += chunk;
      if (output.length > MAX_OUTPUT) stop(new Error("the writer printed over a million characters"));
    });
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      errors = (errors + chunk).slice(-KEPT_ERRORS);
    });
    // A writer need not read its request; its exit status says how it went.
    child.stdin.on("error", () => undefined).end(request);
    child.on("error", (error) => stop(new Error(`the writer could not be started: ${startProblem(error)}`)));
    child.on("exit", () => setTimeout(release, DRAIN_MS).unref());
    child.on("close", (status, killedBy) => {
      if (status === 0) return resolve(output);
      const ending = killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`;
      const said = [lastLines(errors, 2), lastLines(output, 1)].filter(Boolean).join(" ");
      reject(new Error(`the writer ${ending}${said && `: ${said}`}`));
    });
  });
}

function lastLines(text: string, count: number): string {
  const lines = printable(text).split("\n").map(oneLine).filter(Boolean);
  return [...new Set(lines.slice(-count))].join(" ");
}

function killTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  try {
    if (!IS_WINDOWS) process.kill(-pid, "SIGKILL");
    else
      startProgram({ name: "taskkill", args: ["/pid", String(pid), "/t", "/f"] }, { stdio: "ignore" }).on(
        "error",
        () => undefined,
      );
  } catch {
    // It has ended by itself.
  }
}
