import { posix } from "node:path";
import type { Skill } from "../../document/sections/skills.ts";
import { patchedFiles } from "../../record/patches.ts";
import type { Paths } from "../../text/paths.ts";
import { History } from "../history/history.ts";
import { Shells } from "../shell/shells.ts";
import { FileTracker } from "./file-tracker.ts";

/** What tools and shell commands both act on: files, and the skills that reading a file loads. */
export class Workspace {
  readonly paths: Paths;
  readonly tracker: FileTracker;
  readonly shells: Shells;
  readonly history: History;
  private readonly skillFiles = new Map<string, { name: string; changes: number }>();
  private readonly usedSkills = new Map<string, Skill>();
  private readonly patches = new Map<string | undefined, string>();

  constructor(paths: Paths) {
    this.paths = paths;
    this.tracker = new FileTracker(paths);
    this.shells = new Shells(paths);
    this.history = new History(paths);
  }

  read(path: string, content: string): void {
    this.tracker.read(path);
    if (posix.basename(path) !== "SKILL.md") return;
    const declared = /^\ufeff?---\r?\n(?:(?!---).*\r?\n){0,30}?name: *["']?([\w:.-]+)/.exec(content)?.[1];
    const name = declared ?? this.skillFiles.get(path)?.name ?? posix.basename(posix.dirname(path));
    this.skillFiles.set(path, { name, changes: this.tracker.changes });
  }

  write(path: string, content: unknown): void {
    this.tracker.write(path);
    // A later `git apply` names only this file.
    if (typeof content === "string" && /\.(?:patch|diff)$/.test(path)) this.patches.set(path, content);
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

  useSkill({ name, path }: Skill): void {
    const file = path && this.paths.resolve(path);
    this.usedSkills.set(name, { name, path: file && this.paths.display(file) });
  }

  skills(): Skill[] {
    const skills = new Map(this.usedSkills);
    for (const [path, { name, changes }] of this.skillFiles) {
      // Reading a skill in order to edit it is not using it.
      if (!this.tracker.hasChanged(path, changes)) skills.set(name, { name, path: this.paths.display(path) });
    }
    return [...skills.values()];
  }
}
