// `resume`, and a saved handoff as the SOURCE of another verb.
import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { resume as resumeInApp } from "../../app/commands/resume.ts";
import { driftNotice } from "../../app/drift.ts";
import { handoffFolder } from "../../app/handoff-folder.ts";
import type { CommandRequest, Host, NextSession } from "../../app/host.ts";
import { factsOfText } from "../../app/library-facts.ts";
import { handoffIdIn, locateHandoff } from "../../core/document/locate.ts";
import { readHandoff } from "../../core/document/read.ts";
import { slugWords } from "../../core/document/slug.ts";
import { titlesOf } from "../../core/document/title.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { expandHome, fileProblem } from "../../system/files.ts";
import { workTreesOf } from "../../system/repository.ts";
import { datedNames, numberedNames, saveHandoff } from "../../system/saved-files.ts";
import type { Command } from "./arguments.ts";
import { deliver, placeFor, prepare } from "./deliver.ts";
import { show } from "./host.ts";
import { say } from "./terminal.ts";

const FIRST_SECTION = /^(?=### |## (?!Context))/m;

export async function resume(command: Command): Promise<number> {
  const { host, request, stop } = prepare(command);
  const next = await earlierWork(host, request, command.words);
  if (command.to && command.words.length === 0) await confirmIfForeign(host, next);
  const handoff = locateHandoff(next.text)?.handoff;
  if (!handoff) say("It has none of pi-handnote's marks, so it is passed on as it is.");
  const { origin, damaged } = readHandoff(handoff ?? "");
  const directory = origin.directory && expandHome(origin.directory);
  const nearby = placeFor(directory);
  // Whoever opens a file in another worktree means to work there.
  const staysHere = nearby && command.words.some(existsSync) && workTreesOf(nearby)[0] !== workTreesOf(".")[0];
  const place = staysHere ? undefined : nearby;
  const drift = handoff && (await driftNotice(place ?? host.cwd, handoff));
  if (drift) say(drift);

  // It goes inside the handoff: what follows the closing comment would pass for the user's own words.
  const text = drift && !damaged ? next.text.replace(FIRST_SECTION, () => `${drift}\n\n`) : next.text;
  const facts = factsOfText(next.text);
  const { agent, id, logPath: path } = next.from ?? {};
  const warnings = [...next.warnings, ...(drift ? [drift] : [])];
  return deliver(command, host, stop, {
    text,
    summary: `${(Buffer.byteLength(text) / 1000).toFixed(1)} kB`,
    json: () => ({ session: { agent, id, directory, path }, ...facts, warnings }),
    directory: place,
    mode: facts.turn.mode === "plan" ? "plan" : undefined,
  });
}

/** Writes a handoff that was made earlier to a file. */
export async function saveAgain(command: Command, source: string, file: string | undefined): Promise<number> {
  const { host, request } = prepare(command);
  const { text } = await earlierWork(host, request, [source]);
  const names = file ? numberedNames(file) : datedNames(await handoffFolder(host), slugWords(titlesOf(text)));
  const path = await saveHandoff(names, text, {}).catch((error) => {
    throw new UserFacingError(`Could not write the handoff in ${dirname(names(1))}: ${fileProblem(error)}.`);
  });
  const shown = relative(host.cwd, path);
  return show({ message: `Saved ${shown}.`, output: process.stdout.isTTY ? undefined : shown });
}

/** Has the app find or make the handoff of what `names` name, or of what the user picks. */
async function earlierWork(host: Host, request: CommandRequest, names: string[]): Promise<NextSession> {
  const said = new Set<string>();
  const notify = (text: string): void => {
    if (!said.has(text)) say(text);
    said.add(text);
  };
  const opened: NextSession[] = [];
  await resumeInApp({ ...host, notify, openSession: async (next) => void opened.push(next) }, request, names);
  const [next] = opened;
  if (!next) throw new Cancelled();
  for (const remark of [next.notice, ...next.warnings]) notify(remark);
  return next;
}

/** The list has the files that came with the repository too, and the picker shows little of them. */
async function confirmIfForeign({ dialogs, store }: Host, { text, readFirst }: NextSession): Promise<void> {
  if (!readFirst || store.byId(handoffIdIn(text) ?? "")?.text === text) return;
  say(text);
  const start = "Start the agent with it";
  const chosen = await dialogs?.select("No session of yours wrote the text above.", ["Cancel", start]);
  if (chosen !== start) throw new Cancelled();
}
