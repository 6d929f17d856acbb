import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import { holdMessages, releaseMessages, returnToEditor } from "../switch/messages.ts";
import type { Successor } from "../switch/successor.ts";

/** What the user types while `leave` runs moves along with the work, or comes back if the session stays. */
export async function holdingMessages(session: Session, leave: () => Promise<void>): Promise<void> {
  holdMessages(session);
  try {
    await leave();
  } catch (error) {
    if (error instanceof Cancelled) returnToEditor(session);
    else if (!session.closed.aborted) void releaseMessages(session);
    throw error;
  }
}

/** A handoff with a story starts work. One without waits in the editor, to be read. */
export function startWith(
  { ctx }: Session,
  { text, route }: Pick<Checkpoint, "text" | "route">,
  { summary, started, inPrintMode }: Record<"summary" | "started" | "inPrintMode", string>,
): Pick<Successor, "start" | "notice"> {
  if (route !== "facts") return { start: { kind: "prompt", text }, notice: started };
  if (!ctx.hasUI)
    throw new UserFacingError(
      `A facts-only handoff is not started unread, and print mode has no editor. ${inPrintMode}`,
    );
  return {
    start: { kind: "editor", text },
    notice: `The facts-only handoff is in the editor (${summary}). Read it, then press Enter to start.`,
  };
}
