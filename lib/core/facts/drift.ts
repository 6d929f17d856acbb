import type { Origin } from "../document/sections/repository.ts";
import type { ReadHandoff } from "../document/types.ts";
import type { Paths } from "../text/paths.ts";
import { countRedactions } from "../text/redact.ts";
import { clipEnd, plural } from "../text/text.ts";
import { WITHHELD } from "../text/withheld-words.ts";
import type { Disk, Moves, Status, WorkTree } from "./disk.ts";

const MAX_NAMED = 5;
const NO_MOVES: Moves = { gained: [], lost: [], files: [] };

/** What became of the changes that were uncommitted. Those that have been committed are in neither. */
interface Losses {
  stashed: Map<string, string[]>;
  discarded: string[];
}

/** How the workspace differs from what a handoff records, one line for each difference. */
export async function driftLines({ origin, files }: ReadHandoff, disk: Disk, paths: Paths): Promise<string[]> {
  const tree = disk.ownTree();
  const now = await tree.status();
  const isComparable = origin.inGit && !now.unavailable;
  const moves =
    isComparable && origin.commit && !isSameCommit(origin, now) ? await tree.movesSince(origin.commit) : NO_MOVES;
  const absolute = (name: string): string[] => (isMasked(name) ? [] : [paths.resolve(name) ?? []].flat());
  const then = new Map(origin.uncommitted.flatMap(({ path, status }) => absolute(path).map((file) => [file, status])));
  const { stashed, discarded } = await losses(isComparable ? then : new Map(), { origin, now, moves, tree, disk });

  const inStash = new Set([...stashed.values()].flat());
  const listed = files.flatMap(({ path, state, count }) =>
    (state === "changed" || state === "read") && !count ? absolute(path) : [],
  );
  const gone = listed.filter((path) => then.get(path) !== "deleted" && !inStash.has(path) && !disk.look(path));
  const isWhole =
    isComparable &&
    origin.directory === disk.directory &&
    !origin.hasUnnamed &&
    then.size === origin.uncommitted.length;
  const added = (isWhole ? (now.uncommitted ?? []) : [])
    .map(({ path }) => path)
    .filter((path) => !then.has(path) && !gone.includes(path) && !disk.isNote(path));

  const named = (label: string, found: string[]): string[] =>
    listing(
      label,
      found.map((path) => paths.relative(path)),
    );
  return [
    ...placeLines(origin, now, disk.directory),
    ...named(`${plural(gone.length, "listed file")} gone`, gone),
    ...[...stashed].flatMap(([stash, found]) => named(`Uncommitted changes are gone, stashed in ${stash}`, found)),
    ...named(
      "Uncommitted changes are gone, and in no commit or stash here",
      discarded.filter((path) => !gone.includes(path)),
    ),
    ...commitLines(moves),
    ...named("Changed since, and uncommitted", added),
  ];
}

/** A secret or a withheld word was taken out of it. To compare it would report a difference, and name what was hidden. */
function isMasked(text: string): boolean {
  return countRedactions(text) > 0 || text.includes(WITHHELD);
}

function listing(label: string, items: string[]): string[] {
  const more = items.length > MAX_NAMED ? `, and ${items.length - MAX_NAMED} more` : "";
  return items.length > 0 ? [`${label}: ${items.slice(0, MAX_NAMED).join(", ")}${more}.`] : [];
}

function isSameCommit(origin: Origin, now: Status): boolean {
  return origin.commit ? now.commit?.startsWith(origin.commit) === true : !now.commit;
}

function placeLines(origin: Origin, now: Status, directory: string): string[] {
  const differs = (label: string, then: string, current: string): string[] =>
    then === current || isMasked(then) ? [] : [`${label}: was ${then}, is now ${current}.`];
  const moved = differs("Directory", origin.directory ?? directory, directory);
  if (!origin.inGit) return moved;
  if (now.unavailable === "not a repository")
    return [...moved, "This directory is not a git repository; that one was."];
  if (now.unavailable) return [...moved, `Branch and changes could not be compared. Git: ${now.unavailable}.`];
  const short = (commit: string | undefined): string => commit?.slice(0, 12) ?? "none";
  return [
    ...moved,
    ...differs("Branch", origin.branch ?? "a detached HEAD", now.branch ?? "a detached HEAD"),
    ...(isSameCommit(origin, now) ? [] : differs("Commit", short(origin.commit), short(now.commit))),
  ];
}

function commitLines(moves: Moves | undefined): string[] {
  if (!moves) return ["This repository does not have the handoff's commit. It may not have been pushed or fetched."];
  const quoted = (subjects: string[]): string[] => subjects.map((subject) => `"${clipEnd(subject, 80)}"`);
  return [
    ...listing(plural(moves.gained.length, "new commit"), quoted(moves.gained)),
    ...listing(`${plural(moves.lost.length, "commit")} no longer checked out`, quoted(moves.lost)),
  ];
}

interface Comparison {
  origin: Origin;
  now: Status;
  moves: Moves | undefined;
  tree: WorkTree;
  disk: Disk;
}

/** `then` has git's status word for each path. */
async function losses(then: Map<string, string>, { origin, now, moves, tree, disk }: Comparison): Promise<Losses> {
  const dirty = new Set(now.uncommitted?.map(({ path }) => path));
  // An untracked file that is still there has been committed, or is now ignored.
  const clean = [...then].filter(([path, status]) => !dirty.has(path) && !(status === "untracked" && disk.look(path)));
  const stashes = clean.length > 0 ? await tree.stashes() : [];
  const committed = new Set(moves?.files);
  const result: Losses = { stashed: new Map(), discarded: [] };
  for (const [path] of clean) {
    const fitting = stashes.filter(({ base }) => !committed.has(path) || base.startsWith(origin.commit ?? "none"));
    const stash = fitting.find(({ files }) => files.includes(path))?.name;
    if (stash) result.stashed.set(stash, [...(result.stashed.get(stash) ?? []), path]);
    else if (moves && origin.commit && !committed.has(path)) result.discarded.push(path);
  }
  return result;
}
