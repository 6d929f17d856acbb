import type { ExtensionCommandContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { UserFacingError } from "../../../core/text/errors.ts";
import { LOOKS_LIKE_OURS } from "../startup/verbs.ts";
import type { CommandHost } from "./command.ts";

/** Runs `/Handoff copy` or `/handoff:contnue` as our command, since Pi would send it to the model. True if it was one. */
export async function takesStrayCommand(
  host: CommandHost,
  { text, source }: InputEvent,
  run: (input: string, ctx: ExtensionCommandContext) => Promise<void>,
): Promise<boolean> {
  const { session } = host;
  if (source === "extension" || !LOOKS_LIKE_OURS.test(text) || session.closed.aborted) return false;
  const name = text.trim().slice(1).split(/\s/)[0];
  // Prompt templates are expanded after this, and another package may have a /handoff-notes.
  if (session.pi.getCommands().some((command) => command.name === name && command.source !== "extension")) return false;

  if (name === "handoff" && session.commandName() !== name)
    session.report(
      new UserFacingError(
        "Another extension has a command of that name too, so Pi numbers them. pi-handnote's is /handoff.",
      ),
    );
  else await run(text.replace(LOOKS_LIKE_OURS, "").trim(), await host.commandContext());
  return true;
}
