// What happens when a handoff comes into a Pi session: pasted, as a parked note, or by a switch.

import type { BeforeAgentStartEventResult, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { ARRIVAL_MESSAGE, arrivedHandoff, isUserMessage, splitUserMessage } from "../../../agents/pi/branch.ts";
import { arrivalEntry } from "../../../agents/pi/entries.ts";
import type { Host } from "../../../app/host.ts";
import { load } from "../../../app/load.ts";
import { announceNote, announceOpenWork, NOTE_INTRO, receiveNote } from "../../../app/notes.ts";
import { handoffIdIn } from "../../../core/document/locate.ts";
import { asFields } from "../../../core/text/fields.ts";
import { clipEnd } from "../../../core/text/text.ts";
import { keepTakingTurns } from "../model/take-turns.ts";
import type { Session } from "../session/session.ts";
import { replyOf } from "../session/session.ts";
import { nameAfterPaste } from "./names.ts";
import { activateRecall } from "./recall.ts";

/** Before a run: brings in a parked note, tells of drift, and turns on recall. `prompt` is what the user sent. */
export async function receive(
  session: Session,
  host: Host,
  prompt: string | undefined,
): Promise<BeforeAgentStartEventResult | undefined> {
  const branch = session.branch();
  const pasted = splitUserMessage(prompt ?? "").handoff;
  const earlier = arrivedHandoff(branch);
  const note = prompt !== undefined && !pasted ? await noteFor(session, host) : undefined;
  const handoff = pasted ?? note ?? earlier;
  if (handoff || branch.some(isKeptThroughCompaction)) activateRecall(session, host);
  if (!handoff) return undefined;
  keepTakingTurns(session);
  if (pasted) nameAfterPaste(session, pasted);
  if (session.isSaved()) host.store.markContinued(handoffIdIn(handoff) ?? "", session.source());

  // A part of a chain that waited meets the workspace only with the user's first message.
  const isArriving = pasted || note || (prompt !== undefined && !branch.some(replyOf));
  const drift = isArriving ? await findDrift(host.cwd, handoff) : undefined;
  if (drift) showDrift(session, drift);
  else if (prompt !== undefined) hideDrift(session);
  return { message: messageFor(note, drift) };
}

function messageFor(note: string | undefined, drift: string | undefined): BeforeAgentStartEventResult["message"] {
  const content = [NOTE_INTRO, note, drift].filter(Boolean).join("\n\n");
  if (note) return { customType: ARRIVAL_MESSAGE, content, display: true };
  return drift ? { customType: "handoff-drift", content: drift, display: false } : undefined;
}

/** A message that is queued into a run starts none, so `receive` would never see it. */
export async function receiveQueued(session: Session, host: Host, text: string): Promise<void> {
  const message = splitUserMessage(text).handoff && (await receive(session, host, text))?.message;
  if (message) session.pi.sendMessage(message, { triggerTurn: false });
}

/** Our note after a compaction, or our handoff as its summary. */
export function isKeptThroughCompaction(entry: SessionEntry): boolean {
  if (entry.type === "compaction") return asFields(entry.details).handoff === true;
  return entry.type === "custom_message" && entry.customType === "handoff-kept";
}

async function findDrift(cwd: string, handoff: string): Promise<string | undefined> {
  return (await load(() => import("../../../app/drift.ts"))).driftNotice(cwd, handoff);
}

async function noteFor(session: Session, host: Host): Promise<string | undefined> {
  // An RPC client may never answer, so it is not asked.
  if (isUntouched(session)) return receiveNote(host, session.ctx.mode === "tui" ? host.dialogs?.select : undefined);
  if (session.branch().some(isUserMessage)) return undefined;
  // The first prompt is being edited in /tree, and the note that came with it is on the branch that was left.
  return arrivedHandoff(session.ctx.sessionManager.getEntries().filter((entry) => entry.type === "custom_message"));
}

function isUntouched(session: Session): boolean {
  const { sessionManager } = session.ctx;
  const entries = sessionManager.getEntries();
  return (
    session.isAttended() &&
    !entries.some((entry) => isUserMessage(entry) || replyOf(entry)) &&
    !arrivalEntry(entries) &&
    !sessionManager.getHeader()?.parentSession
  );
}

/** In a new session: says what earlier work it could take up. */
export function announce(session: Session, host: Host): void {
  if (!isUntouched(session)) return;
  const line = announceNote(host, session.ctx.mode === "tui") ?? announceOpenWork(host);
  if (line) session.say(line);
}

const KEY = "handoff-drift";
const MAX_LINE = 220;

/** A notice would scroll away under the pasted handoff and the reply, so in a terminal it stands above the editor. */
function showDrift(session: Session, drift: string): void {
  if (session.ctx.mode !== "tui") {
    session.say(drift, "warning");
    return;
  }
  const [title = "", ...lines] = drift.split("\n").map((line) => clipEnd(line, MAX_LINE));
  session.ctx.ui.setWidget(KEY, (_tui, theme) => {
    const footer = theme.fg("muted", "The model has been told. This goes away with your next message.");
    return new Text([theme.fg("warning", theme.bold(title)), ...lines, footer].join("\n"), 1, 0);
  });
}

function hideDrift({ ctx }: Session): void {
  if (ctx.mode === "tui") ctx.ui.setWidget(KEY, undefined);
}
