import { posix } from "node:path";
import type { FileState } from "../../document/sections/files.ts";
import { isInside } from "../../text/paths.ts";
import { countRedactions } from "../../text/redact.ts";
import type { SessionFacts } from "../collect-facts.ts";
import type { Disk, WorkTree } from "../disk.ts";
import type { Correction } from "../files/file-tracker.ts";
import { CallTimes } from "./call-times.ts";
import { changedIn, type Testimony } from "./testimony.ts";

const MAX_OTHER_TREES = 8;

/** The session's own work tree first, then each other one in which it changed a file or ran a command. */
export function filesByTree({ workspace, paths }: SessionFacts, disk: Disk): Map<WorkTree, Map<string, FileState>> {
  const states = workspace.tracker.states().filter(([path]) => !path.includes("[") || countRedactions(path) === 0);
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
export function visitsTo({ top }: WorkTree, { steps, workspace }: SessionFacts): CallTimes {
  const calls = new Set(
    [...workspace.history.folders].flatMap(([folder, ran]) => (folder === top || isInside(top, folder) ? ran : [])),
  );
  return new CallTimes(steps, (call) => calls.has(call));
}

/** The changed and deleted files of one tree, without those of any tree inside it. */
export function workIn({ tree, logged }: Testimony, corrected: Map<string, Correction>, all: Testimony[]): string[] {
  const inner = all.filter((other) => isInside(tree.top, other.tree.top));
  const isOwn = (path: string): boolean =>
    isInside(tree.top, path) && !inner.some((other) => isInside(other.tree.top, path));
  return [...new Set([...changedIn(logged), ...[...corrected.keys()].filter(isOwn)])];
}
