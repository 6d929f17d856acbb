import { type EntryData, storedEntries } from "../../../agents/pi/entries.ts";
import { scrubberFor } from "../../../core/text/redact.ts";
import type { Session } from "../session/session.ts";

/** What a switch that is under way leaves in the session file, in case Pi is killed. The latest entry counts. */
export type Pending = Omit<EntryData<"handoff-pending">, "version">;

export function pendingSwitch(session: Session): (Pending & { at: number }) | undefined {
  const last = storedEntries("handoff-pending", session.branch()).at(-1);
  return last && (last.chain || last.messages.length > 0) ? last : undefined;
}

export function pendingNow({ inbox }: Session, chain: Pending["chain"]): Pending {
  const texts = inbox.texts();
  return { messages: texts.map(scrubberFor(texts)), chain };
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
