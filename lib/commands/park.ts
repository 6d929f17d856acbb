import { Failure } from "../failure.ts";
import { fileProblem } from "../host/files.ts";
import { NOTE_MINUTES, parkNote } from "../host/parked-notes.ts";
import { type Order, produce, stillInSession } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ session }: Runtime, order: Order): Promise<void> {
  const { checkpoint, summary } = await produce(session, order);
  const replaced = await parkNote(session.ctx.cwd, checkpoint.text).catch(async (error) => {
    throw new Failure(
      `Could not park the handoff: ${fileProblem(error)}. ${await stillInSession(session, checkpoint, "park")}`,
    );
  });
  const older = replaced ? " It replaced an earlier note, which /handoff resume still offers." : "";
  session.say(
    `Parked the handoff: ${summary}. The next new session in this directory gets it, within ${NOTE_MINUTES} minutes.${older}`,
  );
}
