import { posix } from "node:path";
import type { FileFact, FileState } from "../../document/sections/files.ts";
import type { Paths } from "../../text/paths.ts";

type Entry = Omit<FileFact, "path">;

/** The final state of every path, kept in the order of last use. */
export class FileTracker {
  /** Counts changes, so that a check can tell whether any came after it. */
  changes: number = 0;
  private readonly paths: Paths;
  private readonly records = new Map<string, Entry>();
  private readonly children = new Map<string, Set<string>>();

  constructor(paths: Paths) {
    this.paths = paths;
  }

  stateOf(path: string): FileState | undefined {
    return this.records.get(path)?.state;
  }

  isFolder(path: string): boolean {
    return this.children.has(path) || `${this.paths.root}/`.startsWith(`${path}/`);
  }

  folder(path: string): void {
    if (this.stateOf(path) === "deleted") this.records.delete(path);
    if (!this.children.has(path)) this.children.set(path, new Set());
    this.attach(path);
  }

  read(path: string): void {
    const state = this.stateOf(path);
    // It could be read, so something has brought it back.
    this.set(path, state === "deleted" ? "changed" : (state ?? "read"));
  }

  attempt(path: string): void {
    const state = this.stateOf(path);
    if (state === undefined || state === "read") this.set(path, "attempted");
  }

  write(path: string): void {
    this.set(path, "changed");
    this.noteChange(path);
  }

  delete(path: string): void {
    for (const inner of [...this.inside(path), path]) {
      if (inner === path || this.records.has(inner)) this.set(inner, "deleted");
      this.children.delete(inner);
    }
    this.children.get(posix.dirname(path))?.delete(path);
    this.noteChange(path);
  }

  move(from: string, to: string): void {
    if (from === to) return;
    const moved = this.inside(from).filter((inner) => this.records.has(inner));
    const wasFolder = this.isFolder(from);
    this.delete(from);
    this.write(to);
    if (wasFolder) this.folder(to);
    for (const inner of moved) this.write(to + inner.slice(from.length));
  }

  /** The existing paths directly in a folder that the session has named. */
  entriesOf(folder: string): string[] {
    return [...(this.children.get(folder) ?? [])].filter((path) => this.records.has(path));
  }

  /** Something changed at or under `path`, though the files cannot be named. No check depends on a log. */
  noteChange(path: string): void {
    if (!this.paths.isScratch(path) && !path.endsWith(".log")) this.changes++;
  }

  carry({ path, ...record }: FileFact): void {
    const absolute = this.paths.resolve(path);
    if (!absolute) return;
    if (record.count) this.records.set(`${absolute}/`, record);
    else this.set(absolute, record.state, record.note);
  }

  facts(): FileFact[] {
    return [...this.records].flatMap(([path, record]) => {
      if (record.count) return [{ path: `${this.paths.display(path.slice(0, -1))}/`, ...record }];
      return path === this.paths.root || this.paths.isScratch(path)
        ? []
        : [{ path: this.paths.display(path), ...record }];
    });
  }

  private set(path: string, state: FileState, note?: string): void {
    const earlier = this.records.get(path);
    this.records.delete(path);
    this.records.set(path, { state, note: note ?? (earlier?.state === state ? earlier.note : undefined) });
    if (state === "changed" || state === "read") this.attach(path);
  }

  private attach(path: string): void {
    const parent = posix.dirname(path);
    if (parent === path || this.children.get(parent)?.has(path)) return;
    this.folder(parent);
    this.children.get(parent)?.add(path);
  }

  private inside(folder: string): string[] {
    return [...(this.children.get(folder) ?? [])].flatMap((child) => [...this.inside(child), child]);
  }
}
