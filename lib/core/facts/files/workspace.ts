import { patchedFiles } from "../../record/patches.ts";
import type { Action, CallStep, SummaryStep } from "../../record/record.ts";
import type { Paths } from "../../text/paths.ts";
import { History } from "../history/history.ts";
import { Shells } from "../shell/outcome.ts";
import { FileTracker } from "./file-tracker.ts";
import { Skills } from "./skills.ts";

/** What tools and shell commands both act on: files, and the skills that reading a file loads. */
export class Workspace {
  readonly paths: Paths;
  readonly tracker: FileTracker;
  readonly shells: Shells;
  readonly history: History;
  readonly skills: Skills;
  private readonly patches = new Map<string | undefined, string>();
  private readonly programs = new Map<string | undefined, string>();

  constructor(paths: Paths) {
    this.paths = paths;
    this.tracker = new FileTracker(paths);
    this.shells = new Shells(paths);
    this.history = new History(paths);
    this.skills = new Skills(paths, this.tracker);
  }

  read(path: string, content: string): void {
    this.tracker.read(path);
    this.skills.read(path, content);
  }

  write(path: string, content: unknown): void {
    this.tracker.write(path);
    if (typeof content !== "string") return;
    if (/\.(?:py|[cm]?[jt]s|rb)$/.test(path) && /write|open\(/.test(content)) this.programs.set(path, content);
    // A later `git apply` names only this file.
    if (/\.(?:patch|diff)$/.test(path)) this.patches.set(path, content);
  }

  patchAt(path: string | undefined): string | undefined {
    return this.patches.get(path);
  }

  /** False when the text names no file. */
  applyPatch(patch: string, strip: number | undefined, cwd: string | null, succeeded: boolean): boolean {
    const files = patchedFiles(patch, strip);
    for (const file of files) {
      const [from, to] = [file.from, file.to].map((name) => name && this.paths.resolve(name, cwd));
      const path = to || from;
      if (!path) continue;
      if (!succeeded) this.tracker.attempt(from || path);
      else if (!to) this.tracker.delete(path);
      else if (from && from !== to) this.tracker.move(from, to);
      else this.tracker.write(to);
    }
    return files.length > 0;
  }

  /** The text of a program that the session wrote, if it writes files. */
  programAt(path: string | undefined): string | undefined {
    return this.programs.get(path);
  }
}

/** Records what one call did to files by any means but a shell. */
export function applyActions({ actions, result, output }: CallStep, workspace: Workspace): void {
  for (const action of actions) {
    if (result.kind === "ok" || result.kind === "unknown") applyDone(action, output, workspace);
    else applyAttempt(action, workspace);
  }
}

function applyDone(action: Action, output: string, workspace: Workspace): void {
  const { paths, tracker } = workspace;
  if (action.kind === "skill") workspace.skills.use(action.skill);
  if (action.kind === "move") {
    const [from, to] = [paths.resolveToolPath(action.from), paths.resolveToolPath(action.to)];
    if (from && to) tracker.move(from, to);
  }
  const path = "path" in action && paths.resolveToolPath(action.path);
  if (!path) return;
  if (action.kind === "write") workspace.write(path, action.content);
  else if (action.kind === "read") workspace.read(path, output);
  else tracker.delete(path);
}

function applyAttempt(action: Action, { paths, tracker }: Workspace): void {
  const name = action.kind === "move" ? action.from : "path" in action && action.kind !== "read" && action.path;
  const path = name && paths.resolveToolPath(name);
  if (path) tracker.attempt(path);
}

/** Summaries list files from history that is compacted, damaged or on another branch. */
export function applySummary({ of, read, changed }: SummaryStep, { paths, tracker }: Workspace): void {
  const resolved = (names: string[]): string[] => names.flatMap((name) => paths.resolveToolPath(name) ?? []);
  for (const path of resolved(read)) if (!tracker.stateOf(path)) tracker.read(path);
  for (const path of resolved(changed)) {
    // A compaction lists failed edits and since-deleted files too, so what we saw ourselves wins.
    if (of === "branch" || (tracker.stateOf(path) ?? "read") === "read") tracker.write(path);
  }
}
