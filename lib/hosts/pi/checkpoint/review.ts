import type { Step } from "../../../core/record/record.ts";
import { sessionScrubber } from "../../../core/record/texts.ts";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";

export interface Draft {
  text: string;
  /** What it was written from. A secret in them is redacted also where the user types it in. */
  steps: Step[];
  /** What the user types to get the draft back. */
  keptAs: string;
}

export function refuseReviewWithoutEditor({ ctx }: Session, request: CommandRequest): void {
  if (request.review && !ctx.hasUI)
    throw new UserFacingError("--review needs an editor, and print mode has none. Leave it out.");
}

/** Gives the text as the user left it. */
export async function review(session: Session, { progress }: CommandRequest, draft: Draft): Promise<string> {
  const dialog = (): Promise<string | undefined> => session.ctx.ui.editor("Review the handoff", draft.text);
  const edited = await (progress?.aside(dialog) ?? dialog());
  const kept = `The draft is kept: use ${draft.keptAs} to get it.`;
  if (edited === undefined) throw new Cancelled(kept);
  const text = sessionScrubber(draft.steps)(edited).trim();
  if (text) return text;
  throw new UserFacingError(`The edited handoff was empty, so nothing was delivered. ${kept}`);
}
