import { constants } from "node:os";
import { AGENT_TABLE, AGENTS, type Agent } from "../../agents/agents.ts";
import type { Launch } from "../../agents/reader.ts";
import type { Mode } from "../../core/record/record.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { inPrivateFolder, startProblem, startProgram } from "../../system/command-writer.ts";
import { keep, say } from "./terminal.ts";

/** Runs the agent here, with the handoff as its first prompt, and gives its exit status. */
export async function startAgent(agent: Agent, args: string[], text: string, mode?: Mode["name"]): Promise<number> {
  const { name, label, start } = AGENT_TABLE[agent];
  const { successor } = await start();
  const status = await inPrivateFolder(async (folder) => {
    const launch = await successor({ text, folder, args, mode });
    return run(name, launch).finally(launch.cleanUp);
  }).catch(async (error) => {
    throw new UserFacingError(`Could not start ${label} with the handoff: ${startProblem(error)}. ${await keep(text)}`);
  });
  if (status !== 0) say(`${label} exited with status ${status}, and may not have got the handoff. ${await keep(text)}`);
  return status;
}

function run(name: string, { args, input, env, remark }: Launch): Promise<number> {
  if (remark) say(remark);
  // The new session is not inside the one that we may be running in.
  const outside = Object.fromEntries(
    AGENTS.flatMap((agent) => AGENT_TABLE[agent].sessionVariable ?? []).map((variable) => [variable, undefined]),
  );
  const child = startProgram(
    { name, args, env: { ...outside, ...env } },
    { stdio: [input === undefined ? "inherit" : "pipe", "inherit", "inherit"] },
  );
  // An agent that fails at once reads nothing, and its exit status says so.
  child.stdin?.on("error", () => undefined).end(input);
  // The terminal sends Ctrl+C to the agent too, and it is the agent's to answer.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child
      .on("error", reject)
      .on("exit", (status, signal) => resolve(signal ? 128 + constants.signals[signal] : (status ?? 1)));
  });
}
