// The verbs that make this session's handoff and deliver it: to the session itself, the clipboard, a note or a new session.
import { existsSync } from "node:fs";
import { handoffIdIn } from "../../core/document/locate.ts";
import { unfinishedImages } from "../../core/record/turns.ts";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { plural } from "../../core/text/text.ts";
import { isWaiting, keepNote, listNotes, NOTE_MINUTES } from "../../store/notes.ts";
import { getHandoff, type MadeHandoff } from "../checkpoint.ts";
import type { CommandRequest, Host, NextSession, Result } from "../host.ts";
import { optionsToRepeat } from "../reuse.ts";

export async function checkpoint(host: Host, request: CommandRequest): Promise<Result> {
  const { checkpoint, summary, built, kept } = await getHandoff(host, { ...request, verb: "checkpoint" });
  const saved = checkpoint.failed ? "Kept the facts-only handoff" : `Checkpoint ${built ? "" : "already "}saved`;
  const next = `${host.commandName("copy")} copies it; ${host.commandName("continue")} goes on in a fresh session.`;
  return { message: `${kept === "stored" ? saved : "Checkpoint made, but not saved"}: ${summary}. ${next}` };
}

export async function copy(host: Host, request: CommandRequest): Promise<Result> {
  const { commandName: name, newSessionCommand } = host;
  const { checkpoint, summary, kept } = await getHandoff(host, { ...request, verb: "copy" });
  const images = unfinishedImages(host.session.record().steps);
  if (images > 0)
    host.notify(
      `A copied handoff is only text, so it leaves ${plural(images, "image")} of your unfinished request behind. Attach what is needed again${host.openSession ? `, or use ${name("continue")}` : ""}.`,
      "warning",
    );
  if (!host.copy) return { output: checkpoint.text, message: `Handoff: ${summary}.` };
  request.progress?.stage("copying");
  const delivery = await host.copy(checkpoint.text);
  if (delivery.kind === "failed") {
    const [failure, again] = [
      `The handoff did not reach the clipboard. ${delivery.cause}.`,
      optionsToRepeat(checkpoint),
    ];
    if (kept === "no") return { output: checkpoint.text, failure: `${failure} It is printed instead.` };
    throw new UserFacingError(
      `${failure} It is kept in this session: ${name("show")} displays it, ${name("save")} ${again} writes it to a file, and ${name("copy")} ${again} tries again.`,
    );
  }
  const paste = `Paste it into a new session${newSessionCommand ? ` (${newSessionCommand})` : ""}`;
  return {
    message:
      delivery.kind === "copied"
        ? `Copied the handoff: ${summary}. ${paste}.`
        : `Handoff sent to your terminal: ${summary}. ${paste}; if it did not arrive, use ${name("show")}.`,
  };
}

export async function park(host: Host, request: CommandRequest): Promise<Result> {
  const made = await getHandoff(host, { ...request, verb: "park" });
  const { text, goal, id } = made.checkpoint;
  const hasOthers = listNotes(host.cwd).some(isWaiting);
  try {
    if (!existsSync(host.cwd)) throw new Error("This session's directory no longer exists.");
    keepNote(host.cwd, { text, goal: goal || undefined, handoffId: id });
  } catch (error) {
    return undelivered(host, made, "park", `Could not park the handoff. ${messageOf(error)}`);
  }
  const older = hasOthers ? " The note that you parked before still waits, behind this one." : "";
  return {
    message: `Parked the handoff: ${made.summary}. The next new session in this directory gets it, within ${NOTE_MINUTES} minutes.${older}`,
  };
}

export function continueWork(host: Host, request: CommandRequest): Promise<Result> {
  return leave(host, request, () => continuation(host, request));
}

/** The session that goes on with the open one's work. */
export async function continuation(host: Host, request: CommandRequest): Promise<NextSession> {
  const made = await getHandoff(host, { ...request, verb: "continue" });
  const source = host.session.source();
  const old = source.logPath ? " The old one is in /resume." : "";
  return { ...nextSession(made), from: source, notice: `Continuing in a new session: ${made.summary}.${old}` };
}

/** A handoff with a story starts work. One without waits to be read. */
export function nextSession({
  checkpoint,
  summary,
  warnings,
  successorModel,
}: MadeHandoff): Omit<NextSession, "notice"> {
  const readFirst = {
    reason: "It is facts-only",
    notice: `The facts-only handoff is in the editor (${summary}). Read it, then press Enter to start.`,
    refusal: "A facts-only handoff is not started unread",
  };
  const { text, goal, route } = checkpoint;
  return { text, goal, warnings, model: successorModel, readFirst: route === "facts" ? readFirst : undefined };
}

/** Opens the session that `prepare` describes. In a host that cannot, the user opens it, and a note brings the handoff. */
export function leave(host: Host, request: CommandRequest, prepare: () => Promise<NextSession>): Promise<Result> {
  const go = async (): Promise<Result> => {
    request.signal?.throwIfAborted();
    const next = await prepare();
    request.progress?.end();
    if (!host.openSession) return leaveNote(host, next);
    await host.openSession({ ...next, model: next.model ?? request.model });
    return {};
  };
  return host.whileLeaving?.(go) ?? go();
}

function leaveNote(host: Host, { text, goal, readFirst, from, warnings }: NextSession): Result {
  const { cwd, newSessionCommand, commandName, session } = host;
  for (const warning of warnings) host.notify(warning, "warning");
  try {
    const detail = host.noteAddress && { address: host.noteAddress() };
    keepNote(cwd, { text, goal: goal || undefined, handoffId: handoffIdIn(text), detail });
  } catch (error) {
    return {
      output: text,
      failure: `${messageOf(error)} The handoff is printed instead: paste it into a new session.`,
    };
  }
  const open = newSessionCommand ? `Type ${newSessionCommand}` : "Start a new session in this directory";
  const message = `The handoff is ready. ${open}, then send any message, such as "go on": the handoff comes in with it, within ${NOTE_MINUTES} minutes.`;
  // Nobody sees a note arrive, so this is the one chance to read it.
  const where = from?.id === session.source().id ? `: ${commandName("show")} displays it` : "";
  return { message: readFirst ? `${message} ${readFirst.reason}, so read it first${where}.` : message };
}

/** For a delivery that failed: says where the handoff still is or, if it is nowhere, gives its text. */
export function undelivered({ commandName: name }: Host, made: MadeHandoff, verb: string, failure: string): Result {
  const { checkpoint, kept } = made;
  if (kept === "no") return { output: checkpoint.text, failure: `${failure} It is printed instead.` };
  throw new UserFacingError(
    `${failure} It is kept in this session: ${name("show")} displays it, and ${name(verb)} ${optionsToRepeat(checkpoint)} tries again.`,
  );
}
