import { UserFacingError } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { describeCheckpoint, lastHandoff, upToDate } from "./reusable.ts";
import { checkpointsOf } from "./store.ts";

export function factsOnlyWarning(cause: string): string {
  return `No story was written: ${cause.replace(/\.$/, "")}. This is the facts-only handoff, which quotes the session and needs no model.`;
}

/** What to tell the user when the model failed. Throws where a handoff without its story is of no use. */
export function noStoryWarning(session: Session, request: CommandRequest, cause: string): string {
  if (request.trigger !== "command") throw new UserFacingError(cause);
  const last = checkpointsOf(session).length > 0 ? lastHandoff(session, {}) : undefined;
  const earlier = last?.route === "facts" ? undefined : last;
  if (!earlier) return factsOnlyWarning(cause);

  const isCurrent = upToDate(session, request).some(({ createdAt }) => createdAt === earlier.createdAt);
  const kept = `The earlier checkpoint, ${describeCheckpoint(earlier)}, is kept${isCurrent ? " and still up to date" : ""}: /handoff:copy --last gives it.`;
  if (request.verb !== "checkpoint") return `${factsOnlyWarning(cause)} ${kept}`;
  throw new UserFacingError(`No new checkpoint was written: ${cause.replace(/\.$/, "")}. ${kept}`);
}
