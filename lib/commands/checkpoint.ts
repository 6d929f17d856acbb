import { type Order, produce } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ session }: Runtime, order: Order): Promise<void> {
  const { summary, reused } = await produce(session, { ...order, verb: "checkpoint" });
  session.say(
    `${reused ? "Checkpoint already saved" : "Checkpoint saved"}: ${summary}. /handoff:copy copies it; /handoff continue goes on in a fresh session.`,
  );
}
