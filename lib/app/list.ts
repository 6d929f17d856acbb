// The one list of work: sessions of any agent, joined with their handoffs wherever those are kept.
import { isAbsolute, join, relative } from "node:path";
import type { Agent } from "../agents/agents.ts";
import { type LogInfo, listLogs } from "../agents/find.ts";
import type { Checkpoint } from "../agents/pi/entries.ts";
import { type SessionHandoffs, scanHandoffs } from "../agents/pi/handoffs.ts";
import { glanceAt } from "../core/document/glance.ts";
import { titleOf } from "../core/document/title.ts";
import { groupBy } from "../core/text/group.ts";
import { scrubByShape } from "../core/text/redact.ts";
import { printable } from "../core/text/text.ts";
import { isWaiting, listNotes, type NoteFile, readNote } from "../store/notes.ts";
import { readReceipts } from "../store/receipts.ts";
import type { Store, StoredHandoff } from "../store/store.ts";
import { attempt, isWithin, realPath } from "../system/files.ts";
import { workTreesOf } from "../system/repository.ts";
import { listSaved, readSaved, savedAt } from "../system/saved-files.ts";

/** How many of the newest are read from each place that keeps handoffs. */
const MAX_HANDOFFS = 200;
/** A handoff that nobody took up is mentioned in a new session for so long. */
const RECENT_MS = 24 * 3_600_000;

/** One piece of work. It has a session, a handoff, or both. */
export interface Work {
  /** What names it in a command: its session's id, or else its handoff's id or file. A bare note has none. */
  id?: string;
  /** Its goal, in one short line. */
  title: string;
  /** When its session had its last message, or else when its handoff was made. */
  time: number;
  /** "continued" means that another session took it up. */
  state: "open" | "continued";
  branch?: string;
  session?: WorkSession;
  handoff?: WorkHandoff;
}

export interface WorkSession {
  agent: string;
  id: string;
  directory: string;
  logPath?: string;
  /** The name that the user gave it. */
  name?: string;
  /** Its name or its first words. Absent if its log was not found. */
  title?: string;
  lastMessageAt?: number;
  branch?: string;
}

/** One handoff, with every place where it is kept. */
export interface WorkHandoff {
  text: string;
  createdAt: number;
  id?: string;
  /** The goal that the user typed. */
  goal?: string;
  hasStory?: boolean;
  brief?: boolean;
  file?: string;
  note?: NoteFile;
  /** Its entry in a log of Pi. */
  checkpoint?: Checkpoint;
  /** Its session has messages after it. */
  wentOn: boolean;
}

export interface WorkQuery {
  directory: string;
  store: Store;
  /** Of every directory. */
  all?: boolean;
  agent?: Agent;
  /** The absolute path of the folder for saved handoffs. */
  handoffFolder?: string;
  /** The log of the open session, which is listed only if it has a handoff. */
  except?: string;
  /** Logs of Pi that are outside its usual folders. */
  logs?: string[];
  /** Told of each log that is left out because it cannot be read. */
  onProblem?(problem: string): void;
}

interface Found extends Omit<WorkHandoff, "wentOn"> {
  sessionId?: string;
  branch?: string;
  wentOn?: boolean;
  /** Set if the store has it. */
  session?: WorkSession;
  /** Its other texts, from before it was edited or refreshed. */
  versions?: string[];
}

/** Whether another session took up one of these handoffs, or their session, at that time or later. */
type TakenUp = (handoffs: Found[], since: number) => boolean;

/** Newest first. */
export async function listWork(query: WorkQuery): Promise<Work[]> {
  const { directory, store, all, agent, except, onProblem } = query;
  const logs = await listLogs({ directory, agent, all, onProblem });
  const trees = workTreesOf(directory);
  const piLogs = scanPiLogs(query, logs);
  const stored = store.latest(all ? undefined : directory, MAX_HANDOFFS);
  const directories = [directory, ...trees, ...[...logs, ...stored.map(sessionOf)].map((each) => each.directory)];
  const handoffs = mergeCopies([
    ...checkpointsIn(piLogs),
    ...stored.flatMap((newest) => store.ofSession(newest.handoff.session).reverse()).map(fromStore),
    ...(await savedFiles(query, trees)),
    ...parkedNotes(directories),
  ]);

  const sessions = sessionsById(handoffs, logs, piLogs);
  const bySession = groupBy(handoffs, ({ sessionId, text }) => sessionId ?? text);
  for (const { id } of logs) if (!bySession.has(id)) bySession.set(id, []);
  const successors = groupBy(piLogs, ({ from }) => from);
  const broughtIn = new Set(logs.flatMap(({ handoffId }) => handoffId ?? []));
  const takenUpFrom =
    (sessionId: string): TakenUp =>
    (own, since) =>
      (successors.get(sessionId) ?? []).some(({ startedAt }) => startedAt >= since) ||
      own.some(({ id = "", note, wentOn }) => {
        const wasUsed = note?.state === "used" || broughtIn.has(id);
        return (wasUsed && !wentOn) || (store.continuation(id)?.time ?? -1) >= since;
      });
  return [...bySession]
    .flatMap(([id, own]) => workOfSession(sessions.get(id), own, takenUpFrom(id)))
    .filter(({ session, handoff }) => handoff || session?.logPath !== except)
    .filter(({ session }) => !agent || session?.agent === agent)
    .sort((a, b) => b.time - a.time || (b.handoff?.createdAt ?? 0) - (a.handoff?.createdAt ?? 0));
}

