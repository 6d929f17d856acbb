import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { findLog } from "../../../../agents/find.ts";
import { type SessionHandoffs, scanHandoffs } from "../../../../agents/pi/handoffs.ts";
import { attempt } from "../../../../agents/places.ts";
import { glanceAt } from "../../../../core/document/glance.ts";
import { printable } from "../../../../core/text/text.ts";
import { pathSpellings } from "../../../../system/files.ts";
import { readSaved, savedAt } from "../../../../system/saved-files.ts";
import { handoffFolder } from "../../session/handoff-folder.ts";
import type { Session } from "../../session/session.ts";
import type { EarlierHandoff } from "./earlier-handoffs.ts";
import { openSession } from "./repository-sessions.ts";

export async function namedFile(session: Session, typed: string): Promise<EarlierHandoff> {
  const file = await pathOf(session, typed);
  const text = printable(await readSaved(file)).trim();
  const { sessionId, identity } = glanceAt(text);
  const source = sessionId ? await sessionWithId(session.ctx, sessionId) : undefined;
  const stored = source?.checkpoints.find(({ versions }) =>
    versions.some((one) => glanceAt(one.text).identity === identity),
  );
  const checkpoint = stored?.versions.at(-1);
  const createdAt = checkpoint?.createdAt ?? (await savedAt(file))?.createdAt ?? Date.now();
  const wentOn = stored?.wentOn ?? (source?.lastWorkAt ?? 0) > createdAt;
  return { text, createdAt, file, source, checkpoint, wentOn: wentOn ? "there" : undefined };
}

/** A path, or just the name of a saved file. */
async function pathOf({ ctx, settings }: Session, typed: string): Promise<string> {
  const [name = "", ...others] = pathSpellings(typed);
  const within = (folder: string): string | undefined =>
    [name, ...others, `${name}.md`].map((spelling) => resolve(folder, spelling)).find(existsSync);
  return within(ctx.cwd) ?? within(await handoffFolder(ctx, settings().directory)) ?? resolve(ctx.cwd, name);
}

async function sessionWithId(ctx: ExtensionContext, id: string): Promise<SessionHandoffs | undefined> {
  const { cwd, sessionManager } = ctx;
  if (id === sessionManager.getSessionId()) return openSession(ctx);
  // The id comes from a file that anyone may have written, and `findLog` would also take a path.
  if (!/^[\w-]+$/.test(id)) return undefined;
  const path =
    attempt(() => SessionManager.findById(cwd, id, sessionManager.getSessionDir() || undefined)) ??
    (await findLog(id, cwd).catch(() => undefined))?.path;
  const found = path ? attempt(() => scanHandoffs(path, () => true)) : undefined;
  return found?.id === id ? found : undefined;
}
