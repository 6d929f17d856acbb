import { UserFacingError } from "../../../core/text/errors.ts";
import { fileProblem } from "../../../system/files.ts";
import { ownPath } from "../session/own-path.ts";
import { setPaused } from "../session/pause.ts";
import type { Command } from "./command.ts";

function command(paused: boolean, notice: string): Command {
  return {
    async run({ session, checkpoints, chain }) {
      await setPaused(paused).catch((error) => {
        throw new UserFacingError(
          `Could not change ${ownPath("paused")}: ${fileProblem(error)}. Fix that and try again.`,
        );
      });
      if (paused) {
        checkpoints.triggers.cancel();
        chain.send({ type: "outdated" });
      }
      session.changed();
      session.say(notice);
    },
  };
}

export const pause: Command = command(
  true,
  "Paused automatic checkpoints and handoffs in all sessions, until /handoff unpause.",
);
export const unpause: Command = command(false, "Automatic checkpoints and handoffs are back on.");
