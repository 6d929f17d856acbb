import { createRequire } from "node:module";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { type Command, parseCommand, UsageError } from "./arguments.ts";
import { handOff } from "./hand-off.ts";
import { HELP } from "./help.ts";
import { list } from "./list.ts";
import { print, say } from "./terminal.ts";

/** Gives the exit status. `afterHandoff` is called once most of the code has run. */
export async function main(args: string[], afterHandoff?: () => void): Promise<number> {
  try {
    const command = parseCommand(args, process.env.HANDNOTE_WRITER);
    const status = await run(command);
    if (command.kind === "handoff") afterHandoff?.();
    return status;
  } catch (error) {
    if (error instanceof UsageError) {
      say(`${error.message} See handnote --help.`);
      return 2;
    }
    say(error instanceof UserFacingError ? error.message : `handnote failed: ${messageOf(error)}`);
    return 1;
  }
}

async function run(command: Command): Promise<number> {
  if (command.kind === "handoff") return handOff(command);
  if (command.kind === "list") await list(command.agent, command.json);
  else await print(command.kind === "help" ? HELP : createRequire(import.meta.url)("pi-handnote/package.json").version);
  return 0;
}
