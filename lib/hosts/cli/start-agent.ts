import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { constants } from "node:os";
import { dirname } from "node:path";
import { type Agent, READERS } from "../../agents/agents.ts";
import { PROGRAMS } from "../../agents/programs.ts";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { errorCode } from "../../system/files.ts";
import { keep, writeTemporary } from "./keep.ts";
import { say } from "./terminal.ts";

/** Linux takes 128 KiB in one argument, and the agent may add to it. */
const MAX_ARGUMENT_BYTES = 120_000;
/** There an agent from npm is a .cmd file, which only a shell can start. The handoff must stay out of that. */
const NEEDS_SHELL = process.platform === "win32";

/** Runs the agent here, with the handoff as its first prompt, and gives its exit status. */
export async function startAgent(agent: Agent, args: string[], text: string): Promise<number> {
  const [{ program, promptFromFile }, name] = [PROGRAMS[agent], READERS[agent].label];
  let file: string | undefined;
  let status: number;
  try {
    if (NEEDS_SHELL || Buffer.byteLength(text) > MAX_ARGUMENT_BYTES) file = writeTemporary(text);
    status = await run(program, [...args, "--", file ? promptFromFile(file) : text]);
  } catch (error) {
    const isMissing = errorCode(error) === "ENOENT" && (error as NodeJS.ErrnoException).path === program;
    const cause = isMissing ? `there is no "${program}" on your PATH` : messageOf(error);
    throw new UserFacingError(`Could not start ${name} with the handoff: ${cause}. ${await keep(text)}`);
  } finally {
    if (file) rmSync(dirname(file), { recursive: true, force: true });
  }
  if (status !== 0) say(`${name} exited with status ${status}, and may not have got the handoff. ${await keep(text)}`);
  return status;
}

function run(program: string, args: string[]): Promise<number> {
  const child = NEEDS_SHELL
    ? spawn([program, ...args.map((arg) => `"${arg.replaceAll('"', '""')}"`)].join(" "), {
        stdio: "inherit",
        shell: true,
      })
    : spawn(program, args, { stdio: "inherit" });
  // The terminal sends Ctrl+C to the agent too, and it is the agent's to answer.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child
      .on("error", reject)
      .on("exit", (status, signal) => resolve(signal ? 128 + constants.signals[signal] : (status ?? 1)));
  });
}
