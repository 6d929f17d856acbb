import { posix } from "node:path";
import type { FileState } from "../../document/sections/files.ts";
import type { Commit } from "../../document/sections/repository.ts";
import type { Disk, FileEntry, GitCommit, Status, WorkTree } from "../disk.ts";
import type { Correction } from "../files/file-tracker.ts";
import type { CallTimes } from "./call-times.ts";
import { ancestors, type Confirmed, sessionCommits } from "./commits.ts";

const MAX_ASKED = 500;

export interface Inspection {
  disk: Disk;
  times: CallTimes;
  commits: Commit[];
  /** When the earliest check ended. Absent when there is none. */
  checkedAt?: number;
}

/** What git and the file system show of one work tree. */
export interface WorkTreeState {
  inspection: Inspection;
  tree: WorkTree;
  status: Status;
  /** What the log says of the files in it. */
  logged: Map<string, FileState>;
  known: GitCommit[];
  commits: Confirmed[];
  /** The files of those commits. */
  committed: string[];
  /** Clean files that may have changed since `checkedAt`. */
  rewritten: string[];
  /** Of the files that the log has as changed and that do not predate `checkedAt`, those that git ignores and those that it does not. */
  ignored: Set<string>;
  watched: string[];
}

export async function inspectWorkTree(
  tree: WorkTree,
  logged: Map<string, FileState>,
  inspection: Inspection,
): Promise<WorkTreeState> {
  const { disk, times, commits: loggedCommits, checkedAt } = inspection;
  const asked = checkedAt === undefined ? [] : changedLately(logged, checkedAt, disk);
  const mayBeOwn = ({ committedAt }: GitCommit): boolean => loggedCommits.length > 0 || times.includes(committedAt);
  const [status, known, written, ignoredPaths] = await Promise.all([
    tree.status(),
    tree.commits(
      loggedCommits.flatMap(({ hash }) => hash ?? []),
      mayBeOwn,
    ),
    checkedAt === undefined ? [] : tree.writtenAfter(checkedAt),
    tree.ignored(asked),
  ]);
  const commits = sessionCommits(known, status, loggedCommits, times);
  const own = new Set(commits.flatMap(({ git, logged }) => (logged?.fromBefore ? [] : [git.hash])));
  const onHead = ancestors(known, status.commit);
  const later = known.filter(
    ({ hash, committedAt }) => onHead.has(hash) && !own.has(hash) && committedAt > (checkedAt ?? committedAt),
  );
  const [committed, inLater] = await Promise.all([
    tree.filesOf([...own]),
    tree.filesOf(
      later.map(({ hash }) => hash),
      "deleted",
    ),
  ]);
  // A file may be tracked although a pattern matches it.
  const tracked = new Set([...committed, ...(status.uncommitted ?? []).map(({ path }) => path)]);
  const ignored = new Set(ignoredPaths.filter((path) => !tracked.has(path)));
  const watched = asked.filter((path) => !ignored.has(path));
  return {
    inspection,
    tree,
    status,
    logged,
    known,
    commits,
    committed,
    rewritten: [...written, ...inLater],
    ignored,
    watched,
  };
}

/** The log's changes that could outdate a check. A deletion has no time, so its place in the order must do. */
function changedLately(logged: Map<string, FileState>, checkedAt: number, disk: Disk): string[] {
  const changed = changedIn(logged).slice(-MAX_ASKED);
  const predates = (path: string): boolean => (disk.look(path)?.modifiedAt ?? checkedAt) < checkedAt;
  const lastOld = changed.findLastIndex(predates);
  return changed.filter((path, index) => !predates(path) && (index > lastOld || logged.get(path) === "changed"));
}

export function changedIn(states: Iterable<[string, FileState]>): string[] {
  return [...states].flatMap(([path, state]) => (state === "changed" || state === "deleted" ? [path] : []));
}

/** False when the work tree lacks the session's work, as for a log from another machine or clone. */
export function matchesSession({ inspection, status, logged, commits }: WorkTreeState): boolean {
  const { disk, times } = inspection;
  if (!status.uncommitted) return false;
  const dirty = new Set(status.uncommitted.map(({ path }) => path));
  const expected = [...logged].flatMap(([path, state]) => (state === "changed" || state === "read" ? [path] : []));
  const found = expected.filter((path) => dirty.has(path) || disk.look(path));
  if (commits.length > 0 || found.length * 3 >= expected.length) return true;
  return [...dirty, ...expected].some((path) => times.includes(nearestEntry(disk, path).modifiedAt));
}

