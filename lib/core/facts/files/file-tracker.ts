import { posix } from "node:path";
import type { FileFact, FileState } from "../../document/sections/files.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import { escapeRegExp } from "../../text/text.ts";

/** Claude Code gives each session a temporary folder, and its plans and mock-ups end up there. */
const SCRATCHPAD_DOCUMENT = /\/claude[^/]*\/[^/]+\/[^/]+\/scratchpad\/.+\.(?:md|html)$/;

type FileRecord = Omit<FileFact, "path">;

/** What the disk shows of a path, in place of what the log says. */
export type Correction = FileRecord | "unlisted";

/** The final state of every path, kept in the order of last use. */
export class FileTracker {
  /** The `at` of the step that is being applied. */
  step: number = 0;
  private readonly journal: { path: string; at: number }[] = [];
  private readonly paths: Paths;
  private readonly records = new Map<string, FileRecord>();
  private readonly children = new Map<string, NameIndex>();
  private readonly everything = new NameIndex();

  constructor(paths: Paths) {
    this.paths = paths;
  }

  /** Counts changes, so that a check can tell whether any came after it. Lowering it takes the latest back. */
  get changes(): number {
    return this.journal.length;
  }

  set changes(count: number) {
    this.journal.length = count;
  }

  /** The count just after the last change to anything else, and its step. */
  changesBesides(ignored: Set<string>): { count: number; at: number } {
    const last = this.journal.findLastIndex(({ path }) => !ignored.has(path));
    return { count: last + 1, at: this.journal[last]?.at ?? -1 };
  }

  /** Whether it changed after the count stood at `count`. */
  hasChanged(path: string, count: number): boolean {
    return this.journal.some((change, index) => index >= count && change.path === path);
  }

  /** By absolute path, temporary files included. */
  states(): [string, FileState][] {
    return [...this.records].flatMap(([path, { state, count }]) => (count ? [] : [[path, state]]));
  }

  stateOf(path: string): FileState | undefined {
    return this.records.get(path)?.state;
  }

  isFolder(path: string): boolean {
    return this.children.has(path) || `${this.paths.root}/`.startsWith(`${path}/`);
  }

  folder(path: string): void {
    if (this.stateOf(path) === "deleted") this.records.delete(path);
    if (!this.children.has(path)) this.children.set(path, new NameIndex());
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
      this.everything.paths.delete(inner);
    }
    this.children.get(posix.dirname(path))?.paths.delete(path);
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

  /** The existing paths directly in a folder that the session has named, and whose names fit. */
  matchingIn(folder: string, pattern: string): string[] {
    return this.children.get(folder)?.matching(pattern) ?? [];
  }

  /** The same at any depth. */
  matchingUnder(folder: string, pattern: string): string[] {
    const found = pattern === "*" ? this.inside(folder) : this.everything.matching(pattern);
    return found.filter((path) => isInside(folder, path));
  }

  /** Something changed at or under `path`, though the files cannot be named. No check depends on a log. */
  noteChange(path: string): void {
    if (!this.paths.isScratch(path) && !path.endsWith(".log")) this.journal.push({ path, at: this.step });
  }

  carry({ path, ...record }: FileFact): void {
    const absolute = this.paths.resolve(path);
    if (!absolute) return;
    if (record.count) this.records.set(`${absolute}/`, record);
    else this.set(absolute, record.state, record.note);
  }

  /** Temporary files are left out, but for those in `workTrees` and the documents in a scratchpad. */
  facts(corrections: Map<string, Correction> = new Map(), workTrees: string[] = []): FileFact[] {
    // What only the disk knows comes first, as the oldest: a long list names the files that were edited by name.
    const unlogged = [...corrections].filter(([path]) => !this.records.has(path));
    return [...unlogged, ...this.records].flatMap(([path, logged]) => {
      const record = corrections.get(path) ?? logged;
      if (record === "unlisted") return [];
      if (record.count) return [{ path: `${this.paths.display(path.slice(0, -1))}/`, ...record }];
      const isKept = SCRATCHPAD_DOCUMENT.test(path) || workTrees.some((top) => isInside(top, path));
      const isScratch = this.paths.isScratch(path) && !isKept;
      return path === this.paths.root || isScratch ? [] : [{ path: this.paths.display(path), ...record }];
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
    if (parent === path || this.children.get(parent)?.paths.has(path)) return;
    this.folder(parent);
    this.children.get(parent)?.add(path);
    this.everything.add(path);
  }

  private inside(folder: string): string[] {
    return [...(this.children.get(folder)?.paths ?? [])].flatMap((child) => [...this.inside(child), child]);
  }
}

const MAX_SUBSTRING = 8;

interface Index {
  /** How many of `added` it has taken in. */
  seen: number;
  buckets: Map<string, Set<string>>;
}

/** A set of paths that finds those whose names fit a wildcard pattern, without going through them all each time. */
export class NameIndex {
  readonly paths = new Set<string>();
  private readonly added: string[] = [];
  private readonly indexes = new Map<string, Index>();

  add(path: string): void {
    if (this.paths.has(path)) return;
    this.paths.add(path);
    this.added.push(path);
  }

  /** `pattern` may hold `?` and up to three `*`. Any other matches nothing. */
  matching(pattern: string): string[] {
    if (pattern.includes("[") || pattern.split("*").length > 4) return [];
    const expression = new RegExp(`^${escapeRegExp(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`);
    const pieces = pattern.split(/[*?]/);
    const [start, end] = [pieces[0]?.length ?? 0, pieces.at(-1)?.length ?? 0];
    // Patterns whose fixed parts have the same lengths share one index: of a name's ends, or else of its substrings.
    const ends = (name: string): string => name.slice(0, start) + name.slice(name.length - end);
    const middle = pieces
      .reduce((longest, piece) => (piece.length > longest.length ? piece : longest))
      .slice(0, MAX_SUBSTRING);
    const substrings = (name: string): string[] =>
      name.split("").map((_letter, at) => name.slice(at, at + middle.length));
    const found =
      start + end > 0
        ? this.bucket(`${start} ${end}`, (name) => [ends(name)], ends(pattern))
        : this.bucket(`${middle.length}`, substrings, middle);
    for (const path of found) if (!this.paths.has(path)) found.delete(path);
    return [...found].filter((path) => expression.test(posix.basename(path)));
  }

  private bucket(name: string, keysOf: (name: string) => string[], key: string): Set<string> {
    const index: Index = this.indexes.get(name) ?? { seen: 0, buckets: new Map() };
    this.indexes.set(name, index);
    for (const path of this.added.slice(index.seen)) {
      for (const own of keysOf(posix.basename(path)))
        index.buckets.set(own, (index.buckets.get(own) ?? new Set<string>()).add(path));
    }
    index.seen = this.added.length;
    return index.buckets.get(key) ?? new Set();
  }
}
