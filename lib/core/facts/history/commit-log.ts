import type { Commit } from "../../document/sections/repository.ts";
import type { Push } from "./git-output.ts";

/** A branch's name or, where the log does not show one, a stand-in for "what was checked out there at that time". */
type Line = string | symbol;

interface Tracked {
  commit: Commit;
  /** The work tree in which it was made. */
  tree: string;
  /** The branches that hold it. */
  lines: Set<Line>;
}

/** The commits that a log shows, followed through amends, rebases, resets, merges and pushes. */
export class CommitLog {
  private tracked: Tracked[] = [];
  private readonly checkedOut = new Map<string, Line>();
  /** The branches whose newest commit is one that the log does not show, such as a merge. */
  private readonly endsUnseen = new Set<Line>();

  commits(): Commit[] {
    return this.tracked.map(({ commit }) => commit);
  }

  branchIn(tree: string): string | undefined {
    const line = this.checkedOut.get(tree);
    return typeof line === "string" ? line : undefined;
  }

  /** A later handoff knows better what became of a commit that an earlier one listed. */
  carry(commits: Commit[], tree: string): void {
    for (const commit of commits) {
      const known = this.tracked.find(
        (other) => other.commit.hash === commit.hash && (commit.hash || other.commit.subject === commit.subject),
      );
      if (known && commit.push === "pushed") known.commit.push = "pushed";
      if (known) continue;
      const tracked = {
        commit: { ...commit, fromBefore: true as const },
        tree,
        lines: new Set([commit.branch ?? this.lineIn(tree)]),
      };
      this.tracked.splice(this.tracked.findLastIndex((other) => other.commit.fromBefore) + 1, 0, tracked);
    }
  }

  add(commit: Commit, tree: string): void {
    if (commit.branch) this.learnBranch(tree, commit.branch);
    const line = this.lineIn(tree);
    this.endsUnseen.delete(line);
    this.tracked.push({ commit: { ...commit, branch: this.branchIn(tree) }, tree, lines: new Set([line]) });
  }

  /** `amended` is absent when the log does not show the new commit. */
  amend(tree: string, amended: Commit | undefined): void {
    if (amended?.branch) this.learnBranch(tree, amended.branch);
    const last = this.endsUnseen.has(this.lineIn(tree)) ? [] : this.heldIn(tree).slice(-1);
    if (!amended) for (const { commit } of last) forgetHash(commit);
    else {
      this.remove(last);
      this.add(amended, tree);
    }
  }

  /** Without a branch, HEAD is detached or the branch is not known. A new branch holds the commits of the one before. */
  checkOut(tree: string, branch: string | undefined, isNew: boolean = false): void {
    const line = branch ?? Symbol();
    if (isNew) for (const { lines } of this.heldIn(tree)) lines.add(line);
    this.checkedOut.set(tree, line);
  }

  merge(tree: string, branch: string | undefined): void {
    const line = this.lineIn(tree);
    for (const { lines } of this.tracked) if (branch && lines.has(branch)) lines.add(line);
    this.endsUnseen.add(line);
  }

  /** Of the current branch's commits, the last `count` get new hashes. A pull leaves those that were pushed alone. */
  rebase(tree: string, count: number | "unpushed"): void {
    const held = this.heldIn(tree);
    const moved = count === "unpushed" ? held.filter(({ commit }) => commit.push !== "pushed") : held.slice(-count);
    // A commit that another branch holds too is most likely part of the new base.
    for (const { commit } of moved)
      if ((commit.branch ?? this.branchIn(tree)) === this.branchIn(tree)) forgetHash(commit);
  }

