// The verbs and their options. Hosts load this at start-up, so it imports nothing.

/** What the user types for a verb in this host, such as `$handoff:pin`. The empty verb is the command alone. */
export type CommandName = (verb: string) => string;

/** As in Pi and Claude Code. */
export const slashCommand: CommandName = (verb) => (verb === "copy" ? "/handoff:copy" : `/handoff ${verb}`.trim());

export interface Verb {
  /** Empty for `/handoff` alone. */
  name: string;
  /** What may follow, as shown in help. */
  takes?: string;
  does: string;
  /** It makes a handoff, so it takes the options and waits for a running turn. */
  makes?: true;
  /** It leaves the session, so typed messages must be able to reach us while it runs. It takes `--model`. */
  leaves?: true;
}

/** One table for parsing, completion and help. */
export const VERBS: Verb[] = [
  { name: "", does: "Keep a handoff in this session (a checkpoint)", makes: true },
  { name: "copy", takes: "[goal]", does: "Copy a handoff to the clipboard", makes: true },
  { name: "continue", takes: "[goal]", does: "Go on in a fresh session", makes: true, leaves: true },
  { name: "save", takes: "[x.md] [goal]", does: "Write a handoff to a file", makes: true },
  { name: "park", takes: "[goal]", does: "Leave a handoff for the next new session here", makes: true },
  { name: "resume", takes: "[id|file]…", does: "Pick earlier work and start from it", leaves: true },
  {
    name: "from",
    takes: "[agent] [goal]",
    does: "Take over from another agent, or a log file",
    makes: true,
    leaves: true,
  },
  { name: "decline", does: "Do not use the handoff that is parked here" },
  { name: "show", does: "Display this session's last handoff" },
  { name: "status", does: "Say what is saved and what will run by itself" },
  { name: "pin", takes: "[rule]", does: "Add a rule to every handoff, or list the rules" },
  { name: "unpin", takes: "[rule|id]", does: "Remove a rule, or any item of the ledger" },
  { name: "ledger", does: "List the rules, decisions and other items that carry on" },
  { name: "recall", takes: "question", does: "Search the earlier sessions behind this one" },
  { name: "auto", takes: "on|off", does: "Move to a fresh session as the context fills" },
  { name: "pause", does: "Stop everything automatic, in all sessions" },
  { name: "unpause", does: "End the pause" },
  { name: "help", does: "List the commands and options" },
];

export const OPTIONS = {
  "--no-model": { key: "noModel", does: "Ask no model: facts and quotes only, at no cost" },
  "--brief": { key: "brief", does: "A short handoff, for a ticket or a colleague" },
  "--review": { key: "review", does: "Edit it first" },
  "--last": { key: "last", does: "Reuse the last handoff, even if work went on" },
  "--redo": { key: "redo", does: "Write it again, even if nothing changed" },
  "--model": { key: "model", takes: "provider/id", does: "That model writes it" },
} as const;
