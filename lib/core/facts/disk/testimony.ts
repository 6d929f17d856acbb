import { posix } from "node:path";
import type { FileState } from "../../document/sections/files.ts";
import type { Commit } from "../../document/sections/repository.ts";
import type { Disk, Entry, GitCommit, Status, WorkTree } from "../disk.ts";
import type { CallTimes } from "./call-times.ts";
import { ancestors, type Confirmed, sessionCommits } from "./commits.ts";

const MAX_ASKED = 500;

export interface Questions {
  disk: Disk;
  times: CallTimes;
  commits: Commit[];
  /** When the earliest check ended. Absent when there is none. */
  checkedAt?: number;
}

/** What one work tree has to say. */
export interface Testimony {
  questions: Questions;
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

export async function question(
  tree: WorkTree,
  logged: Map<string, FileState>,
  questions: Questions,
): Promise<Testimony> {
  const { disk, times, commits: loggedCommits, checkedAt } = questions;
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
    questions,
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

/** The log may come from another machine or clone. Then this work tree knows nothing of the session. */
export function holdsSession({ questions, status, logged, commits }: Testimony): boolean {
  const { disk, times } = questions;
  if (!status.uncommitted) return false;
  const dirty = new Set(status.uncommitted.map(({ path }) => path));
  const expected = [...logged].flatMap(([path, state]) => (state === "changed" || state === "read" ? [path] : []));
  const found = expected.filter((path) => dirty.has(path) || disk.look(path));
  if (commits.length > 0 || found.length * 3 >= expected.length) return true;
  return [...dirty, ...expected].some((path) => times.includes(nearest(disk, path).modifiedAt));
}

/** The file, or the nearest folder above it. Deleting a file leaves its time on that folder. */
export function nearest(disk: Disk, path: string): Entry & { path: string } {
  const entry = disk.look(path);
  if (entry) return { ...entry, path };
  return path === "/" ? { path, modifiedAt: 0, isFolder: true } : nearest(disk, posix.dirname(path));
}
