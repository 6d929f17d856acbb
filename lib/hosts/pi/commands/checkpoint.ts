import { queueCheckpoint } from "../checkpoint/queue.ts";
import { isOnlyInMemory } from "../checkpoint/store.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost, request: CommandRequest): Promise<void> {
  const { checkpoint, summary, reused } = await queueCheckpoint(session, { ...request, verb: "checkpoint" });
  const saved = checkpoint.failed ? "Kept the facts-only handoff" : `Checkpoint ${reused ? "already " : ""}saved`;
  session.say(
    `${isOnlyInMemory(session) ? "Checkpoint made, but not saved" : saved}: ${summary}. /handoff:copy copies it; /handoff continue goes on in a fresh session.`,
  );
}
