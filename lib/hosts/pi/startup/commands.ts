// What Pi needs to know of our commands when it starts: flags, completions, and whether it is new enough.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { load } from "../../../app/load.ts";
import { OPTIONS, VERBS } from "../../../app/verbs.ts";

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
  handoff: "Save a handoff checkpoint; or continue, save, park, resume, from, status, pin, ledger, auto",
};

/** Our command in a spelling that Pi does not know, and would send to the model. A path is not one. */
export const LOOKS_LIKE_OURS = /^\s*\/hand-?offs?(?:[:：_-](?![^\s/]*[/.]\w)|(?=\s|$))/i;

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

/** The table of agents loads only when it is needed. */
export async function completeCommand(prefix: string): Promise<AutocompleteItem[] | null> {
  const table = /^from /i.test(prefix) ? (await load(() => import("../../../agents/agents.ts"))).AGENT_TABLE : {};
  return completeVerbs(
    prefix,
    Object.values<{ name: string }>(table).map(({ name }) => name),
  );
}

export function completeVerbs(prefix: string, agents: string[] = []): AutocompleteItem[] | null {
  const verb = VERBS.find(({ name }) => prefix.toLowerCase().startsWith(name ? `${name} ` : "-"));
  const choices: Record<string, string[]> = { auto: ["on", "off"], from: agents };
  const words = choices[verb?.name ?? ""]?.map((label) => ({ value: `${verb?.name} ${label}`, label })) ?? [];
  if (verb) return matching(words, prefix) ?? (verb.makes ? completeOptions(prefix) : null);
  const verbs = VERBS.slice(1).map(({ name, does }) => ({ value: name, label: name, description: does }));
  return prefix === "" ? verbs : matching(verbs, prefix);
}

/** The oldest that the tests have passed on. 1.3.0 lacks the cache's lifetime and what our entries need to be drawn. */
const OLDEST_PI = "1.6.0";

export function isTooOld(version: string): boolean {
  return version.localeCompare(OLDEST_PI, "en", { numeric: true }) < 0;
}

/** Takes the place of the whole extension. The commands exist so that they do not go to the model as a prompt. */
export function askForNewerPi(pi: ExtensionAPI, version: string): void {
  const message = `pi-handnote needs Pi ${OLDEST_PI} or newer, and this is Pi ${version}. Run "pi update" to use it.`;
  const refuse = async (_args: string, ctx: ExtensionContext): Promise<void> => {
    if (ctx.hasUI) return ctx.ui.notify(message, "error");
    process.stderr.write(`${message}\n`);
    process.exitCode = 1;
  };
  for (const name of ["handoff", "handoff:copy"])
    pi.registerCommand(name, { description: `Needs Pi ${OLDEST_PI} or newer`, handler: refuse });
  pi.on("input", async ({ text }, ctx) => {
    if (!/^\s*\/handoff:\w/i.test(text)) return undefined;
    await refuse(text, ctx);
    return { action: "handled" };
  });
  pi.on("session_start", ({ reason }, ctx) => {
    if (reason === "startup" && ctx.hasUI) ctx.ui.notify(message, "warning");
  });
}
