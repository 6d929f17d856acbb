import { setTimeout as sleep } from "node:timers/promises";
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type EntryData, storedEntries } from "../../../agents/pi/entries.ts";
import type { Step } from "../../../core/record/record.ts";
import { sessionScrubber } from "../../../core/record/texts.ts";
import { Cancelled } from "../../../core/text/errors.ts";
import { clipEnd, oneLine } from "../../../core/text/text.ts";
import type { HeldMessage, Inbox } from "../session/inbox.ts";
import type { Session } from "../session/session.ts";

const POLL_MS = 5;
const START_DEADLINE_MS = 10_000;

/** The ways into a session: Pi's API for this one, or the context of one that has just been opened. */
export type Sender = Pick<ExtensionAPI, "sendUserMessage" | "sendMessage">;

export type Opening = { kind: "prompt"; text: string; images?: ImageContent[] } | { kind: "goOn"; text: string };

/** Each is stored before it is shown as held, so that it outlasts a kill. */
export function holdMessages(session: Session, chain?: "leaving"): void {
  session.inbox.hold(({ text }) => {
    markPending(session, pendingNow(session, chain));
    session.say(`Held until the handoff is done: ${clipEnd(oneLine(text), 80)}`);
  });
  if (chain) markPending(session, pendingNow(session, chain));
}

/** Starts work with `opening`, if any, and hands over the held messages in order. Gives the texts that Pi did not take. */
export async function deliver(inbox: Inbox, to: Sender, ctx: ExtensionContext, opening?: Opening): Promise<string[]> {
  // Pi answers steering before follow-ups, so after one follow-up the rest must queue behind it.
  let deliverAs: "steer" | "followUp" = "steer";
  const send = ({ text, images = [], streamingBehavior }: HeldMessage): Promise<boolean> => {
    if (streamingBehavior === "followUp") deliverAs = "followUp";
    return accepted(ctx, () =>
      to.sendUserMessage([{ type: "text", text }, ...images], { deliverAs, expandPromptTemplates: true }),
    );
  };
  let opened = true;
  const open = async (): Promise<boolean> => {
    if (opening?.kind === "prompt") {
      const content = [{ type: "text" as const, text: opening.text }, ...(opening.images ?? [])];
      opened = await accepted(ctx, () => to.sendUserMessage(content, { deliverAs }));
    }
    if (opening?.kind === "goOn") {
      // A steering message may say "stop", so it starts the run itself and no step comes before it.
      const triggerTurn = !inbox.startsWithSteering();
      await accepted(ctx, () =>
        to.sendMessage({ customType: "handoff-go-on", content: opening.text, display: true }, { triggerTurn }),
      );
    }
    return opened;
  };
  const refused = (await inbox.replay(send, open)).map(({ text }) => text);
  return opening && !opened ? [opening.text, ...refused] : refused;
}

/** Pi's promise for a prompt lasts the whole run, so this waits only until the message is in. */
async function accepted(ctx: ExtensionContext, send: () => unknown): Promise<boolean> {
  try {
    const leaf = ctx.sessionManager.getLeafId();
    let isRefused = false;
    Promise.resolve(send()).catch(() => {
      isRefused = true;
    });
    for (let waited = 0; waited < START_DEADLINE_MS; waited += POLL_MS) {
      await sleep(POLL_MS);
      if (isRefused) return false;
      if (!ctx.isIdle() || ctx.sessionManager.getLeafId() !== leaf) return true;
    }
  } catch {
    // The session was closed under us.
  }
  return false;
}

export function putInEditor({ ui }: ExtensionContext, texts: string[]): void {
  if (texts.length > 0) ui.setEditorText([...texts, ui.getEditorText()].filter((text) => text.trim()).join("\n\n"));
}

/** The session stays, so its held messages go to it after all. */
export async function releaseMessages(session: Session, opening?: Opening): Promise<void> {
  const refused = await deliver(session.inbox, session.pi, session.ctx, opening);
  if (!session.closed.aborted) putInEditor(session.ctx, refused);
  clearPending(session);
}

/** For Escape and exit, which must start nothing. The texts are stored too, in case Pi is closing. */
export function returnToEditor(session: Session): void {
  const texts = session.inbox.takeAll().map(({ text }) => text);
  clearPending(session);
  if (texts.length === 0 || session.closed.aborted) return;
  session.store("handoff-unsent", { messages: redacted(texts) });
  putInEditor(session.ctx, texts);
}

/** What a switch that is under way leaves in the session file, in case Pi is killed. The latest entry counts. */
export type Pending = Omit<EntryData<"handoff-pending">, "version">;

export function pendingSwitch(session: Session): (Pending & { at: number }) | undefined {
  const last = storedEntries("handoff-pending", session.branch()).at(-1);
  return last && (last.chain || last.messages.length > 0) ? last : undefined;
}

export function pendingNow(session: Session, chain: Pending["chain"]): Pending {
  return { messages: redacted(session.inbox.texts()), chain };
}

/** Read as messages, so that a password that the user states is known as one. */
function redacted(texts: string[]): string[] {
  const steps = texts.map((words, at): Step => ({ kind: "user", words, attached: "", images: 0, at, inContext: true }));
  return texts.map(sessionScrubber(steps));
}

export function markPending(session: Session, pending: Pending): void {
  try {
    session.store("handoff-pending", pending);
  } catch {
    // A session file that cannot be written must not stop the switch.
  }
}

export function clearPending(session: Session): void {
  if (!session.closed.aborted && pendingSwitch(session)) markPending(session, { messages: [] });
}

/** What the user types while `leave` runs moves along with the work, or comes back if the session stays. */
export async function holdingMessages<T>(session: Session, leave: () => Promise<T>): Promise<T> {
  holdMessages(session);
  try {
    return await leave();
  } catch (error) {
    if (error instanceof Cancelled) returnToEditor(session);
    else if (!session.closed.aborted) void releaseMessages(session);
    throw error;
  }
}
