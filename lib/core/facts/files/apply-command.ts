import { posix } from "node:path";
import { escapeRegExp } from "../../text/text.ts";
import { mentions } from "../shell/complaints.ts";
import { type Effect, effectsOf, subcommand } from "../shell/effects.ts";
import type { Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";
import type { Workspace } from "./workspace.ts";

/** One command, with all that is needed to record its effects. */
interface CommandEffectContext {
  run: Run;
  args: Word[];
  /** Differs from the run's own after `git -C`. */
  cwd: string | null;
  output: string;
  workspace: Workspace;
}

/** Records what one command did to files. What failed, or may not have run, is only an attempt. */
export function applyRun(run: Run, output: string, workspace: Workspace): void {
  if (run.ran === "no") return;
  const command = subcommand(run);
  const inShell: CommandEffectContext = { run, args: command.args, cwd: run.cwd, output, workspace };
  const context = command.directory ? { ...inShell, cwd: locate(inShell, command.directory) ?? null } : inShell;

  // The shell opens a redirect before the command runs, so it holds also when the command fails.
  const opened = run.ran === "yes" && !(run.mayHaveFailed && run.printsOwnErrors && run.complaints.length === 0);
  for (const target of run.writes) {
    // A redirect to a variable is most often a log, which makes no check stale.
    if (target.kind !== "dynamic") write(inShell, target, opened && !isBlamed(run, target));
  }
  for (const path of run.reads) applyEffect(inShell, { kind: "read", path });
  if (run.cwd && run.status === "ok") workspace.tracker.folder(run.cwd);
  for (const effect of effectsOf(command, run.input, output)) applyEffect(context, effect);
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function applyEffect(context: CommandEffectContext, effect: Effect): void {
  const { run, workspace } = context;
  const { tracker } = workspace;
  if (effect.kind === "unnamed") noteUnnamed(context);
  else if (effect.kind === "patch") patch(context, effect);
  else if ("sources" in effect) transfer(context, effect);
  else if (effect.kind === "write") write(context, effect.path, workedOn(context, effect.path));
  else if (effect.kind === "delete") remove(context, effect.path);
  else {
    const path = workedOn(context, effect.path) ? locate(context, effect.path) : undefined;
    if (!path) return;
    const mayBeMissing = run.status !== "ok" && (run.hidesErrors || tracker.stateOf(path) === "deleted");
    if (effect.kind === "makeFolder") tracker.folder(path);
    if (effect.kind === "removeFolder" && tracker.stateOf(path)) tracker.delete(path);
    if (effect.kind === "read" && !mayBeMissing) workspace.read(path, "");
  }
}

function isBlamed({ complaints }: Run, word: Word): boolean {
  return complaints.some((line) => mentions(line, word.text));
}

function workedOn({ run, args }: CommandEffectContext, ...words: Word[]): boolean {
  if (run.ran !== "yes") return false;
  if (run.status !== "failed" && !run.mayHaveFailed) return true;
  // A command that names the operands it failed on has dealt with the others.
  const blamed = (word: Word): boolean => isBlamed(run, word);
  return words.length > 0 && args.some(blamed) && !words.some(blamed);
}

function locate({ cwd, workspace }: CommandEffectContext, word: Word | undefined): string | undefined {
  return word?.kind === "literal" ? workspace.paths.resolve(word.text, cwd) : undefined;
}

/** A simple glob is matched, but only against files that the session has named. */
function locateAll(context: CommandEffectContext, word: Word): string[] {
  const literal = locate(context, word);
  if (literal) return [literal];
  const { dir, base } = posix.parse(word.text);
  const isSimple = word.kind === "glob" && !/[*?[]/.test(dir) && !base.includes("[") && base.split("*").length <= 4;
  const folder = isSimple && context.workspace.paths.resolve(dir || ".", context.cwd);
  if (!folder) return [];
  const wildcards = escapeRegExp(base).replaceAll("\\*", ".*").replaceAll("\\?", ".");
  const pattern = new RegExp(`^${base.startsWith(".") ? "" : "(?!\\.)"}${wildcards}$`);
  return context.workspace.tracker.entriesOf(folder).filter((path) => pattern.test(posix.basename(path)));
}

/** Files changed that cannot be named. That still makes earlier checks stale. */
function noteUnnamed({ run, cwd, workspace: { paths, tracker } }: CommandEffectContext, word?: Word): void {
  if (run.status !== "failed") tracker.noteChange(paths.resolve(word?.text ?? ".", cwd) ?? paths.root);
}

function write(context: CommandEffectContext, word: Word, succeeded: boolean): void {
  const { run, workspace } = context;
  const path = locate(context, word);
  if (!path) noteUnnamed(context, word);
  else if (succeeded) workspace.write(path, run.input ?? run.upstream?.input);
  else workspace.tracker.attempt(path);
}

function remove(context: CommandEffectContext, word: Word): void {
  const { tracker } = context.workspace;
  if (word.kind !== "literal") noteUnnamed(context, word);
  for (const path of locateAll(context, word)) {
    if (workedOn(context, word)) tracker.delete(path);
    else tracker.attempt(path);
  }
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function transfer(
  context: CommandEffectContext,
  { kind, sources, target, intoFolder }: Extract<Effect, { sources: Word[] }>,
): void {
  const { paths, tracker } = context.workspace;
  const to = locate(context, target);
  const isKnownFolder = to !== undefined && (tracker.isFolder(to) || paths.isTemporaryRoot(to));
  // In `mv old/ new/` both slashes only say "folder", and nothing shows that `new` was there before.
  const isRenaming =
    kind === "move" && sources.length === 1 && [...sources, target].every(({ text }) => /\w\/$/.test(text));
  const looksLikeFolder = !isRenaming && /(?:^|\/)\.{0,2}$/.test(target.text);
  const isFolder = intoFolder ?? (sources.length > 1 || looksLikeFolder || isKnownFolder);
  if (!to) noteUnnamed(context, target);

  for (const source of sources) {
    const succeeded = workedOn(context, source, target);
    // What was moved or copied cannot be named, but where it went can.
    if (source.kind !== "literal") write(context, target, succeeded);
    const goesInside = (isFolder || source.kind === "glob") && !source.text.endsWith("/.");
    for (const from of kind === "move" || source.kind === "literal" ? locateAll(context, source) : []) {
      const destination = to && goesInside ? posix.join(to, posix.basename(from)) : to;
      if (!destination) {
        if (succeeded && kind === "move") tracker.delete(from);
      } else if (!succeeded) tracker.attempt(destination);
      else if (kind === "move") tracker.move(from, destination);
      else tracker.write(destination);
    }
  }
}

function patch(context: CommandEffectContext, { file, strip }: Extract<Effect, { kind: "patch" }>): void {
  const { run, args, cwd, output, workspace } = context;
  const source = file && file.text !== "-" ? file : (run.reads[0] ?? run.upstream?.args.at(-1));
  const text = workspace.patchAt(locate(context, source)) ?? run.input ?? run.upstream?.input ?? args[0]?.text ?? "";
  if (workspace.applyPatch(text, strip, cwd, workedOn(context))) return;
  const reported = [...output.matchAll(/^patching file '?(.+?)'?$/gm)];
  for (const [, name = ""] of reported) write(context, { text: name, kind: "literal" }, workedOn(context));
  if (reported.length === 0) noteUnnamed(context);
}
