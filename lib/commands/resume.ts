import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { Cancelled, Failure } from "../failure.ts";
import { locateHandoff } from "../format/locate.ts";
import { readHandoff } from "../format/read.ts";
import { scrubberFor } from "../format/redact.ts";
import { clipEnd, printable, unquote } from "../format/text.ts";
import { titlesOf } from "../format/title.ts";
import { isWaiting, listNotes, markNote, type NoteFile, readNote } from "../host/parked-notes.ts";
import { expandHome, handoffFolder, hasReceipt, listSaved, readSaved } from "../host/saved-files.ts";
import { holdMessages, releaseMessages } from "../live/messages.ts";
import type { Order } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";
import type { Session } from "../live/session.ts";
import { openSuccessor } from "../live/successor.ts";

const MAX_CHOICES = 100;

type Source = { path: string; createdAt?: number } | NoteFile;

export async function run(runtime: Runtime, order: Order): Promise<void> {
  const { session } = runtime;
  const ctx = await runtime.commandContext();
  const source = order.text ? await named(session, order.text) : await pick(session);
  const isNote = "state" in source;
  const text = printable(isNote ? (await readNote(source)).text : await readSaved(source.path)).trim();
  const handoff = locateHandoff(text)?.handoff;
  const from = handoff && readHandoff(handoff).origin.sessionId;
  const isOwn = isNote || (await hasReceipt(source.path, from, text));
  const name = isNote ? "the parked note" : relative(ctx.cwd, source.path);
  const doubt = handoff ? "No session of yours wrote" : "No handoff's headings were found in";
  if (!isOwn && !ctx.hasUI)
    throw new Failure(`${doubt} ${name}, so it is not started unread. Resume it in interactive Pi.`);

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
    throw new Failure(
      `There is no saved handoff in ${folder} and no parked note. Make one with /handoff save or /handoff park.`,
    );
  const labels = await Promise.all(
    sources.map(async (source, index) => printable(`${index + 1}. ${await describe(source, ctx.cwd)}`)),
  );
  if (!ctx.hasUI)
    throw new Failure(`Print mode has no picker. Name a file: /handoff resume <file>\n${labels.join("\n")}`);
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
