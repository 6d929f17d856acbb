import { titleOf } from "../../../core/document/title.ts";
import { ago } from "../../../core/text/duration.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { fileProblem } from "../../../system/files.ts";
import type { Session } from "../session/session.ts";
import { isWaiting, listNotes, markNote, NOTE_MINUTES, readNote, takeNote } from "./parked-notes.ts";

const CHOICES = {
  use: "Send it along with my message",
  leave: "Not here: leave it for another new session",
  decline: "Not at all: keep it only in /handoff resume",
};

export async function announce(session: Session): Promise<void> {
  const note = await describeWaiting(session.ctx.cwd);
  const next =
    session.ctx.mode === "tui" ? "Your first prompt can take it along" : "It comes in with your first prompt";
  if (note) session.say(`A handoff is waiting in this directory: ${note}. ${next}; /handoff decline turns it down.`);
}

/** The parked note's text, if there is one and the user wants it. An RPC client may never answer, so it is not asked. */
export async function offerNote(session: Session): Promise<string | undefined> {
  const { cwd, mode, ui } = session.ctx;
  try {
    const note = mode === "tui" ? await describeWaiting(cwd) : undefined;
    const chosen = note ? await ui.select(`Use the parked handoff ${note}?`, Object.values(CHOICES)) : CHOICES.use;
    if (chosen === CHOICES.use) return await take(session);
    if (chosen === CHOICES.decline) await declineNote(session);
    else session.say("The parked handoff was not used. It waits for another new session.");
  } catch (error) {
    const unexpected = `The parked note could not be taken: ${fileProblem(error)}. Try /handoff resume.`;
    session.say(error instanceof UserFacingError ? error.message : unexpected, "warning");
  }
  return undefined;
}

export async function declineNote(session: Session): Promise<void> {
  const waiting = (await listNotes(session.ctx.cwd)).filter(isWaiting);
  const declined = await Promise.all(waiting.map((note) => markNote(note, "declined")));
  session.say(
    declined.some(Boolean)
      ? "Declined the parked handoff: no session gets it by itself. /handoff resume still offers it."
      : "No parked handoff is waiting in this directory. For a session without one that already came in, use /new.",
  );
}

async function describeWaiting(cwd: string): Promise<string | undefined> {
  const file = (await listNotes(cwd)).find(isWaiting);
  // A damaged or expired note is reported when it is taken.
  const note = file && (await readNote(file).catch(() => undefined));
  if (!note || !isWaiting({ state: "waiting", createdAt: note.createdAt })) return undefined;
  return `"${titleOf(note.text) ?? "Handoff"}" (${ago(note.createdAt)})`;
}

async function take(session: Session): Promise<string | undefined> {
  const note = await takeNote(session.ctx.cwd);
  if (note === "expired")
    session.say(
      `A handoff left here is over ${NOTE_MINUTES} minutes old, so it has expired. /handoff resume still offers it.`,
    );
  if (typeof note !== "object") return undefined;
  session.say("Picked up the handoff that was parked for this directory.");
  return note.text;
}
