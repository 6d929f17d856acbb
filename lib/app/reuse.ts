// Which stored handoff answers a request. The meter asks this at every step, so it loads nothing heavy.
import { ago } from "../core/text/duration.ts";
import { UserFacingError } from "../core/text/errors.ts";
import { scrubByShape } from "../core/text/redact.ts";
import { clipEnd, oneLine } from "../core/text/text.ts";
import type { Checkpoint, CommandRequest, Host, PinChange, SessionStore } from "./host.ts";

type Wanted = Pick<CommandRequest, "text" | "brief">;

/** The net effect of the pin commands: pinning a rule and unpinning it again changes nothing. */
export function netPins(pins: PinChange[]): string[] {
  const changes = new Set<string>();
  for (const { action, rule } of pins) {
    if (!changes.delete(`${action === "pin" ? "unpin" : "pin"} ${rule}`)) changes.add(`${action} ${rule}`);
  }
  return [...changes].sort();
}

/** The stories that tell the session as it is now, for this goal and in this form. No goal means the main work. */
export function upToDate(session: SessionStore, { text, brief = false }: Wanted = { text: "" }): Checkpoint[] {
  const stories = session.checkpoints().filter(({ route }) => route !== "facts");
  if (stories.length === 0) return [];
  const [basis, goal, pins] = [session.basis(), scrubByShape(text), netPins(session.pins()).join("\n")];
  return stories.filter(
    (story) =>
      story.basis === basis &&
      story.goal === goal &&
      (story.brief ?? false) === brief &&
      story.pins.join("\n") === pins,
  );
}

export function reusableFor(host: Host, request: CommandRequest): Checkpoint | undefined {
  if (request.last) return lastHandoff(host, request);
  if (request.redo || request.noModel) return undefined;
  const wanted = host.writer?.name(request);
  // Early checkpoints do not name their writer. A fallback model's story will do, unless the user insists on a model.
  return upToDate(host.session, request).findLast(({ writer, insteadOf }) =>
    request.model ? writer === wanted : !writer || !wanted || writer === wanted || insteadOf === wanted,
  );
}

/** Skips facts-only checkpoints from failed requests, so that the last paid story is still found. */
export function lastHandoff(host: Host, { brief }: Pick<CommandRequest, "brief">): Checkpoint {
  const all = host.session.checkpoints();
  const fitting = all.filter((checkpoint) => !brief || checkpoint.brief);
  const last = fitting.findLast(({ failed, edited }) => !failed || edited);
  const chosen = last && (last.route !== "facts" || last.edited) ? last : fitting.at(-1);
  if (chosen) return chosen;
  if (all.length === 0) throw noHandoffYet(host);
  throw new UserFacingError("This session has no short handoff to reuse. Leave out --last or --brief.");
}

export function noHandoffYet({ commandName }: Host): UserFacingError {
  return new UserFacingError(
    `This session has no handoff yet. ${commandName("resume")} lists those of earlier sessions, and ${commandName("copy")} makes one.`,
  );
}

/** Tells one stored handoff from the others: `made 5 minutes ago for the goal "fix the README"`. */
export function describeCheckpoint({ createdAt, goal, brief }: Checkpoint): string {
  const purpose = goal ? `the goal "${clipEnd(oneLine(goal), 80)}"` : "the main work";
  return `made ${ago(createdAt)} for ${purpose}${brief ? ", in the short form" : ""}`;
}

/** The options that give this handoff again without a request. */
export function optionsToRepeat({ failed, edited, brief }: Checkpoint): string {
  return failed && !edited ? `--no-model${brief ? " --brief" : ""}` : "--last";
}
