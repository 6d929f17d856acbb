// The command's entry, and its table of verbs. A verb's code loads when it is run.
import { createRequire } from "node:module";
import { agentNamed, agentNames } from "../../agents/agents.ts";
import { Cancelled, messageOf, UserFacingError } from "../../core/text/errors.ts";
import {
  type Command,
  OPTIONS,
  type Option,
  type OptionName,
  parseCommand,
  UsageError,
  type Verb,
} from "./arguments.ts";
import { print, say } from "./terminal.ts";

/** As after Ctrl+C. */
const CANCELLED = 130;
const MAKING: OptionName[] = ["goal", "brief", "writer", "timeout", "input-tokens", "redo", "last", "no-model"];
const DELIVERING: OptionName[] = ["to", "copy", "json"];

/** The empty verb is `handnote` alone. */
export const VERBS: Record<string, Verb> = {
  "": {
    takes: "[SOURCE]",
    does: "Copy a handoff; into a pipe, print it",
    options: [...MAKING, ...DELIVERING],
    load: async () => (await import("./hand-off.ts")).handOff,
  },
  list: {
    takes: "[AGENT] [--all]",
    does: "List this repository's sessions and handoffs",
    options: ["all", "json"],
    load: async () => (await import("./list.ts")).list,
  },
  save: {
    takes: "[SOURCE] [NAME.md]",
    does: "Write a handoff to docs/handoffs/",
    options: MAKING,
    load: async () => (await import("./hand-off.ts")).save,
  },
  resume: {
    takes: "[ID|FILE]...",
    does: "Give earlier work, with what changed since",
    options: [...MAKING, ...DELIVERING],
    load: async () => (await import("./resume.ts")).resume,
  },
  pin: { takes: "[RULE]", does: "Add a rule to every handoff of the session", load: onSession },
  unpin: { takes: "[RULE|ID]", does: "Remove a rule, or any item of the ledger", load: onSession },
  ledger: { does: "List what the session's handoffs carry on", load: onSession },
  recall: {
    takes: "QUESTION [--from ID]",
    does: "Search a handoff's earlier sessions",
    options: ["from"],
    load: async () => (await import("./host.ts")).recall,
  },
  install: {
    takes: "[claude|codex]",
    does: "Add the handoff commands to Claude Code or Codex",
    load: async () => (await import("./install.ts")).install,
  },
  uninstall: {
    takes: "[claude|codex]",
    does: "Take them out again; your handoffs stay",
    load: async () => (await import("./install.ts")).uninstall,
  },
  forget: {
    does: "Delete what is stored for this repository",
    options: ["all"],
    load: async () => (await import("./list.ts")).forget,
  },
};

/** For a verb of the app that needs only its words and the session. */
async function onSession(): ReturnType<Verb["load"]> {
  return (await import("./host.ts")).runOnSession;
}

/** Gives the exit status. `afterHandoff` is called once most of the code has run. */
export async function main(args: string[], afterHandoff?: () => void): Promise<number> {
  try {
    const command = parseCommand(args, VERBS, process.env.HANDNOTE_WRITER);
    const status = await run(command);
    if (command.verb === "") afterHandoff?.();
    return status;
  } catch (error) {
    if (error instanceof Cancelled) {
      say(`Cancelled. ${error.message}`.trim());
      return CANCELLED;
    }
    const hint = await misspeltVerb(args[0]);
    if (error instanceof UsageError) {
      say(`${error.message}${hint} See handnote --help.`);
      return 2;
    }
    say(error instanceof UserFacingError ? error.message + hint : `handnote failed: ${messageOf(error)}`);
    return 1;
  }
}

async function misspeltVerb(first: string = ""): Promise<string> {
  const word = first.toLowerCase();
  if (!/^[a-z]+$/.test(word) || Object.hasOwn(VERBS, word) || agentNamed(word)) return "";
  const meant = (await import("../../app/parse.ts")).nearest(
    word,
    Object.keys(VERBS).filter((name) => name && VERBS[name]?.does),
  );
  return meant ? ` Did you mean handnote ${meant}?` : "";
}

async function run(command: Command): Promise<number> {
  const verb = VERBS[command.verb];
  if (verb) return (await verb.load())(command);
  if (command.verb === "help") await print(helpText());
  else await print(createRequire(import.meta.url)("pi-handnote/package.json").version);
  return 0;
}

function helpText(): string {
  const row = (width: number, words: (string | undefined)[], does: string): string =>
    `  ${words.filter(Boolean).join(" ").padEnd(width)}  ${does}`;
  const verbs = Object.entries(VERBS).flatMap(([name, { takes, does }]) =>
    does ? row(36, ["handnote", name, takes], does) : [],
  );
  const options = Object.entries<Option>(OPTIONS).map(([name, { short, takes, does }]) =>
    row(17, [short && `-${short},`, `--${name}`, takes], does),
  );
  return `Turn a coding agent's session into the first prompt of a fresh one.

Usage:
${verbs.join("\n")}

AGENT is ${agentNames()}.
SOURCE is an agent, an id from the list, a log file or a saved handoff. Without it,
handnote takes the session that it runs in, or else this repository's latest.
Without a writer nothing is sent: the handoff has the facts and quotes the conversation.

Options:
${options.join("\n")}

Examples:
  handnote                                  Copy a handoff of the latest session
  handnote claude --to codex                Go on in Codex after a usage limit
  handnote codex --writer pi > handoff.md   Have Pi's model write the story
  handnote resume handoff.md --to claude    Take over from a colleague`;
}
