import { posix } from "node:path";
import { mentions } from "../shell/error-lines.ts";
import type { Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";
import type { Workspace } from "./workspace.ts";

/** One command, with all that is needed to record its effects. */
export interface CommandEffectContext {
  run: Run;
  args: Word[];
  /** Differs from the run's own after `git -C`. */
  cwd: string | null;
  output: string;
  /** No other command of the script can have printed the output. */
  isOnlySpeaker: boolean;
  workspace: Workspace;
}

export function isBlamed({ complaints }: Run, word: Word): boolean {
  return complaints.some((line) => mentions(line, word.text));
}

export function workedOn({ run, args }: CommandEffectContext, ...words: Word[]): boolean {
  if (run.ran !== "yes") return false;
  if (run.status !== "failed" && !run.mayHaveFailed) return true;
  // A command that names the operands it failed on has dealt with the others.
  const blamed = (word: Word): boolean => isBlamed(run, word);
  return words.length > 0 && args.some(blamed) && !words.some(blamed);
}

export function locate({ cwd, workspace }: CommandEffectContext, word: Word | undefined): string | undefined {
  return word?.kind === "literal" ? workspace.paths.resolve(word.text, cwd) : undefined;
}

/** A simple glob is matched, but only against files that the session has named. */
export function locateAll(context: CommandEffectContext, word: Word): string[] {
  const literal = locate(context, word);
  if (literal) return [literal];
  const { dir, base } = posix.parse(word.text);
  const folder = word.kind === "glob" && !/[*?[]/.test(dir) && context.workspace.paths.resolve(dir || ".", context.cwd);
  const found = folder ? context.workspace.tracker.matchingIn(folder, base) : [];
  return base.startsWith(".") ? found : found.filter((path) => !posix.basename(path).startsWith("."));
}

/** Files changed that cannot be named. That still makes earlier checks stale. */
export function noteUnnamed({ run, cwd, workspace: { paths, tracker } }: CommandEffectContext, word?: Word): void {
  if (run.status !== "failed") tracker.noteChange(paths.resolve(word?.text ?? ".", cwd) ?? paths.root);
}

export function write(context: CommandEffectContext, word: Word, succeeded: boolean): void {
  const { run, workspace } = context;
  const path = locate(context, word);
  if (!path) noteUnnamed(context, word);
  else if (succeeded) workspace.write(path, run.input ?? run.upstream?.input);
  else workspace.tracker.attempt(path);
}
