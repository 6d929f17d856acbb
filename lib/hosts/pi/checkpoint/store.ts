import { checkpointsOn } from "../../../agents/pi/checkpoints.ts";
import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { fileProblem } from "../../../system/files.ts";
import type { Session } from "../session/session.ts";

/** What a session's file would not take. It lasts until Pi quits. */
const unstored = new WeakMap<Session, Checkpoint[]>();

/** The handoffs of the open branch, oldest first. */
export function checkpointsOf(session: Session): Checkpoint[] {
  const branch = session.branch();
  const inMemory = (unstored.get(session) ?? []).filter(({ basis }) => branch.some(({ id }) => id === basis));
  return [...checkpointsOn(branch), ...inMemory];
}

export function noHandoffYet(): UserFacingError {
  return new UserFacingError(
    "This session has no handoff yet. /handoff resume lists those of earlier sessions, and /handoff:copy makes one.",
  );
}

/** A session file that cannot be written must not cost the user the handoff. */
export function storeCheckpoint(session: Session, checkpoint: Checkpoint): void {
  const kept = checkpointsOf(session);
  if (kept.at(-1)?.text === checkpoint.text && kept.at(-1)?.createdAt === checkpoint.createdAt) return;
  try {
    session.store("handoff-checkpoint", checkpoint);
    unstored.delete(session);
  } catch (error) {
    unstored.set(session, [...(unstored.get(session) ?? []), checkpoint]);
    session.say(
      `The handoff could not be written to the session file: ${fileProblem(error)}. It is gone when you quit Pi, unless you copy or save it.`,
      "warning",
    );
  }
}

export function isOnlyInMemory(session: Session): boolean {
  return unstored.has(session);
}

/** The options that give this handoff again without a request. */
export function optionsToRepeat({ failed, edited, brief }: Checkpoint): string {
  return failed && !edited ? `--no-model${brief ? " --brief" : ""}` : "--last";
}

/** For a delivery that failed. Print mode stores nothing, so there the text goes to standard output. */
export async function stillInSession(session: Session, checkpoint: Checkpoint, verb: string): Promise<string> {
  if (session.ctx.hasUI)
    return `It is kept in this session: /handoff show displays it, and /handoff ${verb} ${optionsToRepeat(checkpoint)} tries again.`;
  await session.print(checkpoint.text);
  return "It is on standard output instead.";
}
