import { type ChildProcess, spawn } from "node:child_process";
import { oneLine, printable } from "../core/text/text.ts";

/** Ten times the longest reply that is accepted. */
const MAX_OUTPUT = 1_000_000;
const KEPT_ERRORS = 10_000;
/** A server that the writer started may hold its output open for ever. */
const DRAIN_MS = 1000;
const HAS_GROUPS = process.platform !== "win32";

/** Only `command`, which the user typed, goes to the shell. The request goes to its standard input. */
export function commandWriter(command: string): (request: string, options: { signal: AbortSignal }) => Promise<string> {
  return (request, { signal }) =>
    new Promise((resolve, reject) => {
      // Even with its tools off, Claude Code would send along any file that the log mentions as @path, unredacted.
      const env = { ...process.env, CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" };
      const child = spawn(command, { env, shell: true, detached: HAS_GROUPS, windowsHide: true });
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
      child.on("error", (error) => stop(new Error(`the writer could not be started: ${error.message}`)));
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
    if (HAS_GROUPS) process.kill(-pid, "SIGKILL");
    else spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", () => undefined);
  } catch {
    // It has ended by itself.
  }
}
