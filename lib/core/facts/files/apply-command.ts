import { posix } from "node:path";
import { escapeRegExp } from "../../text/text.ts";
import { type Effect, effectsOf, subcommand } from "../shell/effects.ts";
import type { Search } from "../shell/find.ts";
import type { Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";
import {
  type CommandEffectContext,
  isBlamed,
  locate,
  locateAll,
  noteUnnamed,
  workedOn,
  write,
} from "./command-context.ts";
import { transfer } from "./transfer.ts";
import type { Workspace } from "./workspace.ts";

const SILENT = /^(?:cd|set|export|true|:|rm|mkdir|touch|test|\[|)$/;
const INLINE_CODE_FAILED = /^ {2}File "<(?:stdin|string)>", line|^\[(?:eval|stdin)\]:\d|^ +at \[(?:eval|stdin)\]:\d/m;

/** The one command of a script that can have printed anything, if there is just one. */
export function soleOutputSource(runs: Run[]): Run | undefined {
  const speakers = runs.filter((run) => run.ran !== "no" && !run.upstream && !SILENT.test(run.name));
  return speakers.length === 1 ? speakers[0] : undefined;
}

/** Records what one command did to files. What failed, or may not have run, is only an attempt. */
export function applyRun(run: Run, output: string, isOnlySpeaker: boolean, workspace: Workspace): void {
  if (run.ran === "no") return;
  const command = subcommand(run);
  const inShell: CommandEffectContext = { run, args: command.args, cwd: run.cwd, output, isOnlySpeaker, workspace };
  const context = command.directory ? { ...inShell, cwd: locate(inShell, command.directory) ?? null } : inShell;

  // The shell opens a redirect before the command runs, so it holds also when the command fails.
  const opened = run.ran === "yes" && !(run.mayHaveFailed && run.printsOwnErrors && run.complaints.length === 0);
  for (const target of run.writes) {
    // A redirect to a variable is most often a log, which makes no check stale.
    if (target.kind !== "dynamic") write(inShell, target, opened && !isBlamed(run, target));
  }
  for (const path of run.reads) read(inShell, path);
  if (run.cwd && run.status === "ok") workspace.tracker.folder(run.cwd);
  for (const effect of effectsOf(command, run, output)) applyEffect(context, effect);
}

function applyEffect(context: CommandEffectContext, effect: Effect): void {
  if (effect.kind === "unnamed") noteUnnamed(context);
  else if (effect.kind === "patch") patch(context, effect);
  else if (effect.kind === "deleteFound") deleteFound(context, effect.search);
  else if (effect.kind === "inline") applyInline(context, effect.effects);
  else if ("sources" in effect) transfer(context, effect);
  else if (effect.kind === "write") write(context, effect.path, workedOn(context, effect.path));
  else if (effect.kind === "delete") remove(context, effect.path);
  else if (effect.kind === "read") read(context, effect.path);
  else changeFolder(context, effect.kind, effect.path);
}

/** A later command may hide the program's exit status, but not its stack trace. */
function applyInline(context: CommandEffectContext, effects: Effect[]): void {
  const { run, output } = context;
  const mayHaveFailed = run.mayHaveFailed || (run.status !== "ok" && INLINE_CODE_FAILED.test(output));
  for (const effect of effects) applyEffect({ ...context, run: { ...run, mayHaveFailed, input: undefined } }, effect);
}

function read(context: CommandEffectContext, word: Word): void {
  const { run, output, isOnlySpeaker, workspace } = context;
  const path = locate(context, word);
  if (!path) return;
  if (showsSkill(path, output) || (workedOn(context, word) && !mayBeMissing(context, path)))
    workspace.read(path, isOnlySpeaker && run.filters.length < 2 ? output : "");
}

/** Without its exit status, only output can show that a file in doubt was there. */
function mayBeMissing({ run, args, output, isOnlySpeaker, workspace }: CommandEffectContext, path: string): boolean {
  if (run.status === "ok") return false;
  const hasOutput = !/^\s*(?:\(no output\)\s*)?$/.test(output) && !run.filters.some(({ name }) => name === "wc");
  if (!run.hidesErrors) return !hasOutput && workspace.tracker.stateOf(path) === "deleted";
  const files = args.filter(({ text }) => /^[^-\d]/.test(text));
  return !(hasOutput && isOnlySpeaker && files.length <= 1);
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

function deleteAll({ workspace: { tracker } }: CommandEffectContext, paths: string[], succeeded: boolean): void {
  for (const path of paths) {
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
