import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { locateHandoff } from "../../core/document/locate.ts";
import { readHandoff } from "../../core/document/read.ts";
import { titlesOf } from "../../core/document/title.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { scrubberFor } from "../../core/text/redact.ts";
import { clipEnd, printable, unquote } from "../../core/text/text.ts";
import { expandHome } from "../../system/files.ts";
import { hasReceipt, listSaved, readSaved } from "../../system/saved-files.ts";
import { handoffFolder } from "../session/handoff-folder.ts";
import { ownPath } from "../session/own-path.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { holdMessages, releaseMessages } from "../switch/messages.ts";
import { isWaiting, listNotes, markNote, type NoteFile, readNote } from "../switch/parked-notes.ts";
import { openSuccessor } from "../switch/successor.ts";
import type { CommandHost } from "./command.ts";

const MAX_CHOICES = 100;

type Source = { path: string; createdAt?: number } | NoteFile;

export async function run(host: CommandHost, request: CommandRequest): Promise<void> {
  const { session } = host;
  const ctx = await host.commandContext();
  const source = request.text ? await named(session, request.text) : await pick(session);
  const isNote = "state" in source;
  const text = printable(isNote ? (await readNote(source)).text : await readSaved(source.path)).trim();
  const handoff = locateHandoff(text)?.handoff;
  const from = handoff && readHandoff(handoff).origin.sessionId;
  const isOwn = isNote || (await hasReceipt(ownPath("saved.jsonl"), source.path, from, text));
  const name = isNote ? "the parked note" : relative(ctx.cwd, source.path);
  const doubt = handoff ? "No session of yours wrote" : "No handoff's headings were found in";
  if (!isOwn && !ctx.hasUI)
    throw new UserFacingError(`${doubt} ${name}, so it is not started unread. Resume it in interactive Pi.`);

  if (!ctx.isIdle()) session.say("Waiting for the current turn to finish.");
  await ctx.waitForIdle();
  holdMessages(session);
  await openSuccessor(session, ctx, {
    from,
    start: { kind: isOwn ? "prompt" : "editor", text: scrubberFor([text])(text) },
    notice: isOwn
      ? `Resumed from ${name}.`
      : `${doubt} ${name}, so it is in the editor and was not started. Read it, then press Enter.`,
  }).catch((error) => {
    void releaseMessages(session);
    throw error;
  });
  if (isNote && source.state === "waiting") await markNote(source, "used");
}

/** As people type a path: quoted, with `@` or `~`, with escaped spaces, or just the name of a saved file. */
async function named({ ctx, settings }: Session, typed: string): Promise<Source> {
  const name = expandHome(unquote(unquote(typed).replace(/^@/, "")));
  const spellings = [name, name.replaceAll("\\ ", " "), name.replaceAll("\\", "/"), `${name}.md`];
  const within = (folder: string): string | undefined =>
    spellings.map((spelling) => resolve(folder, spelling)).find(existsSync);
  return { path: within(ctx.cwd) ?? within(await handoffFolder(ctx, settings().directory)) ?? resolve(ctx.cwd, name) };
}

async function pick({ ctx, settings }: Session): Promise<Source> {
  const folder = await handoffFolder(ctx, settings().directory);
  const all = [...(await listSaved(folder)), ...(await listNotes(ctx.cwd))];
  const sources = all.sort((a, b) => b.createdAt - a.createdAt).slice(0, MAX_CHOICES);
  if (sources.length === 0)
    throw new UserFacingError(
      `There is no saved handoff in ${folder} and no parked note. Make one with /handoff save or /handoff park.`,
    );
  const labels = await Promise.all(
    sources.map(async (source, index) => printable(`${index + 1}. ${await describe(source, ctx.cwd)}`)),
  );
  if (!ctx.hasUI)
    throw new UserFacingError(`Print mode has no picker. Name a file: /handoff resume <file>\n${labels.join("\n")}`);
  const source = sources[labels.indexOf((await ctx.ui.select("Resume from which handoff?", labels)) ?? "")];
  if (!source) throw new Cancelled();
  return source;
}

async function describe(source: Source, cwd: string): Promise<string> {
  if (!("state" in source)) return relative(cwd, source.path);
  const state = source.state === "waiting" && !isWaiting(source) ? "expired" : source.state;
  const title = await readNote(source).then(
    ({ text }) => titlesOf(text).find(Boolean) ?? "",
    () => "damaged",
  );
  return `Parked note, ${new Date(source.createdAt).toLocaleString("sv").slice(0, 16)} (${state}): ${clipEnd(title, 50)}`;
}
