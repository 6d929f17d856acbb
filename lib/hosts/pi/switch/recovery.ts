import { SessionManager } from "@earendil-works/pi-coding-agent";
import { isUserMessage } from "../../../agents/pi/branch.ts";
import { arrivalEntry, storedEntries } from "../../../agents/pi/entries.ts";
import { messageIn } from "../../../agents/pi/log.ts";
import { isPlanState } from "../../../agents/pi/plan-mode.ts";
import { contentText } from "../../../core/text/fields.ts";
import type { Session } from "../session/session.ts";
import { clearPending, type Pending, pendingSwitch, putInEditor } from "./messages.ts";
import { adoptTools, narrowingNotice } from "./permissions.ts";
import { restoreModel } from "./take-over.ts";

/** In a session that is opened again: picks up what an exit or a kill cut short. */
export function recover(session: Session, isAutoOn: boolean): void {
  recoverSwitch(session, isAutoOn);
  restoreUnsent(session);
}

/** Pi restores a session's tools from its first request on. A successor that has only waited has made none. */
export function recoverTools(session: Session): void {
  const branch = session.branch();
  const hasOwnTools =
    branch.some((entry) => ["system", "assistant"].includes(String(messageIn(entry).role))) ||
    branch.filter(isPlanState).length > 1;
  const withheld = hasOwnTools ? [] : adoptTools(session);
  if (withheld.length > 0) session.say(narrowingNotice(withheld), "warning");
}

function recoverSwitch(session: Session, isAutoOn: boolean): void {
  const { cwd, sessionManager } = session.ctx;
  const pending = pendingSwitch(session);
  // A successor that was saved has the messages, and speaks for itself.
  if (!pending || (pending.next && SessionManager.findById(cwd, pending.next, sessionManager.getSessionDir()))) return;
  const branch = session.branch();
  const sent = branch.slice(pending.at).filter(isUserMessage);
  const messages = pending.messages.filter(
    (text) => !sent.some((entry) => contentText(messageIn(entry).content) === text),
  );
  if (messages.length > 0) session.store("handoff-unsent", { messages });
  clearPending(session);
  const arrival = arrivalEntry(branch);
  if (arrival && pending.chain === "arriving") restoreModel(session, arrival).catch((error) => session.report(error));
  if (pending.chain) session.say(chainNotice(pending, arrival?.chain?.part ?? 1, isAutoOn), "warning");
}

function chainNotice({ chain }: Pending, part: number, isAutoOn: boolean): string {
  const where =
    chain === "arriving"
      ? `Pi was closed while part ${part} was taking over. This is part ${part}, and it has the handoff.`
      : `Pi was closed during the handoff from part ${part}, and there is no part ${part + 1}. The work is still here.`;
  return `${where} Send a message to go on. Auto handoff is ${isAutoOn ? "on" : "off: /handoff auto on turns it on"}.`;
}

function restoreUnsent(session: Session): void {
  const branch = session.branch();
  const texts = storedEntries("handoff-unsent", branch.slice(branch.findLastIndex(isUserMessage) + 1)).flatMap(
    ({ messages }) => messages,
  );
  const missing = texts.filter((text) => !session.ctx.ui.getEditorText().includes(text));
  if (missing.length === 0) return;
  putInEditor(session.ctx, missing);
  session.say("What you typed during the last handoff was never sent. It is back in the editor.");
}
