import { posix } from "node:path";
import { escapeRegExp } from "../../format/text.ts";
import type { Workspace } from "../workspace.ts";
import { type Effect, effectsOf, subcommand } from "./effects.ts";
import { mentions, type Run } from "./outcome.ts";
import type { Word } from "./parse.ts";

/** One command, with all that is needed to record its effects. */
interface Scene {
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
  const inShell: Scene = { run, args: command.args, cwd: run.cwd, output, workspace };
  const scene = command.directory ? { ...inShell, cwd: locate(inShell, command.directory) ?? null } : inShell;

  // The shell opens a redirect before the command runs, so it holds also when the command fails.
  const opened = run.ran === "yes" && !(run.suspect && run.quiet && run.complaints.length === 0);
  for (const target of run.writes) {
    // A redirect to a variable is most often a log, which makes no check stale.
    if (target.kind !== "dynamic") write(inShell, target, opened && !isBlamed(run, target));
  }
  for (const path of run.reads) applyEffect(inShell, { kind: "read", path });
  if (run.cwd && run.status === "ok") workspace.ledger.folder(run.cwd);
  for (const effect of effectsOf(command, run.input, output)) applyEffect(scene, effect);
}

function applyEffect(scene: Scene, effect: Effect): void {
  const { run, workspace } = scene;
  const { ledger } = workspace;
  if (effect.kind === "unnamed") noteUnnamed(scene);
  else if (effect.kind === "patch") patch(scene, effect);
  else if ("sources" in effect) transfer(scene, effect);
  else if (effect.kind === "write") write(scene, effect.path, workedOn(scene, effect.path));
  else if (effect.kind === "delete") remove(scene, effect.path);
  else {
    const path = workedOn(scene, effect.path) ? locate(scene, effect.path) : undefined;
    if (!path) return;
    const mayBeMissing = run.status !== "ok" && (run.hidesErrors || ledger.stateOf(path) === "deleted");
    if (effect.kind === "makeFolder") ledger.folder(path);
    if (effect.kind === "removeFolder" && ledger.stateOf(path)) ledger.delete(path);
    if (effect.kind === "read" && !mayBeMissing) workspace.read(path, "");
  }
}

function isBlamed({ complaints }: Run, word: Word): boolean {
  return complaints.some((line) => mentions(line, word.text));
}

function workedOn({ run, args }: Scene, ...words: Word[]): boolean {
  if (run.ran !== "yes") return false;
  if (run.status !== "failed" && !run.suspect) return true;
  // A command that names the operands it failed on has dealt with the others.
  const blamed = (word: Word): boolean => isBlamed(run, word);
  return words.length > 0 && args.some(blamed) && !words.some(blamed);
}

function locate({ cwd, workspace }: Scene, word: Word | undefined): string | undefined {
  return word?.kind === "literal" ? workspace.paths.resolve(word.text, cwd) : undefined;
}

/** A simple glob is matched, but only against files that the session has named. */
function locateAll(scene: Scene, word: Word): string[] {
  const literal = locate(scene, word);
  if (literal) return [literal];
  const { dir, base } = posix.parse(word.text);
  const isSimple = word.kind === "glob" && !/[*?[]/.test(dir) && !base.includes("[") && base.split("*").length <= 4;
  const folder = isSimple && scene.workspace.paths.resolve(dir || ".", scene.cwd);
  if (!folder) return [];
  const wildcards = escapeRegExp(base).replaceAll("\\*", ".*").replaceAll("\\?", ".");
  const pattern = new RegExp(`^${base.startsWith(".") ? "" : "(?!\\.)"}${wildcards}$`);
  return scene.workspace.ledger.entriesOf(folder).filter((path) => pattern.test(posix.basename(path)));
}

/** Files changed that cannot be named. That still makes earlier checks stale. */
function noteUnnamed({ run, cwd, workspace: { paths, ledger } }: Scene, word?: Word): void {
  if (run.status !== "failed") ledger.noteChange(paths.resolve(word?.text ?? ".", cwd) ?? paths.root);
}

function write(scene: Scene, word: Word, succeeded: boolean): void {
  const { run, workspace } = scene;
  const path = locate(scene, word);
  if (!path) noteUnnamed(scene, word);
  else if (succeeded) workspace.write(path, run.input ?? run.upstream?.input);
  else workspace.ledger.attempt(path);
}

function remove(scene: Scene, word: Word): void {
  const { ledger } = scene.workspace;
  if (word.kind !== "literal") noteUnnamed(scene, word);
  for (const path of locateAll(scene, word)) {
    if (workedOn(scene, word)) ledger.delete(path);
    else ledger.attempt(path);
  }
}

function transfer(scene: Scene, { kind, sources, target, intoFolder }: Extract<Effect, { sources: Word[] }>): void {
  const { paths, ledger } = scene.workspace;
  const to = locate(scene, target);
  const isKnownFolder = to !== undefined && (ledger.isFolder(to) || paths.isTemporaryRoot(to));
  // In `mv old/ new/` both slashes only say "folder", and nothing shows that `new` was there before.
  const isRenaming =
    kind === "move" && sources.length === 1 && [...sources, target].every(({ text }) => /\w\/$/.test(text));
  const looksLikeFolder = !isRenaming && /(?:^|\/)\.{0,2}$/.test(target.text);
  const isFolder = intoFolder ?? (sources.length > 1 || looksLikeFolder || isKnownFolder);
  if (!to) noteUnnamed(scene, target);

  for (const source of sources) {
    const succeeded = workedOn(scene, source, target);
    // What was moved or copied cannot be named, but where it went can.
    if (source.kind !== "literal") write(scene, target, succeeded);
    const goesInside = (isFolder || source.kind === "glob") && !source.text.endsWith("/.");
    for (const from of kind === "move" || source.kind === "literal" ? locateAll(scene, source) : []) {
      const destination = to && goesInside ? posix.join(to, posix.basename(from)) : to;
      if (!destination) {
        if (succeeded && kind === "move") ledger.delete(from);
      } else if (!succeeded) ledger.attempt(destination);
      else if (kind === "move") ledger.move(from, destination);
      else ledger.write(destination);
    }
  }
}

function patch(scene: Scene, { file, strip }: Extract<Effect, { kind: "patch" }>): void {
  const { run, args, cwd, output, workspace } = scene;
  const source = file && file.text !== "-" ? file : (run.reads[0] ?? run.upstream?.args.at(-1));
  const text = workspace.patchAt(locate(scene, source)) ?? run.input ?? run.upstream?.input ?? args[0]?.text ?? "";
  if (workspace.applyPatch(text, strip, cwd, workedOn(scene))) return;
  const reported = [...output.matchAll(/^patching file '?(.+?)'?$/gm)];
  for (const [, name = ""] of reported) write(scene, { text: name, kind: "literal" }, workedOn(scene));
  if (reported.length === 0) noteUnnamed(scene);
}
