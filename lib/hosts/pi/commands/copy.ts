import { unfinishedImages } from "../../../core/record/turns.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { plural } from "../../../core/text/text.ts";
import { queueCheckpoint } from "../checkpoint/queue.ts";
import { optionsToRepeat } from "../checkpoint/store.ts";
import { copy } from "../session/clipboard.ts";
import { recordOf } from "../session/record.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost, request: CommandRequest): Promise<void> {
  const { checkpoint, summary } = await queueCheckpoint(session, { ...request, verb: "copy" });
  const images = unfinishedImages(recordOf(session).steps);
  if (images > 0)
    session.say(
      `A copied handoff is only text, so it leaves ${plural(images, "image")} of your unfinished request behind. Attach what is needed again, or use /handoff continue.`,
      "warning",
    );
  if (!session.ctx.hasUI) {
    await session.print(checkpoint.text);
    session.say(`Handoff: ${summary}.`);
    return;
  }
  request.progress?.stage("copying");
  const delivery = await copy(checkpoint.text);
  if (delivery.kind === "failed") {
    const again = optionsToRepeat(checkpoint);
    throw new UserFacingError(
      `The handoff did not reach the clipboard. ${delivery.cause}. It is kept in this session: /handoff show displays it, /handoff save ${again} writes it to a file, and /handoff:copy ${again} tries again.`,
    );
  }
  session.say(
    delivery.kind === "copied"
      ? `Copied the handoff: ${summary}. Paste it into a new session (/new).`
      : `Handoff sent to your terminal: ${summary}. Paste it into a new session (/new); if it did not arrive, use /handoff show.`,
  );
}