/** The file, or the nearest folder above it. Deleting a file leaves its time on that folder. */
function nearestEntry(disk: Disk, path: string): FileEntry & { path: string } {
  const entry = disk.look(path);
  if (entry) return { ...entry, path };
  return path === "/" ? { path, modifiedAt: 0, isFolder: true } : nearestEntry(disk, posix.dirname(path));
}

/** The files whose state on disk differs from the log's. */
export function corrections(treeState: WorkTreeState): [string, Correction][] {
  const { inspection, status, logged, committed } = treeState;
  const dirty = new Set(status.uncommitted?.map(({ path }) => path));
  const inCommit = new Set(committed);
  return [...new Set([...logged.keys(), ...inCommit, ...dirty])].flatMap((path): [string, Correction][] => {
    const evidence = { path, state: logged.get(path), isDirty: dirty.has(path), isCommitted: inCommit.has(path) };
    if (evidence.state === "read" && !evidence.isDirty && !evidence.isCommitted) return [];
    const correction = inspection.disk.look(path)
      ? correctPresent(evidence, inspection)
      : correctMissing(evidence, inspection);
    return correction ? [[path, correction]] : [];
  });
}

interface Evidence {
  path: string;
  /** Its state according to the log. */
  state?: FileState;
  isDirty: boolean;
  /** It is in one of the session's commits. */
  isCommitted: boolean;
}

function correctPresent(
  { path, state, isDirty, isCommitted }: Evidence,
  { disk, times }: Inspection,
): Correction | undefined {
  const { isFolder, modifiedAt } = nearestEntry(disk, path);
  if (state === "deleted") return isFolder ? "unlisted" : { state: "changed" };
  if (state === "changed" || isFolder || !(isDirty || isCommitted)) return undefined;
  return times.wrote(modifiedAt) && !disk.isNote(path) ? { state: "changed" } : undefined;
}

function correctMissing(
  { path, state, isDirty, isCommitted }: Evidence,
  { disk, times }: Inspection,
): Correction | undefined {
  if (state === "deleted") return undefined;
  // A missing file has no time of its own, so one that the session never named may have been gone before it began.
  const wentDuringCall = state !== undefined && times.includes(nearestEntry(disk, path).modifiedAt);
  if (state === "changed") return { state: "deleted", note: wentDuringCall ? undefined : "changed, but not there now" };
  return isCommitted || (isDirty && wentDuringCall) ? { state: "deleted" } : undefined;
}

/** Saving a note also stamps the folder that it, or its new folder, goes into. */
const SAME_MOMENT = 1000;

/** The time of a work tree's last change since `checkedAt`, by anyone, or else 0. */
export function lastChange(treeState: WorkTreeState): number {
  const { disk, checkedAt } = treeState.inspection;
  if (checkedAt === undefined) return 0;
  const { status, logged, committed, rewritten, watched } = treeState;
  const dirty = status.uncommitted?.map(({ path }) => path) ?? [];
  const later = [...new Set([...dirty, ...committed, ...rewritten, ...watched])]
    .map((name) => ({ name, ...nearestEntry(disk, name) }))
    .filter(({ name, modifiedAt }) => modifiedAt > checkedAt && !name.endsWith(".log"))
    .sort((a, b) => b.modifiedAt - a.modifiedAt);

  const isOfNote = (folder: string, time: number): boolean =>
    later.some(
      ({ path, modifiedAt }) =>
        Math.abs(modifiedAt - time) < SAME_MOMENT && path.startsWith(`${folder}/`) && disk.isNote(path),
    );
  const change = later.find(({ name, path, isFolder, modifiedAt }) => {
    if (name === path) return !isFolder && !disk.isNote(path);
    // The log knows when its own deletions happened, and the folder's time may be any neighbour's.
    return logged.get(name) !== "deleted" && !isOfNote(path, modifiedAt);
  });
  return change?.modifiedAt ?? 0;
}