/** The repository's newest handoff, if it is recent and nobody took it up. It reads only the store, so it is quick. */
export function recentOpenWork(directory: string, store: Store): Work | undefined {
  const open = store
    .latest(directory, 5)
    .find(({ handoff }) => Date.now() - handoff.createdAt < RECENT_MS && !store.continuation(handoff.id));
  return open && workOfSession(sessionOf(open), [fromStore(open)], () => false)[0];
}

/** A session is one piece of work. Each goal that was typed for it, and each waiting note, is one more. */
function workOfSession(session: WorkSession | undefined, found: Found[], takenUp: TakenUp): Work[] {
  const lastMessageAt = session?.lastMessageAt ?? 0;
  const handoffs = found
    .map((each) => ({ ...each, wentOn: each.wentOn ?? lastMessageAt > each.createdAt }))
    .sort((a, b) => b.createdAt - a.createdAt);
  const rows = [...groupBy(handoffs, ({ goal }) => goal ?? "").values()].flatMap((sameGoal) =>
    worthShowing(sameGoal).map((handoff) => workOfHandoff(session, handoff, sameGoal, takenUp)),
  );
  if (!session?.title || rows.some(({ time }) => time >= lastMessageAt)) return rows;
  const { id, title, branch } = session;
  const state = takenUp([], lastMessageAt) ? "continued" : "open";
  return [{ id, title, time: lastMessageAt, state, branch, session }, ...rows];
}

/** Of handoffs for one goal, newest first: the waiting notes, and the fullest that is up to date or else the newest. */
function worthShowing<T extends Found>(sameGoal: T[]): T[] {
  const waiting = sameGoal.filter(isParked);
  if (waiting.some(({ wentOn }) => !wentOn)) return waiting;
  const full = sameGoal.filter(({ wentOn, brief }) => !wentOn && !brief);
  const ranked = [...full.filter(({ hasStory }) => hasStory), ...full, ...sameGoal];
  return [...new Set([...ranked.slice(0, 1), ...waiting])];
}

function workOfHandoff(
  session: WorkSession | undefined,
  handoff: Found & WorkHandoff,
  sameGoal: Found[],
  takenUp: TakenUp,
): Work {
  const { goal, createdAt, wentOn, branch } = handoff;
  const standsFor = goal || isParked(handoff) ? undefined : session;
  const time = standsFor?.lastMessageAt || createdAt;
  return {
    id: standsFor?.title ? standsFor.id : (handoffName(handoff) ?? session?.id),
    title: workTitle(session, handoff, sameGoal),
    time,
    state: !isParked(handoff) && takenUp(sameGoal, wentOn ? time : createdAt) ? "continued" : "open",
    branch: session?.branch ?? branch,
    session,
    handoff,
  };
}

/** A typed goal or a story says what the work is about. Without either, the session's name or first words do. */
function workTitle(session: WorkSession | undefined, handoff: Found, sameGoal: Found[]): string {
  const story = [handoff, ...sameGoal].find(({ hasStory }) => hasStory);
  const logTitle = handoff.goal || story ? undefined : session?.title;
  return logTitle || titleOf((story ?? handoff).text, handoff.goal) || "Handoff";
}

/** An id finds a handoff only on the machine that has stored it. */
function handoffName({ id, file, session }: Found): string | undefined {
  return session ? id : file;
}

function isParked({ note }: Found): boolean {
  return note !== undefined && isWaiting(note);
}

/** What a log says now outranks what a handoff said of its session. */
function sessionsById(handoffs: Found[], logs: LogInfo[], piLogs: SessionHandoffs[]): Map<string, WorkSession> {
  const sessions = new Map<string, WorkSession>();
  for (const { session } of handoffs) if (session) sessions.set(session.id, session);
  for (const { agent, id, directory, path, title, modified, branch } of logs)
    sessions.set(id, { agent, id, directory, logPath: path, title, lastMessageAt: modified, branch });
  for (const { id, directory, path, name, lastWorkAt } of piLogs) {
    const known = { ...sessions.get(id), agent: "pi", id, directory, logPath: path };
    sessions.set(id, { lastMessageAt: lastWorkAt, ...known, name: name && scrubByShape(name) });
  }
  return sessions;
}

