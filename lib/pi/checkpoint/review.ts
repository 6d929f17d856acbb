import { textsOf } from "../../core/record/texts.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { scrubberFor } from "../../core/text/redact.ts";
import type { Checkpoint } from "../../readers/pi/entries.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { storeCheckpoint } from "./store.ts";

export async function review(
  session: Session,
  checkpoint: Checkpoint,
  { progress }: CommandRequest,
): Promise<Checkpoint> {
  const dialog = (): Promise<string | undefined> => session.ctx.ui.editor("Review the handoff", checkpoint.text);
  const edited = await (progress?.aside(dialog) ?? dialog());
  if (edited === undefined) throw new Cancelled();
  const text = scrubberFor(textsOf(recordOf(session).steps))(edited).trim();
  if (text) return { ...checkpoint, text, edited: checkpoint.edited || text !== checkpoint.text };
  storeCheckpoint(session, checkpoint);
  throw new UserFacingError(
    "The edited handoff was empty, so nothing was delivered. The draft is kept: use --last to get it.",
  );
}