  /** `target` is as typed: `HEAD~2`, a hash or a remote's branch. */
  reset(tree: string, target: string): void {
    const held = this.heldIn(tree);
    const count = commitsBack(target);
    const at = held.findIndex(({ commit }) => isSameHash(commit.hash, target));
    if (count) this.remove(held.slice(-count));
    else if (at >= 0) this.remove(held.slice(at + 1));
    else if (/^(?:origin\/|upstream\/|@\{u)/.test(target))
      this.remove(held.filter(({ commit }) => commit.push !== "pushed"));
  }

  push(tree: string, { branch, to, from, tip, isForced }: Push): void {
    const named = branch === "HEAD" ? this.branchOfHead(tree, to) : branch;
    const line = named && this.isKnown(named) ? named : this.unnamedLine(tree, named);
    const byHash = (hash?: string): Tracked | undefined =>
      this.tracked.find(({ commit }) => isSameHash(commit.hash, hash));
    const newest = byHash(tip);
    const held = this.tracked.filter(({ lines }) => line !== undefined && lines.has(line));
    if (isForced) this.noteOverwritten(held, byHash(from), newest);
    // After a merge, the commit that the remote ends in may have been made on another branch.
    const before = this.tracked.slice(0, newest ? this.tracked.indexOf(newest) + 1 : 0);
    const leadToTip = before.filter(({ lines }) => [...lines].some((other) => newest?.lines.has(other)));
    for (const { commit } of newest ? leadToTip : held) commit.push = "pushed";
    if (!tip || newest) return;
    const last = held.at(-1)?.commit;
    if (last && !last.hash && line && !this.endsUnseen.has(line)) last.hash = tip;
    else {
      const commit: Commit = { hash: tip, subject: "", branch: named ?? to, push: "pushed" };
      this.tracked.push({ commit, tree, lines: new Set([line ?? named ?? Symbol()]) });
    }
  }

  /** Nothing keeps the commits that were made there on no branch, unless they were pushed. */
  removeTree(top: string): void {
    const isLost = ({ tree, lines, commit }: Tracked): boolean =>
      tree === top && commit.push !== "pushed" && [...lines].every((line) => typeof line !== "string");
    this.remove(this.tracked.filter(isLost));
    this.checkedOut.delete(top);
  }

  /** A forced push shows that history was rewritten, also where the log does not show how. */
  private noteOverwritten(held: Tracked[], replaced: Tracked | undefined, newest: Tracked | undefined): void {
    if (newest) this.remove(replaced && replaced !== newest ? [replaced] : []);
    else if (replaced || held.at(-1)?.commit.hash) for (const { commit } of held) forgetHash(commit);
  }

  private branchOfHead(tree: string, to: string | undefined): string | undefined {
    const last = this.tracked.findLast((other) => other.tree === tree)?.commit.branch;
    const hasMadeOn = this.tracked.some(({ commit }) => to && commit.branch === to);
    return hasMadeOn ? to : this.checkedOut.has(tree) ? this.branchIn(tree) : last;
  }

  /** A push of a branch that no commit names is taken for the current one, if that one's name is not known. */
  private unnamedLine(tree: string, named: string | undefined): Line | undefined {
    const line = this.lineIn(tree);
    return named && typeof line === "string" ? undefined : line;
  }

  private isKnown(branch: string): boolean {
    return this.tracked.some(({ lines }) => lines.has(branch));
  }

  private learnBranch(tree: string, branch: string): void {
    if (!this.branchIn(tree)) for (const { lines } of this.heldIn(tree)) lines.add(branch);
    this.checkedOut.set(tree, branch);
  }

  private lineIn(tree: string): Line {
    const line = this.checkedOut.get(tree) ?? this.branchOfHead(tree, undefined) ?? Symbol();
    this.checkedOut.set(tree, line);
    return line;
  }

  private heldIn(tree: string): Tracked[] {
    const line = this.lineIn(tree);
    return this.tracked.filter((other) => other.lines.has(line));
  }

  private remove(gone: Tracked[]): void {
    if (gone.length > 0) this.tracked = this.tracked.filter((other) => !gone.includes(other));
  }
}

/** The 2 of `HEAD~2` and `HEAD^^`. */
export function commitsBack(revision: string): number | undefined {
  const [, carets, count] = /^(?:HEAD|@)(?:(\^+)|~(\d*))$/.exec(revision) ?? [];
  return carets?.length ?? (count === undefined ? undefined : Number(count || 1));
}

function isSameHash(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && b.length >= 7 && (a.startsWith(b) || b.startsWith(a));
}

function forgetHash(commit: Commit): void {
  Object.assign(commit, { formerHash: commit.hash ?? commit.formerHash, hash: undefined, push: "no push seen" });
}
