import type { Commit } from "../../document/sections/repository.ts";
import type { GitCommit, Status } from "../disk.ts";
import type { CallTimes } from "./call-times.ts";

const SHORT_HASH = 7;

/** One of the session's commits, as git has it now. */
export interface Confirmed {
  git: GitCommit;
  logged?: Commit;
  /** Set when it is on the branch that is checked out. */
  branch?: string;
}

/** The commits that the log names, also after a rebase, and those that appeared on HEAD during a call. */
export function sessionCommits(known: GitCommit[], status: Status, logged: Commit[], times: CallTimes): Confirmed[] {
  const onHead = ancestors(known, status.commit);
  const left = new Set(logged);
  const take = (fits: (commit: Commit) => boolean): Commit | undefined => {
    const found = [...left].findLast(fits);
    if (found) left.delete(found);
    return found;
  };
  const kept = known.filter((git) => !git.isAbandoned);
  const byHash = new Map(kept.map((git) => [git, take((commit) => wasOnce(commit, git))]));
  return kept.toReversed().flatMap((git) => {
    const isRecent = git.committedAt + 999 >= times.start;
    const named = byHash.get(git) ?? (isRecent ? take(({ subject }) => subject === git.subject) : undefined);
    const isOnHead = onHead.has(git.hash);
    // A rebase commits older work anew, but leaves the time at which it was authored.
    const isNew = isOnHead && times.includes(git.committedAt) && git.authoredAt + 999 >= times.start;
    return named || isNew ? [{ git, logged: named, branch: isOnHead ? status.branch : undefined }] : [];
  });
}

/** Each commit as git has it now, or as the log shows it if git does not know it. */
export function mergeCommits(logged: Commit[], confirmed: Confirmed[], known: GitCommit[]): Commit[] {
  const replaced = new Set(confirmed.map((commit) => commit.logged));
  const abandoned = known.filter((git) => git.isAbandoned);
  const unconfirmed = logged.filter(
    (commit) => !replaced.has(commit) && !abandoned.some((git) => wasOnce(commit, git)),
  );
  const once = new Map<string, Confirmed>();
  for (const commit of confirmed) if (!once.get(commit.git.hash)?.branch) once.set(commit.git.hash, commit);
  const inOrder = [...once.values()].sort((a, b) => a.git.committedAt - b.git.committedAt);
  const all = [...unconfirmed, ...inOrder.map(commitOf)];
  return all.sort((a, b) => Number(!a.fromBefore) - Number(!b.fromBefore));
}

function commitOf({ git, logged, branch }: Confirmed): Commit {
  // A push to a bare address leaves no trace in the repository.
  const isPushed = git.isPushed || (logged?.push === "pushed" && isSame(logged, git));
  return {
    ...logged,
    hash: logged?.hash && isSame(logged, git) ? logged.hash : git.hash.slice(0, SHORT_HASH),
    subject: git.subject,
    branch: branch ?? logged?.branch,
    push: isPushed ? "pushed" : "not pushed",
  };
}

/** A rebase that the log shows may have left this commit as it was. */
function wasOnce({ hash, formerHash }: Pick<Commit, "hash" | "formerHash">, git: GitCommit): boolean {
  return isSame({ hash: hash ?? formerHash }, git);
}

function isSame({ hash }: Pick<Commit, "hash">, git: GitCommit): boolean {
  return hash !== undefined && git.hash.startsWith(hash);
}

export function ancestors(known: GitCommit[], head: string | undefined): Set<string | undefined> {
  const parents = new Map<string | undefined, string[]>(known.map((git) => [git.hash, git.parents]));
  const reached = new Set([head]);
  for (const hash of reached) for (const parent of parents.get(hash) ?? []) reached.add(parent);
  return reached;
}
