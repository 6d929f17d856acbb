import { join } from "node:path";
import type { GitCommit, Moves, Stash } from "../../core/facts/disk.ts";
import { entryAt } from "../entries.ts";
import { git, gitRecords } from "../git.ts";

const MAX_COMMITS = 300;
const MAX_STASHES = 5;
const LOG = ["log", "-z", "--ignore-missing", `--max-count=${MAX_COMMITS}`];
const FORMAT = "--format=%H%n%P%n%at%n%ct%n%s";

/** A hash may come from pasted text, and must never pass for an option. */
const isHash = (text: string): boolean => /^[0-9a-f]{7,64}$/.test(text);

export async function readCommits(
  top: string,
  hashes: string[],
  matters: (commit: GitCommit) => boolean,
  objects: string,
): Promise<GitCommit[]> {
  const log = async (...more: string[]): Promise<GitCommit[]> =>
    (await gitRecords(top, [...LOG, FORMAT, "HEAD", "--branches", ...more, "--"])).map((record) =>
      commitOf(record, objects),
    );
  const onBranches = await log();
  if (!onBranches.some(matters)) return onBranches;

  const unpushed = await log(...hashes.filter(isHash).slice(-MAX_COMMITS), "--not", "--remotes");
  const [isOnBranch, isUnpushed] = [onBranches, unpushed].map((commits) => new Set(commits.map(({ hash }) => hash)));
  // Past the limit, a commit that is not listed may merely be older.
  const oldest = onBranches[MAX_COMMITS - 1]?.committedAt ?? 0;
  return [
    ...onBranches.map((commit) => ({ ...commit, isPushed: !isUnpushed?.has(commit.hash) })),
    ...unpushed
      .filter(({ hash }) => !isOnBranch?.has(hash))
      .map((commit) => ({ ...commit, isAbandoned: commit.committedAt > oldest })),
  ];
}

function commitOf(record: string, objects: string): GitCommit {
  const [hash = "", parents = "", authored, committed, subject = ""] = record.split("\n");
  return {
    hash,
    parents: parents.split(" "),
    subject,
    authoredAt: Number(authored) * 1000,
    committedAt: exactTime(Number(committed) * 1000, join(objects, hash.slice(0, 2), hash.slice(2))),
    isPushed: false,
    isAbandoned: false,
  };
}

/** Git records whole seconds, but a fresh commit is also a file, whose time is exact. */
function exactTime(second: number, object: string): number {
  const written = entryAt(object)?.modifiedAt ?? 0;
  return written >= second && written < second + 2000 ? written : second;
}

export async function filesOfCommits(top: string, hashes: string[], only?: "deleted"): Promise<string[]> {
  if (hashes.length === 0) return [];
  const diff = [
    "diff-tree",
    "--stdin",
    only ? "--diff-filter=D" : "--root",
    "-r",
    "-z",
    "--name-only",
    "--no-commit-id",
  ];
  return gitRecords(top, diff, `${hashes.join("\n")}\n`);
}

export async function movesSince(top: string, hash: string): Promise<Moves | undefined> {
  if (!isHash(hash)) return undefined;
  const subjects = (range: string): Promise<string[]> => gitRecords(top, [...LOG, "--format=%s", range, "--"]);
  const [gained, lost, files] = await Promise.all([
    subjects(`${hash}..HEAD`),
    subjects(`HEAD..${hash}`),
    git(top, ["diff-tree", "-r", "-z", "--name-only", hash, "HEAD", "--"]).catch(() => undefined),
  ]);
  return files === undefined ? undefined : { gained, lost, files: files.split("\0").filter(Boolean) };
}

export async function readStashes(top: string): Promise<Stash[]> {
  const stashes = await gitRecords(top, ["stash", "list", "-z", `--max-count=${MAX_STASHES}`, "--format=%H %P"]);
  return Promise.all(
    stashes.map(async (record, index) => {
      // A stash's third parent, if it has one, holds the untracked files.
      const [hash, base = "", , untracked] = record.split(" ");
      const files = await filesOfCommits(top, [`${hash} ${base}`, ...(untracked ? [untracked] : [])]);
      return { name: `stash@{${index}}`, base, files };
    }),
  );
}
