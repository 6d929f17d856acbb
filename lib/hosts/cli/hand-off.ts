// The verbs that make a session's handoff: `handnote` alone, and `save`.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { agentNamed, agentNames } from "../../agents/agents.ts";
import { getHandoff, type MadeHandoff } from "../../app/checkpoint.ts";
import type { Host } from "../../app/host.ts";
import { factsOf, factsOfText, type HandoffFacts } from "../../app/library-facts.ts";
import type { Handoff } from "../../app/library-types.ts";
import { locateHandoff } from "../../core/document/locate.ts";
import { unquote } from "../../core/text/text.ts";
import { expandHome, pathSpellings } from "../../system/files.ts";
import { type Command, sourceIn } from "./arguments.ts";
import { deliver, prepare, statusAfter } from "./deliver.ts";
import { show, withSession } from "./host.ts";
import { say } from "./terminal.ts";

const MARKDOWN = /\.(?:md|markdown)$/i;

export async function handOff(command: Command): Promise<number> {
  const source = sourceIn(command.words);
  const { host: bare, request, stop } = prepare(command);
  if (source && isSavedHandoff(bare, source)) return (await import("./resume.ts")).resume(command);
  const host = await withSession(bare, source);
  const made = await getHandoff(host, { ...request, verb: "copy" });
  remarkOnStory(made, command);
  const { agent, id, directory, logPath: path } = host.session.source();
  const wasFoundForUs = !source || agentNamed(unquote(source));
  return deliver(command, host, stop, {
    text: made.checkpoint.text,
    summary: made.summary,
    json: () => ({ session: { agent, id, directory, path }, ...fieldsOf(made) }),
    directory: wasFoundForUs ? directory : undefined,
    mode: host.session.record().mode?.name,
  });
}

export async function save(command: Command): Promise<number> {
  const name = command.words.findLast((word) => MARKDOWN.test(unquote(word)));
  const source = sourceIn(command.words.filter((word) => word !== name));
  const file = name && resolve(expandHome(unquote(name)));
  const { host: bare, request, stop } = prepare(command);
  if (source && isSavedHandoff(bare, source)) return (await import("./resume.ts")).saveAgain(command, source, file);
  const found = await withSession(bare, source);
  // A log may come from another computer, and looking up a network path would contact its host.
  const host = { ...found, cwd: !/^[\\/]{2}/.test(found.cwd) && existsSync(found.cwd) ? found.cwd : bare.cwd };
  const { path, ...result } = await (await import("../../app/commands/save.ts")).save(host, { ...request, file });
  if (!path) return show(result);
  // The app's paths start at the session's directory, and ours at the user's.
  const shown = relative(bare.cwd, path);
  const message = result.message?.replace(relative(host.cwd, path), () => shown);
  await show({ message, output: process.stdout.isTTY ? undefined : shown });
  return statusAfter(stop);
}

/** A stored handoff's id, or a file that has a handoff's marks and is no log. */
function isSavedHandoff({ store }: Host, source: string): boolean {
  const id = unquote(source).toLowerCase();
  if (/^[\da-f]{6,12}$/.test(id) && store.idsStartingWith(id).length > 0) return true;
  return pathSpellings(source).some((path) => {
    const text = /\.jsonl$/i.test(path) ? undefined : store.readFile(path)?.trim();
    return text && !text.startsWith("{") && locateHandoff(text);
  });
}

function remarkOnStory({ built, checkpoint, summary }: MadeHandoff, { options }: Command): void {
  if (!built) say(`Handoff: ${summary}. --redo makes a new one.`);
  else if (checkpoint.route === "facts" && !checkpoint.failed && !("no-model" in options))
    say(`The handoff is facts-only. For a story by a model, add --writer ${agentNames()}.`);
}

/** A handoff that was reused has the facts that were kept with it, but for what the disk has made stale since. */
function fieldsOf({ built, checkpoint }: MadeHandoff): Omit<Handoff, "text"> {
  if (built) return factsOf(built);
  const shown = factsOfText(checkpoint.text);
  const kept = { ...shown, ...(checkpoint.extra as HandoffFacts | undefined) };
  const isStale = (command: string): boolean => shown.checks.some((check) => check.stale && check.command === command);
  return { ...kept, checks: kept.checks.map((check) => ({ ...check, stale: check.stale || isStale(check.command) })) };
}
