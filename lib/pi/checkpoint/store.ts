import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { checkpointsOn } from "../../readers/pi/checkpoints.ts";
import type { Checkpoint } from "../../readers/pi/entries.ts";
import type { Session } from "../session/session.ts";

export function lastHandoff(session: Session): Checkpoint {
  const last = checkpointsOn(session.branch()).at(-1);
  if (!last) throw new UserFacingError("There is no handoff on this branch yet. Make one with /handoff:copy.");
  return last;
}

/** A session file that cannot be written must not cost the user the handoff. */
export function storeCheckpoint(session: Session, checkpoint: Checkpoint): void {
  try {
    session.store("handoff-checkpoint", checkpoint);
  } catch (error) {
    session.say(
      `The handoff could not be written to the session file: ${messageOf(error)}. Copy it before you quit Pi.`,
      "warning",
    );
  }
}

/** For a delivery that failed. Print mode stores nothing, so there the text goes to standard output. */
export async function stillInSession(session: Session, checkpoint: Checkpoint, verb: string): Promise<string> {
  if (session.ctx.hasUI)
    return `It is kept in this session: /handoff show displays it, and /handoff ${verb} --last tries again.`;
  await session.print(checkpoint.text);
  return "It is on standard output instead.";
}
