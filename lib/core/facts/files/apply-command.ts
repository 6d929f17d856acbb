import { posix } from "node:path";
import { escapeRegExp } from "../../text/text.ts";
import { checkKind } from "../runners/tools.ts";
import { type Effect, effectsOf, INTERPRETER, type Search, subcommand } from "../shell/effects.ts";
import { mentions, type Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";
import type { FileTracker } from "./file-tracker.ts";
import type { Workspace } from "./workspace.ts";

interface ScriptText {
  /** As `codeIn` gives it. */
  script: string;
  output: string;
  /** No other command of the script can have printed the output. */
  isSoleOutputSource: boolean;
}

const INSTALLS =
  /^(?:p?npm|yarn|bun|uv|pip3?|poetry|bundle|composer|cargo|go mod|python\S* -m) (?:i|ci|install|add|sync|lock|update|vendor|venv)\b|^yarn$/;
const SILENT = /^(?:cd|set|export|true|:|rm|mkdir|touch|test|\[|)$/;
const INLINE_CODE_FAILED = /^ {2}File "<(?:stdin|string)>", line|^\[(?:eval|stdin)\]:\d|^ +at \[(?:eval|stdin)\]:\d/m;

/** The one command of a script that can have printed anything, if there is just one. */
export function soleOutputSource(runs: Run[]): Run | undefined {
  const outputSources = runs.filter((run) => run.ran !== "no" && !run.upstream && !SILENT.test(run.name));
  return outputSources.length === 1 ? outputSources[0] : undefined;
}

/** The parts of a script that may name the files which it writes: not an `rm`, nor a heredoc that is only data. */
export function codeIn(script: string, runs: Run[]): string {
  const left = runs.flatMap(({ name, source, input, filters }) => {
    const isData = input && ![{ name }, ...filters].some((command) => INTERPRETER.test(command.name));
    return name === "rm" ? [source] : isData ? [input] : [];
  });
  return left.slice(0, 50).reduce((text, part) => text.replace(part, ""), script);
}

/** Records what one command did to files. What failed, or may not have run, is only an attempt. */
export function applyRun(run: Run, text: ScriptText, workspace: Workspace): void {
  if (run.ran === "no") return;
  const command = subcommand(run);
  const inShell: CommandEffectContext = { ...text, run, args: command.args, cwd: run.cwd, workspace };
  const context = command.directory ? { ...inShell, cwd: locate(inShell, command.directory) ?? null } : inShell;

  applyRedirects(inShell);
  if (run.cwd && run.status === "ok") workspace.tracker.folder(run.cwd);
  for (const effect of effectsOf(command, run, text.output)) applyEffect(context, effect);
  if (!run.printsOwnErrors && run.ran === "yes") applyWideEffects(context, command.name);
}

function applyRedirects(context: CommandEffectContext): void {
  const { run, script, workspace } = context;
  // The shell opens a redirect before the command runs, so it holds also when the command fails.
  const opened = run.ran === "yes" && !(run.mayHaveFailed && run.printsOwnErrors && run.errorLines.length === 0);
  for (const target of run.writes) {
    // A redirect to a variable is most often a log, which makes no check stale.
    if (target.kind !== "dynamic") write(context, target, opened && !isNamedInError(run, target));
    else if (opened) workspace.tracker.rewriteNamedIn(script);
  }
  for (const path of run.reads) read(context, path);
}

/** What a command does to files that it does not name. */
function applyWideEffects(context: CommandEffectContext, name: string): void {
  const { run, args, cwd, workspace } = context;
  const { tracker, paths } = workspace;
  if (/^git (?:add|commit|stash)$/.test(name)) tracker.stage();
  if (name === "git reset" && workedOn(context) && args.some(({ text }) => text === "--hard"))
    tracker.restore(cwd ?? paths.root);
  if (!tracker.hasDeletions) return;
  if (checkKind(run) || INSTALLS.test(run.source)) tracker.regenerate();
  const program = workspace.programAt(
    locate(
      context,
      args.find(({ text }) => /\.\w{2,3}$/.test(text)),
    ),
  );
  if (program && INTERPRETER.test(name) && workedOn(context)) tracker.rewriteNamedIn(program);
}

function applyEffect(context: CommandEffectContext, effect: Effect): void {
  if (effect.kind === "unnamed") noteUnnamed(context);
  else if (effect.kind === "computedWrite") write(context, { text: ".", kind: "dynamic" }, workedOn(context));
  else if (effect.kind === "patch") patch(context, effect);
  else if (effect.kind === "deleteFound") deleteFound(context, effect.search);
  else if (effect.kind === "inline") applyInline(context, effect.effects);
  else if ("sources" in effect) transfer(context, effect);
  else if (effect.kind === "write") write(context, effect.path, workedOn(context, effect.path));
  else if (effect.kind === "delete") remove(context, effect.path);
  else applyToPath(context, effect.kind, effect.path);
}

function applyToPath(context: CommandEffectContext, kind: Effect["kind"], word: Word): void {
  if (kind === "read") read(context, word);
  else if (kind !== "restore") changeFolder(context, kind, word);
  else if (word.kind !== "literal") noteUnnamed(context, word);
  else if (workedOn(context, word))
    for (const path of locateAll(context, word)) context.workspace.tracker.restore(path);
}

/** A later command may hide the program's exit status, but not its stack trace. */
function applyInline(context: CommandEffectContext, effects: Effect[]): void {
  const { run, output } = context;
  const mayHaveFailed = run.mayHaveFailed || (run.status !== "ok" && INLINE_CODE_FAILED.test(output));
  for (const effect of effects) applyEffect({ ...context, run: { ...run, mayHaveFailed, input: undefined } }, effect);
}

function read(context: CommandEffectContext, word: Word): void {
  const { run, output, isSoleOutputSource, workspace } = context;
  const path = locate(context, word);
  if (!path) return;
  if (showsSkill(path, output) || (workedOn(context, word) && !mayBeMissing(context, path)))
    workspace.read(path, isSoleOutputSource && run.filters.length < 2 ? output : "");
}

/** Without its exit status, only output can show that a file in doubt was there. */
function mayBeMissing(
  { run, args, output, isSoleOutputSource, workspace }: CommandEffectContext,
  path: string,
): boolean {
  if (run.status === "ok") return false;
  const hasOutput = !/^\s*(?:\(no output\)\s*)?$/.test(output) && !run.filters.some(({ name }) => name === "wc");
  if (!run.hidesErrors) return !hasOutput && workspace.tracker.stateOf(path) === "deleted";
  const files = args.filter(({ text }) => /^[^-\d]/.test(text));
  return !(hasOutput && isSoleOutputSource && files.length <= 1);
}

function showsSkill(path: string, output: string): boolean {
  if (posix.basename(path) !== "SKILL.md") return false;
  return new RegExp(`^name: *["']?${escapeRegExp(posix.basename(posix.dirname(path)))}["']?\\s*$`, "m").test(output);
}

function changeFolder(context: CommandEffectContext, kind: Effect["kind"], word: Word): void {
  const { tracker } = context.workspace;
  const path = workedOn(context, word) && locate(context, word);
  if (path && kind === "makeFolder") tracker.folder(path);
  else if (path && tracker.stateOf(path)) tracker.delete(path);
}

function remove(context: CommandEffectContext, word: Word): void {
  if (word.kind !== "literal") noteUnnamed(context, word);
  deleteAll(context, locateAll(context, word), workedOn(context, word));
}

function deleteAll(
  { workspace: { tracker, history } }: CommandEffectContext,
  paths: string[],
  succeeded: boolean,
): void {
  for (const path of paths) {
    if (succeeded) history.removeWorkTree(path);
    if (succeeded) tracker.delete(path);
    else tracker.attempt(path);
  }
}

function deleteFound(context: CommandEffectContext, { roots, names, type, maxDepth }: Search): void {
  const { tracker } = context.workspace;
  for (const root of roots) {
    noteUnnamed(context, root);
    const folder = locate(context, root);
    const found = folder ? names.flatMap((name) => tracker.matchingUnder(folder, name)) : [];
    const fits = (path: string): boolean =>
      posix.relative(folder ?? "", path).split("/").length <= maxDepth &&
      (!type || type === (tracker.isFolder(path) ? "d" : "f"));
    deleteAll(context, found.filter(fits), workedOn(context));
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

/** One command, with all that is needed to record its effects. */
interface CommandEffectContext extends ScriptText {
  run: Run;
  args: Word[];
  /** Differs from the run's own after `git -C`. */
  cwd: string | null;
  workspace: Workspace;
}

function isNamedInError({ errorLines }: Run, word: Word): boolean {
  return errorLines.some((line) => mentions(line, word.text));
}

function workedOn({ run, args }: CommandEffectContext, ...words: Word[]): boolean {
  if (run.ran !== "yes") return false;
  if (run.status !== "failed" && !run.mayHaveFailed) return true;
  // A command that names the operands it failed on has dealt with the others.
  const blamed = (word: Word): boolean => isNamedInError(run, word);
  return words.length > 0 && args.some(blamed) && !words.some(blamed);
}

export function locate({ cwd, workspace }: CommandEffectContext, word: Word | undefined): string | undefined {
  return word?.kind === "literal" ? workspace.paths.resolve(word.text, cwd) : undefined;
}

/** A simple glob is matched, but only against files that the session has named. */
function locateAll(context: CommandEffectContext, word: Word): string[] {
  const literal = locate(context, word);
  if (literal) return [literal];
  const { dir, base } = posix.parse(word.text);
  const folder = word.kind === "glob" && !/[*?[]/.test(dir) && context.workspace.paths.resolve(dir || ".", context.cwd);
  const found = folder ? context.workspace.tracker.matchingIn(folder, base) : [];
  return base.startsWith(".") ? found : found.filter((path) => !posix.basename(path).startsWith("."));
}

/** Files changed that cannot be named. That still makes earlier checks stale. */
function noteUnnamed({ run, cwd, workspace: { paths, tracker } }: CommandEffectContext, word?: Word): void {
  if (run.status !== "failed") tracker.noteChange(paths.resolve(word?.text ?? ".", cwd) ?? paths.root);
}

export function write(context: CommandEffectContext, word: Word, succeeded: boolean): void {
  const { run, workspace } = context;
  const path = locate(context, word);
  if (!path && succeeded) workspace.tracker.rewriteNamedIn(context.script);
  if (!path) noteUnnamed(context, word);
  else if (succeeded) workspace.write(path, run.input ?? run.upstream?.input);
  else workspace.tracker.attempt(path);
}
