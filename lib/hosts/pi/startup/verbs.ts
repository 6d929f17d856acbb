import type { AutocompleteItem } from "@earendil-works/pi-tui";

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
  { name: "resume", takes: "[file]", does: "Pick an earlier handoff and start from it", leaves: true },
  {
    name: "from",
    takes: "[agent] [goal]",
    does: "Take over from claude, codex, pi or a log file",
    makes: true,
    leaves: true,
  },
  { name: "decline", does: "Do not use the handoff that is parked here" },
  { name: "show", does: "Display this session's last handoff" },
  { name: "status", does: "Say what is saved and what will run by itself" },
  { name: "pin", takes: "[rule]", does: "Add a rule to every handoff, or list the rules" },
  { name: "unpin", takes: "[rule]", does: "Remove a rule" },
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
  "--model": { key: "model", takes: "provider/id", does: "That model writes it, and runs the new session" },
} as const;

export const FLAGS = [
  {
    name: "handoff-idle-minutes",
    key: "idleMinutes",
    description: 'Idle minutes before a handoff checkpoint (0 for off, or "cache")',
  },
  {
    name: "handoff-context-percent",
    key: "checkpointPercent",
    description: "Context use that triggers a handoff checkpoint (0 for off)",
  },
] as const;

export const DESCRIPTIONS = {
  handoff: "Save a handoff checkpoint; or continue, save, park, resume, from, status, pin, auto",
};

/** Our command in a spelling that Pi does not know, and would send to the model. A path is not one. */
export const LOOKS_LIKE_OURS = /^\s*\/hand-?offs?(?:[:：_-](?![^\s/]*[/.]\w)|(?=\s|$))/i;

const ARGUMENTS: Record<string, string[]> = { auto: ["on", "off"], from: ["claude", "codex", "pi"] };

function matching(items: AutocompleteItem[], prefix: string): AutocompleteItem[] | null {
  const typed = prefix.toLowerCase();
  const found = items.filter(({ value }) => value.toLowerCase().startsWith(typed));
  // An open list would take the Enter that is meant to run a command that is already complete.
  return typed === "" || found.length === 0 || found.some(({ value }) => value.toLowerCase() === typed) ? null : found;
}

export function completeOptions(prefix: string): AutocompleteItem[] | null {
  const done = /^((?:[a-z]+ +)?(?:--\S+ +)*)-\S*$/i.exec(prefix)?.[1];
  if (done === undefined) return null;
  const unused = Object.entries(OPTIONS).filter(([option]) => !done.includes(option));
  return matching(
    unused.map(([option, { does }]) => ({ value: done + option, label: option, description: does })),
    prefix,
  );
}

export function completeVerbs(prefix: string): AutocompleteItem[] | null {
  const verb = VERBS.find(({ name }) => prefix.toLowerCase().startsWith(name ? `${name} ` : "-"));
  const words = ARGUMENTS[verb?.name ?? ""]?.map((label) => ({ value: `${verb?.name} ${label}`, label })) ?? [];
  if (verb) return matching(words, prefix) ?? (verb.makes ? completeOptions(prefix) : null);
  const verbs = VERBS.slice(1).map(({ name, does }) => ({ value: name, label: name, description: does }));
  return prefix === "" ? verbs : matching(verbs, prefix);
}
