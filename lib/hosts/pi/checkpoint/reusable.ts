import { isUpToDate } from "../../../agents/pi/checkpoints.ts";
import type { Checkpoint } from "../../../agents/pi/entries.ts";
import { ago } from "../../../core/text/duration.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { scrubByShape } from "../../../core/text/redact.ts";
import { clipEnd, oneLine } from "../../../core/text/text.ts";
import { configuredModel, findModel, modelName, sessionModel } from "../model/models.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { checkpointsOf, noHandoffYet } from "./store.ts";

/** The model that the request would ask first. */
export function writerFor(session: Session, request: Pick<CommandRequest, "model">): string | undefined {
  const { ctx } = session;
  const model = request.model
    ? findModel(ctx, request.model)
    : (configuredModel(session, "writerModel").model ?? sessionModel(ctx));
  return model && modelName(model);
}

/** The checkpoints that tell the session as it is now, for this goal and in this form. Oldest first. */
export function upToDate(session: Session, { text, brief }: Pick<CommandRequest, "text" | "brief">): Checkpoint[] {
  return checkpointsOf(session).filter(isUpToDate(session.branch(), scrubByShape(text), brief));
}

/** The stored handoff that answers a request, if any does. */
export function reusableFor(session: Session, request: CommandRequest): Checkpoint | undefined {
  if (request.last) return lastHandoff(session, request);
  if (request.redo || request.noModel) return undefined;
  const wanted = writerFor(session, request);
  // The first release did not store the writer. A stand-in's story will do unless the user insists on a model.
  return upToDate(session, request).findLast(({ writer, insteadOf }) =>
    request.model ? writer === wanted : !writer || !wanted || writer === wanted || insteadOf === wanted,
  );
}

/** What stood in for a story that failed does not hide the story before it, which cannot be had again for nothing. */
export function lastHandoff(session: Session, { brief }: Pick<CommandRequest, "brief">): Checkpoint {
  const all = checkpointsOf(session);
  const fitting = all.filter((checkpoint) => !brief || checkpoint.brief);
  const last = fitting.findLast(({ failed, edited }) => !failed || edited);
  const chosen = last && (last.route !== "facts" || last.edited) ? last : fitting.at(-1);
  if (chosen) return chosen;
  if (all.length === 0) throw noHandoffYet();
  throw new UserFacingError("This session has no short handoff to reuse. Leave out --last or --brief.");
}

/** Tells one stored handoff from the others: `made 5 minutes ago for the goal "fix the README"`. */
export function describeCheckpoint({ createdAt, goal, brief }: Checkpoint): string {
  const purpose = goal ? `the goal "${clipEnd(oneLine(goal), 80)}"` : "the main work";
  return `made ${ago(createdAt)} for ${purpose}${brief ? ", in the short form" : ""}`;
}
