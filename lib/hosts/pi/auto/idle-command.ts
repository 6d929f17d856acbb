import { messageOf } from "../../../core/text/errors.ts";
import { type ParsedCommand, parseCommand } from "../session/parse-command.ts";
import type { Session } from "../session/session.ts";
import { readSettings } from "../session/settings.ts";

const OWN_VERBS = ["", "save", "park"];

/** One of our own verbs, another registered command, or why it is neither. */
export type IdleCommand = ParsedCommand | { prompt: string } | { problem: string };

export function idleCommandOf(session: Session): IdleCommand {
  const { settings, problems } = readSettings(session.pi);
  const problem = problems.get("idleCommand");
  if (problem) return { problem };
  const [, name = "", args = ""] = /^\/(\S+)\s*(.*)$/s.exec(settings.idleCommand) ?? [];

  const spelled = /^handoff(?::([a-z]+))?$/i.exec(name);
  if (spelled || name === session.commandName()) {
    try {
      const own = parseCommand(`${spelled?.[1] ?? ""} ${args}`);
      if (own.kind === "command" && OWN_VERBS.includes(own.verb.name) && !own.request.review) return own;
      return {
        problem: `handoff.idleCommand cannot be ${settings.idleCommand}; of our own commands it takes /handoff, /handoff save and /handoff park`,
      };
    } catch (error) {
      return { problem: `handoff.idleCommand is not valid: ${messageOf(error)}` };
    }
  }
  // Pi would send any other name to the model as a prompt.
  const names = session.pi.getCommands().map((command) => command.name);
  const found = names.includes(name) ? name : names.find((known) => known.toLowerCase() === name.toLowerCase());
  return found
    ? { prompt: `/${found} ${args}`.trim() }
    : {
        problem: `handoff.idleCommand names /${name}, which is not a registered command (Pi's built-in commands are not)`,
      };
}
