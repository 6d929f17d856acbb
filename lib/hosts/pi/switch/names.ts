import type { SessionManager } from "@earendil-works/pi-coding-agent";
import { isUserMessage } from "../../../agents/pi/branch.ts";
import { entry, storedEntries } from "../../../agents/pi/entries.ts";
import { titleOf } from "../../../core/document/title.ts";
import { scrubByShape } from "../../../core/text/redact.ts";
import type { Session } from "../session/session.ts";

export interface Naming {
  name?: string;
  /** We chose it, so the next handoff may choose another. */
  isOurName?: boolean;
}

export function usersName(session: Session): string | undefined {
  const ours = storedEntries("handoff-name", session.ctx.sessionManager.getEntries()).at(-1)?.name;
  return session.pi.getSessionName() === ours ? undefined : session.name();
}

export function successorName(users: string | undefined, handoff: string, goal?: string): Naming {
  return users ? { name: scrubByShape(users) } : { name: titleOf(handoff, goal), isOurName: true };
}

export function nameSession(next: SessionManager, { name, isOurName }: Naming): void {
  if (name && isOurName) next.appendCustomEntry(...entry("handoff-name", { name }));
  if (name) next.appendSessionInfo(name);
}

/** Pi lists a session without a name by its first message, which for every handoff starts the same. */
export function nameAfterPaste(session: Session, handoff: string): void {
  const name = titleOf(handoff);
  if (!name || session.pi.getSessionName() || session.branch().some(isUserMessage)) return;
  session.store("handoff-name", { name });
  session.pi.setSessionName(name);
}
