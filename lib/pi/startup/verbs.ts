import type { AutocompleteItem } from "@earendil-works/pi-tui";

export interface Verb {
  /** Empty for `/handoff` alone. */
  name: string;
  /** What may follow, as shown in help. */
  takes?: string;
  does: string;
  /** It makes a handoff, so it takes the options and waits for a running turn. */
  makes?: true;
  /** It leaves the session, so typed messages must be able to reach us while it runs. */
  leaves?: true;
}

/** One table for parsing, completion and help. */
export const VERBS: Verb[] = [
  { name: "", does: "Save a checkpoint in this session", makes: true },
  {
    name: "copy",
    takes: "[goal]",
    does: "Copy a handoff to the clipboard",
    makes: true,
  },
  {
    name: "continue",
    takes: "[goal]",
    does: "Go on in a fresh, linked session",
    makes: true,
    leaves: true,
  },
  {
    name: "save",
    takes: "[goal]",
    does: "Write a handoff file in the project",
    makes: true,
  },
  {
    name: "park",
    takes: "[goal]",
    does: "Leave a note for the next new session here",
    makes: true,
  },
  {
    name: "resume",
    takes: "[file]",
    does: "Start a fresh session from a file or note",
    leaves: true,
  },
  { name: "show", does: "Display the last handoff" },
  {
    name: "status",
    does: "Checkpoint, context use, triggers and the auto switch",
  },
  {
    name: "pin",
    takes: "[rule]",
    does: "Add a standing instruction, or list them",
  },
  { name: "unpin", takes: "[rule]", does: "Remove a standing instruction" },
  {
    name: "auto",
    takes: "on|off",
    does: "This session's automatic handoff",
  },
  {
    name: "pause",
    does: "Stop everything automatic, in all sessions",
  },
  {
    name: "unpause",
    does: "Let automatic work go on",
  },
  { name: "help", does: "List the verbs" },
];

export const OPTIONS = {
  "--no-model": { key: "noModel", does: "Facts only, with no request" },
  "--review": { key: "review", does: "Edit it first" },
  "--last": { key: "last", does: "Reuse the last handoff, fresh or not" },
  "--redo": { key: "redo", does: "Ask the model again" },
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
  copy: "Copy a handoff prompt for a fresh session",
  handoff: "Save a handoff checkpoint; or continue, save, park, resume, status, pin, auto",
};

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
  if (verb?.makes) return completeOptions(prefix);
  if (verb?.name === "auto")
    return matching(
      ["on", "off"].map((label) => ({ value: `auto ${label}`, label })),
      prefix,
    );
  const verbs = VERBS.slice(1).map(({ name, does }) => ({ value: name, label: name, description: does }));
  return prefix === "" ? verbs : matching(verbs, prefix);
}
