import { queueCheckpoint } from "../checkpoint/queue.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost, request: CommandRequest): Promise<void> {
  const { summary, reused } = await queueCheckpoint(session, { ...request, verb: "checkpoint" });
  session.say(
    `${reused ? "Checkpoint already saved" : "Checkpoint saved"}: ${summary}. /handoff:copy copies it; /handoff continue goes on in a fresh session.`,
  );
}
