import { posix } from "node:path";
import type { Effect } from "../shell/effects.ts";
import type { Word } from "../shell/parse.ts";
import { type CommandEffectContext, locate, locateAll, noteUnnamed, workedOn, write } from "./command-context.ts";
import type { FileTracker } from "./file-tracker.ts";

type Transfer = Extract<Effect, { sources: Word[] }>;

interface Pair {
  from: string;
  /** Absent when the target cannot be named. */
  to?: string;
}

/** Records a move or a copy. */
export function transfer(context: CommandEffectContext, effect: Transfer): void {
  const { kind, sources, target } = effect;
  const to = locate(context, target);
  const isFolder = goesIntoFolder(context, effect, to);
  if (!to) noteUnnamed(context, target);
  for (const source of sources) {
    const succeeded = workedOn(context, source, target);
    // What was moved or copied cannot be named, but where it went can.
    if (source.kind !== "literal") write(context, target, succeeded);
    if (kind === "copy" && source.kind !== "literal") continue;
    for (const pair of pairsOf(context, source, to, isFolder)) apply(context.workspace.tracker, kind, pair, succeeded);
  }
}

function goesIntoFolder({ workspace }: CommandEffectContext, effect: Transfer, to: string | undefined): boolean {
  const { kind, sources, target, intoFolder } = effect;
  const isKnownFolder = to !== undefined && (workspace.tracker.isFolder(to) || workspace.paths.isTemporaryRoot(to));
  // In `mv old/ new/` both slashes only say "folder", and nothing shows that `new` was there before.
  const isRenaming =
    kind === "move" && sources.length === 1 && [...sources, target].every(({ text }) => /\w\/$/.test(text));
  const looksLikeFolder = !isRenaming && /(?:^|\/)\.{0,2}$/.test(target.text);
  return intoFolder ?? (sources.length > 1 || looksLikeFolder || isKnownFolder);
}

function pairsOf(context: CommandEffectContext, source: Word, to: string | undefined, isFolder: boolean): Pair[] {
  const goesInside = (isFolder || source.kind === "glob") && !source.text.endsWith("/.");
  return locateAll(context, source).map((from) => ({
    from,
    to: to && goesInside ? posix.join(to, posix.basename(from)) : to,
  }));
}

function apply(tracker: FileTracker, kind: Transfer["kind"], { from, to }: Pair, succeeded: boolean): void {
  if (!to) {
    if (succeeded && kind === "move") tracker.delete(from);
  } else if (!succeeded) tracker.attempt(to);
  else if (kind === "move") tracker.move(from, to);
  else tracker.write(to);
}