/** One handoff may be a checkpoint, a record of the store, a file and a note at once. */
function mergeCopies(copies: Found[]): Found[] {
  const byIdentity = new Map<string, Found>();
  for (const copy of copies) {
    const { id, identity, sessionId, branch } = glanceAt(copy.text);
    copy.id ??= id;
    const keys = [copy.id ?? [], identity, (copy.versions ?? []).map((text) => glanceAt(text).identity)].flat();
    const known = keys.map((key) => byIdentity.get(key)).find(Boolean) ?? { sessionId, branch, ...copy };
    // The user may have edited a file, so its text wins.
    if (copy.file && !known.file) Object.assign(known, { file: copy.file, text: copy.text });
    known.id ??= copy.id;
    known.session ??= copy.session;
    known.note ??= copy.note;
    known.goal ||= copy.goal;
    for (const key of keys) byIdentity.set(key, known);
  }
  return [...new Set(byIdentity.values())];
}

function scanPiLogs({ except, logs: further = [] }: WorkQuery, logs: LogInfo[]): SessionHandoffs[] {
  const newest = logs.filter(({ agent }) => agent === "pi").slice(0, MAX_HANDOFFS);
  const paths = new Set([...newest.map(({ path }) => path), ...further, ...(except ? [except] : [])]);
  return [...paths].flatMap((path) => attempt(() => scanHandoffs(path, () => true)) ?? []);
}

function checkpointsIn(piLogs: SessionHandoffs[]): Found[] {
  const found = piLogs.flatMap(({ id, checkpoints }) =>
    checkpoints.map(({ versions, wentOn }) => {
      const checkpoint = versions.at(-1) as Checkpoint;
      const { text, createdAt, goal, brief, route } = checkpoint;
      const texts = versions.slice(0, -1).map((version) => version.text);
      const handoff = { text, createdAt, goal, brief, hasStory: route !== "facts", checkpoint, versions: texts };
      return { handoff: { ...handoff, wentOn }, isCopy: glanceAt(text).sessionId !== id };
    }),
  );
  // A fork has copies of its parent's checkpoints. The parent's come first, since only they show what followed.
  return found
    .sort((a, b) => Number(a.isCopy) - Number(b.isCopy) || b.handoff.createdAt - a.handoff.createdAt)
    .map(({ handoff }) => handoff);
}

function sessionOf({ handoff }: StoredHandoff): WorkSession {
  return handoff.session;
}

function fromStore({ handoff }: StoredHandoff): Found {
  const { id, text, createdAt, goal, hasStory, brief, branch, session } = handoff;
  return { id, text, createdAt, goal, hasStory, brief, branch, session, sessionId: session.id };
}

/** Those in each worktree's handoff folder, and those that the user saved under a name of their own. */
async function savedFiles({ directory, handoffFolder }: WorkQuery, trees: string[]): Promise<Found[]> {
  const roots = (trees.length > 0 ? trees : [directory]).map(realPath);
  const fromRoot = handoffFolder && relative(roots[0] ?? "", realPath(handoffFolder));
  const others = fromRoot === undefined || isAbsolute(fromRoot) ? [] : roots.map((root) => join(root, fromRoot));
  const folders = new Set([...(handoffFolder ? [realPath(handoffFolder)] : []), ...others]);
  const listed = await Promise.all([...folders].map(listSaved));
  const named = readReceipts(directory).filter(({ path }) => roots.some((root) => isWithin(root, path)));
  const files = await Promise.all([...new Set([...listed.flat(), ...named.map(({ path }) => path)])].map(savedAt));
  const read = newest(files.flatMap((file) => file ?? [])).map(({ path, createdAt }) =>
    readSaved(path).then(
      (text) => [{ text: printable(text).trim(), createdAt, file: path }],
      // What cannot be read cannot be resumed.
      () => [],
    ),
  );
  return (await Promise.all(read)).flat();
}

function parkedNotes(directories: string[]): Found[] {
  return newest([...new Set(directories)].flatMap(listNotes)).flatMap((note) => {
    const content = attempt(() => readNote(note));
    if (!content) return [];
    const { text, goal, handoffId } = content;
    return [{ text: printable(text).trim(), createdAt: note.createdAt, goal, id: handoffId, note }];
  });
}

function newest<T extends { createdAt: number }>(items: T[]): T[] {
  return items.sort((a, b) => b.createdAt - a.createdAt).slice(0, MAX_HANDOFFS);
}
