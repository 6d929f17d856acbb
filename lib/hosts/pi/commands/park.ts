import { existsSync } from "node:fs";
import { UserFacingError } from "../../../core/text/errors.ts";
import { fileProblem } from "../../../system/files.ts";
import { queueCheckpoint } from "../checkpoint/queue.ts";
import { stillInSession } from "../checkpoint/store.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { NOTE_MINUTES, parkNote } from "../switch/parked-notes.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost, request: CommandRequest): Promise<void> {
  const { checkpoint, summary } = await queueCheckpoint(session, { ...request, verb: "park" });
  const replaced = await parkNote(session.ctx.cwd, checkpoint.text).catch(async (error) => {
    const cause = existsSync(session.ctx.cwd) ? fileProblem(error) : "this session's directory no longer exists";
    throw new UserFacingError(
      `Could not park the handoff: ${cause}. ${await stillInSession(session, checkpoint, "park")}`,
    );
  });
  const older = replaced ? " It replaced an earlier note, which /handoff resume still offers." : "";
  session.say(
    `Parked the handoff: ${summary}. The next new session in this directory gets it, within ${NOTE_MINUTES} minutes.${older}`,
  );
}
