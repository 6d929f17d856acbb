import { posix } from "node:path";
import { escapeRegExp } from "../../format/text.ts";
import type { Workspace } from "../workspace.ts";
import { type Effect, effectsOf, subcommand } from "./effects.ts";
import { isQuiet, mentions, type Run } from "./outcome.ts";
import type { Word } from "./parse.ts";

type Transfer = Extract<Effect, { sources: Word[] }>;

/** Records what one command did to files. What failed, or may not have run, is only an attempt. */
export function applyRun(run: Run, output: string, workspace: Workspace): void {
  if (run.ran === "no") return;
  const { paths, ledger } = workspace;
  const command = subcommand(run);
  const locate = (word: Word | undefined, from: string | null): string | undefined =>
    word?.kind === "literal" ? paths.resolve(word.text, from) : undefined;
  const cwd = command.directory ? (locate(command.directory, run.cwd) ?? null) : run.cwd;
  const isBlamed = (word: Word): boolean => run.complaints.some((line) => mentions(line, word.text));
  const wentWell = run.ran === "yes" && run.status !== "failed" && !run.suspect;
  // A command that names the operands it failed on has dealt with the others.
  const isPartial = run.ran === "yes" && command.args.some(isBlamed);
  const worked = (...words: Word[]): boolean => wentWell || (isPartial && !words.some(isBlamed));

  /** A glob is matched only against files that the session has named, and only within one folder. */
  function known(word: Word): string[] {
    const folder =
      word.kind === "glob" && !/[*?[]/.test(posix.dirname(word.text)) && paths.resolve(posix.dirname(word.text), cwd);
    const name = posix.basename(word.text);
    if (!folder || name.includes("[") || name.split("*").length > 4) return [locate(word, cwd) ?? []].flat();
    const pattern = new RegExp(
      `^${name.startsWith(".") ? "" : "(?!\\.)"}${escapeRegExp(name).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`,
    );
    return ledger.entriesOf(folder).filter((path) => pattern.test(posix.basename(path)));
  }

  function noteUnnamed(word?: Word): void {
    const folder =
      word?.kind === "dynamic" && !word.text.startsWith("/") ? undefined : paths.resolve(word?.text ?? ".", cwd);
    if (run.status !== "failed" && (folder || word?.kind !== "dynamic")) ledger.noteChange(folder ?? paths.root);
  }

  function write(word: Word, from: string | null, succeeded: boolean): void {
    const path = locate(word, from);
    if (!path) noteUnnamed(word);
    else if (succeeded) workspace.write(path, run.input ?? run.upstream?.input);
    else ledger.attempt(path);
  }

  function transfer({ kind, sources, target, intoFolder }: Transfer): void {
    const to = locate(target, cwd);
    const isFolder =
      intoFolder ??
      (sources.length > 1 ||
        /(?:^|\/)\.{0,2}$/.test(target.text) ||
        (!!to && (ledger.isFolder(to) || paths.isTemporaryRoot(to))));
    for (const source of sources) {
      const succeeded = worked(source, target);
      if (source.kind !== "literal") write(target, cwd, succeeded);
      for (const from of kind === "move" || source.kind === "literal" ? known(source) : []) {
        const goesInside = (isFolder || source.kind === "glob") && !source.text.endsWith("/.");
        const destination = to && (goesInside ? posix.join(to, posix.basename(from)) : to);
        if (!succeeded) destination && ledger.attempt(destination);
        else if (kind === "copy") destination ? ledger.write(destination) : noteUnnamed(target);
        else destination ? ledger.move(from, destination) : ledger.delete(from);
      }
    }
  }

  function patch(file: Word | undefined, strip: number | undefined): void {
    const source = file && file.text !== "-" ? file : (run.reads[0] ?? run.upstream?.args.at(-1));
    const text =
      workspace.patchAt(locate(source, cwd)) ?? run.input ?? run.upstream?.input ?? command.args[0]?.text ?? "";
    if (workspace.applyPatch(text, strip, cwd, wentWell)) return;
    const reported = [...output.matchAll(/^patching file '?(.+?)'?$/gm)];
    for (const [, name = ""] of reported) write({ text: name, kind: "literal" }, cwd, wentWell);
    if (reported.length === 0) noteUnnamed();
  }

  // The shell opens a redirect before the command runs, so it holds also when the command fails.
  const opened = run.ran === "yes" && !(run.suspect && isQuiet(run) && run.complaints.length === 0);
  for (const target of run.writes) write(target, run.cwd, opened && !isBlamed(target));
  if (run.cwd && run.status === "ok") ledger.folder(run.cwd);

  for (const effect of [...run.reads.map((path): Effect => ({ kind: "read", path })), ...effectsOf(command, output)]) {
    if (effect.kind === "unnamed") noteUnnamed();
    else if (effect.kind === "patch") patch(effect.file, effect.strip);
    else if ("sources" in effect) transfer(effect);
    else if (effect.kind === "write") write(effect.path, cwd, worked(effect.path));
    else if (effect.kind === "delete") {
      if (effect.path.kind !== "literal") noteUnnamed(effect.path);
      for (const path of known(effect.path)) worked(effect.path) ? ledger.delete(path) : ledger.attempt(path);
    } else {
      const path = worked(effect.path) ? locate(effect.path, cwd) : undefined;
      if (!path) continue;
      if (effect.kind === "makeFolder") ledger.folder(path);
      else if (effect.kind === "removeFolder") ledger.stateOf(path) && ledger.delete(path);
      else if (run.status === "ok" || !(run.hidesErrors || ledger.stateOf(path) === "deleted"))
        workspace.read(path, "");
    }
  }
}
