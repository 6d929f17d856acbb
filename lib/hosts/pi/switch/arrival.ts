import type { BeforeAgentStartEventResult } from "@earendil-works/pi-coding-agent";
import { ARRIVAL_MESSAGE, arrivedHandoff, isUserMessage } from "../../../agents/pi/branch.ts";
import { arrivalEntry } from "../../../agents/pi/entries.ts";
import { splitUserMessage } from "../../../agents/pi/user-message.ts";
import { keepTakingTurns } from "../model/take-turns.ts";
import { replyOf } from "../session/replies.ts";
import type { Session } from "../session/session.ts";
import { load } from "../startup/load.ts";
import { hideDrift, showDrift } from "./drift-view.ts";
import { nameAfterPaste } from "./names.ts";
import { announce, offerNote } from "./note-offer.ts";
import { activateRecall } from "./recall-tool.ts";

const NOTE_INTRO =
  "The user parked this handoff in an earlier session, as background for their message. Where the two differ, the message wins.";

/** Before a run: brings in a parked note, tells of drift, and turns on recall. `prompt` is what the user sent. */
export async function receive(
  session: Session,
  prompt: string | undefined,
): Promise<BeforeAgentStartEventResult | undefined> {
  const branch = session.branch();
  const pasted = splitUserMessage(prompt ?? "").handoff;
  const earlier = arrivedHandoff(branch);
  const note = prompt !== undefined && !pasted ? await noteFor(session) : undefined;
  if (!pasted && !earlier && !note) return undefined;
  activateRecall(session);
  keepTakingTurns(session);
  if (pasted) nameAfterPaste(session, pasted);

  // A part of a chain that waited meets the workspace only with the user's first message.
  const waited = prompt !== undefined && !branch.some(replyOf) ? earlier : undefined;
  const arriving = pasted ?? note ?? waited;
  const drift = arriving && (await (await load(() => import("./drift-notice.ts"))).driftNotice(session, arriving));
  if (drift) showDrift(session, drift);
  else if (prompt !== undefined) hideDrift(session);
  if (note)
    return {
      message: {
        customType: ARRIVAL_MESSAGE,
        content: [NOTE_INTRO, note, drift].filter(Boolean).join("\n\n"),
        display: true,
      },
    };
  return drift ? { message: { customType: "handoff-drift", content: drift, display: false } } : undefined;
}

/** A message that is queued into a run starts none, so `receive` would never see it. */
export async function receiveQueued(session: Session, text: string): Promise<void> {
  const message = splitUserMessage(text).handoff && (await receive(session, text))?.message;
  if (message) session.pi.sendMessage(message, { triggerTurn: false });
}

async function noteFor(session: Session): Promise<string | undefined> {
  if (isUntouched(session)) return offerNote(session);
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

export async function announceNote(session: Session): Promise<void> {
  if (isUntouched(session)) await announce(session);
}
