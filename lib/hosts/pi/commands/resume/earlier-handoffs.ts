import { isAbsolute, join, relative } from "node:path";
import type { Checkpoint } from "../../../../agents/pi/entries.ts";
import type { SessionHandoffs } from "../../../../agents/pi/handoffs.ts";
import { glanceAt } from "../../../../core/document/glance.ts";
import { printable } from "../../../../core/text/text.ts";
import { projectRoot } from "../../../../system/git.ts";
import { listSaved, readReceipts, readSaved, savedAt } from "../../../../system/saved-files.ts";
import { handoffFolder } from "../../session/handoff-folder.ts";
import { ownPath } from "../../session/own-path.ts";
import type { Session } from "../../session/session.ts";
import { listNotes, type NoteFile, readNote } from "../../switch/parked-notes.ts";
import { type Project, projectAt, sessionsOf } from "./repository-sessions.ts";

const MAX_HANDOFFS = 200;

/** One handoff, with every place where it is kept. */
export interface EarlierHandoff {
  text: string;
  createdAt: number;
  branch?: string;
  checkpoint?: Checkpoint;
  file?: string;
  note?: NoteFile;
  /** The session that it tells of. */
  source?: SessionHandoffs;
  /** Where work was done after it was made. */
  wentOn?: "there" | "elsewhere";
}

type Found = Pick<EarlierHandoff, "text" | "createdAt" | "file" | "note">;

/** The recent handoffs of the repository, newest first, each once. */
export async function earlierHandoffs(session: Session): Promise<EarlierHandoff[]> {
  const project = await projectAt(session.ctx.cwd);
  const sessions = sessionsOf(session.ctx, project, MAX_HANDOFFS);
  const directories = [session.ctx.cwd, ...project.roots, ...sessions.map(({ directory }) => directory)];
  const outside = [...(await savedFiles(session, project)), ...(await parkedNotes(directories))];

  const byIdentity = checkpointsByIdentity(sessions);
  for (const found of outside) {
    const { identity, branch, sessionId } = glanceAt(found.text);
    const source = sessions.find(({ id }) => id === sessionId);
    const wentOn = source && source.lastWorkAt > found.createdAt ? "there" : undefined;
    const known = byIdentity.get(identity) ?? { ...found, branch, source, wentOn };
    // The user may have edited a file where `identity` does not look, so its text wins.
    if (found.file && !known.file) Object.assign(known, { file: found.file, text: found.text });
    known.note ??= found.note;
    byIdentity.set(identity, known);
  }
  const all = newest([...new Set(byIdentity.values())]);
  return all.map((handoff) => (wasTakenOver(handoff, sessions) ? { ...handoff, wentOn: "elsewhere" } : handoff));
}

function checkpointsByIdentity(sessions: SessionHandoffs[]): Map<string, EarlierHandoff> {
  const byIdentity = new Map<string, EarlierHandoff>();
  const found = sessions.flatMap((source) =>
    source.checkpoints.map(({ versions, wentOn }) => {
      const checkpoint = versions.at(-1) as Checkpoint;
      const { branch, sessionId } = glanceAt(checkpoint.text);
      const { text, createdAt } = checkpoint;
      const handoff: EarlierHandoff = {
        text,
        createdAt,
        branch,
        checkpoint,
        source,
        wentOn: wentOn ? "there" : undefined,
      };
      return { handoff, versions, createdAt, isCopy: sessionId !== source.id };
    }),
  );
  // A fork has copies of its parent's checkpoints, and the parent is their source.
  for (const { handoff, versions } of found.sort(
    (a, b) => Number(a.isCopy) - Number(b.isCopy) || b.createdAt - a.createdAt,
  )) {
    const identities = versions.map(({ text }) => glanceAt(text).identity);
    const known = byIdentity.get(identities.at(-1) ?? "") ?? handoff;
    for (const identity of identities) if (!byIdentity.has(identity)) byIdentity.set(identity, known);
  }
  return byIdentity;
}

function wasTakenOver({ source, createdAt }: EarlierHandoff, sessions: SessionHandoffs[]): boolean {
  return source !== undefined && sessions.some(({ from, startedAt }) => from === source.id && startedAt >= createdAt);
}

/** Those in each worktree's handoff folder, and those that the user saved under a name of their own. */
async function savedFiles({ ctx, settings }: Session, project: Project): Promise<Found[]> {
  // A wrong setting is reported by /handoff save, and must not hide the other handoffs.
  const own = await handoffFolder(ctx, settings().directory).catch(() => undefined);
  const fromRoot = own && relative(await projectRoot(ctx.cwd), own);
  const others =
    fromRoot === undefined || isAbsolute(fromRoot) ? [] : project.roots.map((root) => join(root, fromRoot));
  const listed = await Promise.all([...new Set([...(own ? [own] : []), ...others])].map(listSaved));
  const named = (await readReceipts(ownPath("saved.jsonl"))).map(({ path }) => path).filter(project.holdsFile);
  const files = await Promise.all([...new Set([...listed.flat(), ...named])].map(savedAt));
  return readEach(newest(files.flatMap((file) => file ?? [])), async ({ path, createdAt }) => ({
    text: await readSaved(path),
    createdAt,
    file: path,
  }));
}

async function parkedNotes(directories: string[]): Promise<Found[]> {
  const listed = await Promise.all([...new Set(directories)].map((directory) => listNotes(directory).catch(() => [])));
  return readEach(newest(listed.flat()), async (note) => ({ ...(await readNote(note)), note }));
}

/** What cannot be read cannot be resumed, and is left out. */
async function readEach<T>(items: T[], read: (item: T) => Promise<Found>): Promise<Found[]> {
  const results = await Promise.allSettled(items.map(read));
  return results.flatMap((result) =>
    result.status === "fulfilled" ? [{ ...result.value, text: printable(result.value.text).trim() }] : [],
  );
}

function newest<T extends { createdAt: number }>(items: T[]): T[] {
  return items.sort((a, b) => b.createdAt - a.createdAt).slice(0, MAX_HANDOFFS);
}
