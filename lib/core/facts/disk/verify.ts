import { posix } from "node:path";
import type { Check } from "../../document/sections/checks.ts";
import type { FileState } from "../../document/sections/files.ts";
import type { OtherTree, Repository } from "../../document/sections/repository.ts";
import { isInside } from "../../text/paths.ts";
import { countRedactions } from "../../text/redact.ts";
import { WITHHELD } from "../../text/withheld-words.ts";
import type { SessionFacts } from "../collect-facts.ts";
import type { Disk, WorkTree } from "../disk.ts";
import type { Correction } from "../files/file-tracker.ts";
import { CallTimes } from "./call-times.ts";
import { mergeCommits } from "./commits.ts";
import {
  changedIn,
  corrections,
  type Inspection,
  inspectWorkTree,
  lastChange,
  matchesSession,
  type WorkTreeState,
} from "./work-tree.ts";

export interface VerifiedFacts extends SessionFacts {
  /** When a file last changed on disk, if that was after a check. Otherwise 0. */
  changedAt: number;
  /** The `at` of the last step that changed a file which git does not ignore. */
  changedInStep: number;
}

/** Corrects the log's facts by what git and the file system show. Changes are looked for from `checks` on. */
export async function verifyOnDisk(
  facts: SessionFacts,
  disk: Disk,
  checks: Pick<Check, "endedAt">[] = facts.checks(),
): Promise<VerifiedFacts> {
  const { workspace, steps } = facts;
  const times = new CallTimes(steps);
  const checkTimes = checks.map(({ endedAt }) => endedAt ?? times.start);
  const inspection: Inspection = {
    disk: withCachedLooks(disk),
    times,
    commits: workspace.history.commits,
    checkedAt: checkTimes.length > 0 ? Math.min(...checkTimes) : undefined,
  };
  const all = await Promise.all(
    [...filesByTree(facts, disk)].map(([tree, logged], index) => {
      const isVisited = index > 0 && changedIn(logged).length === 0;
      return inspectWorkTree(tree, logged, isVisited ? { ...inspection, times: callTimesIn(tree, facts) } : inspection);
    }),
  );
  const matchingTrees = all.filter(matchesSession);

  const corrected = new Map(matchingTrees.flatMap(corrections));
  const others = matchingTrees.filter((treeState) => treeState !== all[0]);
  const worked = new Map(
    others
      .map((other) => [other, changedFilesIn(other, corrected, all)] as const)
      .filter(([, files]) => files.length > 0),
  );
  const relevant = matchingTrees.filter((treeState) => treeState === all[0] || worked.has(treeState));
  const changedAt = Math.max(0, ...relevant.map(lastChange));
  const { count: changes, at: changedInStep } = workspace.tracker.changesBesides(
    new Set(matchingTrees.flatMap(({ ignored }) => [...ignored])),
  );
  return {
    ...facts,
    changedAt,
    changedInStep,
    files: workspace.tracker.facts(corrected, [
      ...workspace.history.workTrees.keys(),
      ...[...worked.keys()].map(({ tree }) => tree.top),
    ]),
    checks: (proposed) =>
      facts
        .checks(proposed, changes)
        .map((check) => ({ ...check, stale: check.stale || changedAt > (check.endedAt ?? times.start) })),
    repository: { ...verifiedRepository(facts, all, worked, corrected), directory: disk.directory },
  };
}

function withCachedLooks(disk: Disk): Disk {
  const entries = new Map<string, ReturnType<Disk["look"]>>();
  const look: Disk["look"] = (path) => (entries.has(path) ? entries : entries.set(path, disk.look(path))).get(path);
  return { ...disk, look };
}

const MAX_OTHER_TREES = 8;

/** The session's own work tree first, then each other one in which it changed a file or ran a command. */
function filesByTree({ workspace, paths }: SessionFacts, disk: Disk): Map<WorkTree, Map<string, FileState>> {
  const states = workspace.tracker
    .states()
    .filter(([path]) => !path.includes("[") || (countRedactions(path) === 0 && !path.includes(WITHHELD)));
  const others = disk
    .treesAround([...new Set(changedIn(states).reverse().map(posix.dirname)), ...workspace.history.folders.keys()])
    .filter(({ top, isLinked }) => isLinked || !paths.isScratch(top));
  const trees = [disk.ownTree(), ...others.slice(0, MAX_OTHER_TREES)];
  const byTree = new Map(trees.map((tree) => [tree, new Map<string, FileState>()]));
  const innermostFirst = [...byTree].sort(([a], [b]) => b.top.length - a.top.length);
  for (const [path, state] of states) innermostFirst.find(([{ top }]) => isInside(top, path))?.[1].set(path, state);
  return byTree;
}

/** Someone else may be at work in a tree that the session only visited, so only the calls that ran there count. */
function callTimesIn({ top }: WorkTree, { steps, workspace }: SessionFacts): CallTimes {
  const calls = new Set(
    [...workspace.history.folders].flatMap(([folder, ran]) => (folder === top || isInside(top, folder) ? ran : [])),
  );
  return new CallTimes(steps, (call) => calls.has(call));
}

/** The changed and deleted files of one tree, without those of any tree inside it. */
function changedFilesIn(
  { tree, logged }: WorkTreeState,
  corrected: Map<string, Correction>,
  all: WorkTreeState[],
): string[] {
  const inner = all.filter((other) => isInside(tree.top, other.tree.top));
  const isOwn = (path: string): boolean =>
    isInside(tree.top, path) && !inner.some((other) => isInside(other.tree.top, path));
  return [...new Set([...changedIn(logged), ...[...corrected.keys()].filter(isOwn)])];
}

/** `all` begins with the session's own tree. `worked` has the changed files of each other one. */
function verifiedRepository(
  { paths, workspace, repository }: SessionFacts,
  all: WorkTreeState[],
  worked: Map<WorkTreeState, string[]>,
  corrected: Map<string, Correction>,
): Repository {
  const { status = {} } = all[0] ?? {};
  const isWork = (path: string): boolean => corrected.has(path) || workspace.tracker.stateOf(path) !== undefined;
  const seen = [...worked].map(
    ([{ tree, status }, files]): OtherTree => ({
      path: paths.display(tree.top),
      branch: status.branch,
      files: files.length,
      uncommitted: status.uncommitted?.length,
    }),
  );
  return {
    ...repository,
    ...status,
    branch: status.unavailable ? repository.branch : status.branch,
    // Only the first are named, so the session's own come first.
    uncommitted: status.uncommitted
      ?.toSorted((a, b) => Number(isWork(b.path)) - Number(isWork(a.path)))
      .map((file) => ({ ...file, path: paths.relative(file.path) })),
    workTrees: status.unavailable && seen.length === 0 ? repository.workTrees : seen,
    commits: mergeCommits(
      workspace.history.commits,
      all.flatMap(({ commits }) => commits),
      all.flatMap(({ known }) => known),
    ),
  };
}
