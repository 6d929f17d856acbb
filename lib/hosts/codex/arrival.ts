// How a handoff comes into a session. A plugin cannot open one, so `continue` leaves a note, and the user types /clear.
// Several terminals may work in one directory, so the note has an address that says which new session it is for.
import { driftNotice } from "../../app/drift.ts";
import type { Host } from "../../app/host.ts";
import { NOTE_INTRO, receiveNote } from "../../app/notes.ts";
import { handoffIdIn } from "../../core/document/locate.ts";
import { asFields } from "../../core/text/fields.ts";
import { isWaiting, listNotes, markNote, type NoteFile, readNote } from "../../store/notes.ts";
import { attempt, isRunning } from "../../system/files.ts";
import { type CodexSession, hasMovedOn } from "./session.ts";

/** The session that left the note. */
type Address = {
  session: string;
  /** The process of its Codex. By default, all terminals share one. */
  owner: number;
  time: number;
  logPath?: string;
  logSize: number;
};

const WENT_ON = "This handoff may be out of date: work went on in the earlier session after it was written.";

export function noteAddress(session: CodexSession): Address {
  const { session_id, owner } = session.input;
  return { session: session_id, owner, time: Date.now(), logPath: session.logPath, logSize: session.logSize() };
}

/** A session's later `continue` or `resume` takes the place of its earlier one, which no /clear should bring back. */
export function replaceOlderNotes({ cwd, session }: Host): void {
  const [, ...older] = addressedNotes(cwd).filter(({ address }) => address.session === session.source().id);
  for (const { file } of older) attempt(() => markNote(file, "replaced"));
}

/** For a new session's first prompt. `source` is "clear" or "startup". Gives what the model should be told. */
export async function receiveWaiting(host: Host, session: CodexSession, source: string): Promise<string[]> {
  const { client, createdAt } = session.origin();
  if (client === "script") return [];
  const { owner } = session.input;
  const isOurs = (address: Address): boolean => address.owner === owner || !isRunning(address.owner);
  // With one Codex behind all terminals, a plain start may be any of them. An app has no /clear.
  const follows = (address: Address): boolean =>
    isOurs(address) && address.time <= createdAt && (source === "clear" || client === "app" || address.owner !== owner);
  const waiting = addressedNotes(host.cwd).filter(({ address }) => isOurs(address));
  const [first, second] = waiting.filter(({ address }) => follows(address));
  if (second) {
    const choose = `type /clear, and choose with ${host.commandName("resume")}`;
    host.notify(
      `Several sessions have left a handoff in this directory, so none came in. To get one, ${choose}.`,
      "warning",
    );
    return [];
  }
  // Otherwise a parked note may come in, or the news that ours has expired.
  const note = first ? claim(host, first.file) : await receiveNote(host, undefined, (to) => follows(to as Address));
  if (!note && waiting.length > 0)
    host.notify(
      "A handoff is waiting for /clear in this directory, and did not come in here. Type /clear to start from it.",
      "info",
    );
  if (!note) return [];
  const isStale = first && hasMovedOn(first.address.logPath ?? "", first.address.logSize);
  if (isStale) host.notify(WENT_ON, "warning");
  return [NOTE_INTRO, note, ...(isStale ? [WENT_ON] : []), ...(await takeUp(host, note))];
}

/** Undefined if another session was quicker. */
function claim({ notify }: Host, file: NoteFile): string | undefined {
  const claimed = markNote(file, "used");
  if (claimed) notify("The handoff from your last session came in with this message.", "info");
  return claimed && readNote(claimed).text;
}

/** Notes that this session has a handoff now, and tells the user of drift. Gives what the model should be told. */
export async function takeUp(host: Host, handoff: string): Promise<string[]> {
  const id = handoffIdIn(handoff);
  host.store.markContinued(id ?? "", host.session.source());
  // It may have come by a paste, and must not come again after the next /clear.
  for (const { file, handoffId } of addressedNotes(host.cwd))
    if (id && handoffId === id) attempt(() => markNote(file, "used"));
  // A note is claimed by now, so no failure here may keep it from the model.
  const drift = await driftNotice(host.cwd, handoff).catch(() => undefined);
  if (drift) host.notify(drift, "warning");
  return drift ? [drift] : [];
}

/** Newest first. */
function addressedNotes(cwd: string): { file: NoteFile; address: Address; handoffId?: string }[] {
  return listNotes(cwd)
    .filter(isWaiting)
    .flatMap((file) => {
      const { detail, handoffId } = attempt(() => readNote(file)) ?? {};
      const address = asFields(detail?.address);
      return Number(address.owner) > 0 ? [{ file, handoffId, address: address as Address }] : [];
    });
}
