// What a new session is offered: the handoff that was parked for its directory, or one that nobody took up.
import { titleOf } from "../core/document/title.ts";
import { ago } from "../core/text/duration.ts";
import { messageOf } from "../core/text/errors.ts";
import { asFields, type Fields } from "../core/text/fields.ts";
import { clipEnd, oneLine } from "../core/text/text.ts";
import { isWaiting, listNotes, markNote, NOTE_MINUTES, type NoteFile, readNote } from "../store/notes.ts";
import { attempt } from "../system/files.ts";
import type { Dialogs, Host, Result } from "./host.ts";

/** Stands before a note in the model's context. */
export const NOTE_INTRO =
  "The user parked this handoff in an earlier session, as background for their message. Where the two differ, the message wins.";

const RECENT = { hours: 24, sessions: 5 };

const CHOICES = {
  use: "Send it along with my message",
  leave: "Not here: leave it for another new session",
  decline: "Not at all: keep it only in the list of earlier work",
};

/** These run before a session has a log, so they need no more of the host than this. */
export type NoteHost = Pick<Host, "cwd" | "store" | "commandName" | "notify">;

/** The line that a new session shows, if a note waits. `willAsk` says whether `receiveNote` gets a dialog. */
export function announceNote({ cwd, commandName }: NoteHost, willAsk: boolean): string | undefined {
  const [newest, ...older] = listNotes(cwd).filter((note) => isWaiting(note) && !addressOn(note));
  const next = willAsk ? "Your first prompt can take it along" : "It comes in with your first prompt";
  const others = older.length > 0 ? ` ${commandName("resume")} also has ${older.length} parked before it.` : "";
  return (
    newest &&
    `A handoff is waiting in this directory: ${describeNote(newest)}. ${next}; ${commandName("decline")} turns it down.${others}`
  );
}

/** The line that a new session shows, if the repository has a recent handoff that nobody took up. */
export function announceOpenWork({ cwd, store, commandName }: NoteHost): string | undefined {
  const declined = listNotes(cwd).filter(({ state, createdAt }) => state === "declined" && isRecent(createdAt));
  const declinedIds = declined.map((note) => attempt(() => readNote(note))?.handoffId);
  const open = store
    .latest(cwd, RECENT.sessions)
    .map(({ handoff }) => handoff)
    .find(({ id, createdAt }) => isRecent(createdAt) && !declinedIds.includes(id) && !store.continuation(id));
  return (
    open &&
    `Nobody has taken up the handoff "${titleOf(open.text, open.goal) ?? open.id}" (${ago(open.createdAt)}). ${commandName("resume")} starts from it.`
  );
}

function isRecent(time: number): boolean {
  return Date.now() - time < RECENT.hours * 3_600_000;
}

/**
 * For a session's first prompt: claims a waiting note and gives its text. Without `select` it takes the newest unasked.
 * A note with an address (`Host.noteAddress`) is passed over unless `isMine` accepts that.
 * It never throws. Give the text to `driftNotice` next.
 */
export async function receiveNote(
  host: NoteHost,
  select?: Dialogs["select"],
  isMine?: (address: Fields) => boolean,
): Promise<string | undefined> {
  try {
    const notes = listNotes(host.cwd).filter((note) => {
      const address = note.state === "waiting" && addressOn(note);
      return address ? isMine?.(address) : note.state === "waiting";
    });
    const expired = notes.filter((note) => !isWaiting(note) && markNote(note, "expired"));
    const waiting = notes.filter(isWaiting);
    if (waiting.length === 0 && expired.length > 0)
      host.notify(
        `A handoff left here is over ${NOTE_MINUTES} minutes old, so it has expired. ${host.commandName("resume")} still offers it.`,
        "info",
      );
    for (const note of select && waiting.length > 0 ? await choose(host, waiting, select) : waiting) {
      const claimed = markNote(note, "used");
      if (!claimed) continue;
      const { text, handoffId } = readNote(claimed);
      if (handoffId) host.store.markContinued(handoffId);
      host.notify("Picked up the handoff that was parked for this directory.", "info");
      return text;
    }
  } catch (error) {
    host.notify(`${messageOf(error)} ${host.commandName("resume")} may still have the handoff.`, "warning");
  }
  return undefined;
}

export function decline({ cwd, commandName, newSessionCommand }: NoteHost & Partial<Host>): Result {
  const declined = listNotes(cwd).filter((note) => isWaiting(note) && markNote(note, "declined"));
  const fresh = newSessionCommand ? ` For a session without one that already came in, use ${newSessionCommand}.` : "";
  return {
    message:
      declined.length > 0
        ? `Declined the parked handoff: no session gets it by itself. ${commandName("resume")} still offers it.`
        : `No parked handoff is waiting in this directory.${fresh}`,
  };
}

/** Gives the note that the user wants, or none. */
async function choose(host: NoteHost, waiting: NoteFile[], select: Dialogs["select"]): Promise<NoteFile[]> {
  const names = waiting.map(describeNote);
  const uses = names.map((name, at) => (at === 0 ? CHOICES.use : `Send the earlier one instead: ${name}`));
  const chosen = await select(`Use the parked handoff ${names[0]}?`, [...uses, CHOICES.leave, CHOICES.decline]);
  const note = waiting[uses.indexOf(chosen ?? "")];
  if (note) return [note];
  const left = "The parked handoff was not used. It waits for another new session.";
  host.notify(chosen === CHOICES.decline ? (decline(host).message ?? "") : left, "info");
  return [];
}

function addressOn(file: NoteFile): Fields | undefined {
  const address = attempt(() => readNote(file))?.detail?.address;
  return address === undefined ? undefined : asFields(address);
}

/** A damaged note is reported when it is taken. */
function describeNote(file: NoteFile): string {
  const note = attempt(() => readNote(file));
  const title = note?.goal ? clipEnd(oneLine(note.goal), 80) : titleOf(note?.text ?? "");
  return `"${title ?? "Handoff"}" (${ago(file.createdAt)})`;
}
