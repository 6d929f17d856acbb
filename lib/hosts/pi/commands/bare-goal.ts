import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import { clipEnd, oneLine } from "../../../core/text/text.ts";
import { type BareGoal, type ParsedCommand, parseCommand, refuseClashes, verbNamed } from "../session/parse-command.ts";

const CHOICES: Record<string, string> = {
  "Continue in a fresh session": "continue",
  "Copy the handoff to the clipboard": "copy",
  "Save the handoff to a file": "save",
};

/** `/handoff fix the tests` could mean three things, and each costs a request, so the user chooses. */
export async function askWhatFor(ctx: ExtensionContext, { request, corrected }: BareGoal): Promise<ParsedCommand> {
  const goal = clipEnd(oneLine(request.text), 60);
  const correction = corrected && `I meant /handoff ${clipEnd(oneLine(corrected), 60)}`;
  if (!ctx.hasUI) {
    const hint = corrected ? `Did you mean /handoff ${corrected.split(/\s/)[0]}? ` : "";
    throw new UserFacingError(
      `${hint}Say what to do with the goal "${goal}": put /handoff continue, /handoff copy or /handoff save before it.`,
    );
  }
  const labels = [...(correction ? [correction] : []), ...Object.keys(CHOICES)];
  const chosen = await ctx.ui.select(`Hand off with the goal "${goal}"?`, labels);
  const meant = corrected && chosen === correction ? parseCommand(corrected) : undefined;
  if (meant?.kind === "command") return meant;

  const verb = verbNamed(CHOICES[chosen ?? ""] ?? "none");
  if (!verb) throw new Cancelled("/handoff help lists the commands.");
  refuseClashes(verb, request);
  return { kind: "command", verb, request };
}
