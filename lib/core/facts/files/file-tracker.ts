import { posix } from "node:path";
import type { FileFact, FileState } from "../../document/sections/files.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import { escapeRegExp } from "../../text/text.ts";

/** Claude Code gives each session a temporary folder, and its plans and mock-ups end up there. */
const SCRATCHPAD_DOCUMENT = /\/claude[^/]*\/[^/]+\/[^/]+\/scratchpad\/.+\.(?:md|html)$/;

/** Folders and lock files that a build or an install makes again. */
const GENERATED =
  /\/(?:node_modules|dist|build|out|target|coverage|vendor|\.?venv|__pycache__|\.(?:next|nuxt|turbo|cache|\w+_cache)|package-lock\.json|pnpm-lock\.yaml|\w+\.lock)$/;
/** A file that is written only to be moved over another. */
const STAGING_FILE = /(?:\.(?:te?mp|new)|\/te?mp)$/;

/** Where code names files, and prose does not: a string of paths alone, the list of a shell loop, or a variable's value. */
const LISTED_NAMES =
  /["'`]\s*([^\s"'`,]{1,200}(?:\s+[^\s"'`,]{1,200}\.\w+)*)\s*(?=["'`])|^(?:.*[;&] *)? *for \w+ in ([^;\n]+)(?=;|\n\s*do)|\b\w+=\(?([\w./ -]+\.\w+)/gm;

interface FileRecord extends Omit<FileFact, "path"> {
  /** Where it was before it was moved, the first place first. */
  formerPaths?: string[];
  /** It went with its folder, which was moved. */
  wasMoved?: true;
}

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
  private readonly deleted = new Set<string>();
  /** Those of them that a build makes again. Every build asks, so they are not searched for. */
  private readonly deletedAndGenerated = new Set<string>();
  /** What each file that changed since the last `git add` or commit was before, which `git restore` brings back. */
  private readonly unstaged = new Map<string, FileRecord | undefined>();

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

  get hasDeletions(): boolean {
    return this.deleted.size > 0;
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
    if (this.stateOf(path) === "deleted") this.forget(path);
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
    this.rememberUnstaged(path);
    this.set(path, "changed");
    this.noteChange(path);
  }

  delete(path: string): void {
    for (const inner of [...this.inside(path), path]) {
      if (inner === path || this.records.has(inner)) {
        this.rememberUnstaged(inner);
        this.set(inner, "deleted");
      }
      this.children.delete(inner);
      this.everything.paths.delete(inner);
    }
    this.children.get(posix.dirname(path))?.paths.delete(path);
    this.noteChange(path);
  }

  move(from: string, to: string): void {
    if (from === to) return;
    const moved = this.inside(from).map((inner) => [to + inner.slice(from.length), this.records.get(inner)] as const);
    const formerPaths = [...(this.records.get(from)?.formerPaths ?? []), from].slice(-20);
    const [wasFolder, inside] = [this.isFolder(from), this.inside(from).filter((inner) => this.records.has(inner))];
    this.delete(from);
    for (const inner of inside) this.records.set(inner, { state: "deleted", wasMoved: true });
    this.write(to);
    this.records.set(to, { state: "changed", formerPaths });
    if (wasFolder) this.folder(to);
    for (const [inner, record] of moved) if (record) this.set(inner, record.state);
  }

  /** Git has thrown away the unstaged changes at or under `path`. */
  restore(path: string): void {
    for (const [inner, before] of [...this.unstaged]) {
      // Under a folder, a changed file may be untracked, which git leaves alone. One that was read first is taken for tracked.
      const isUndone = inner === path || (isInside(path, inner) && (before !== undefined || this.deleted.has(inner)));
      if (!isUndone) continue;
      this.unstaged.delete(inner);
      if (before || this.stateOf(inner) === "changed") this.set(inner, before?.state ?? "read", before?.note);
      else this.forget(inner);
    }
    if (this.deleted.has(path)) this.forget(path);
    this.noteChange(path);
  }

  /** Git has taken in the changes so far, so that a restore no longer undoes them. */
  stage(): void {
    this.unstaged.clear();
  }

  /** A program has written files whose paths it computed. Those that its text names are no longer known to be deleted. */
  rewriteNamedIn(text: string): void {
    if (!this.hasDeletions) return;
    const lists = [...text.matchAll(LISTED_NAMES)].map(
      ([, quoted, looped, assigned]) => quoted ?? looped ?? assigned ?? "",
    );
    const words = new Set(lists.flatMap((list) => list.split(/[\s"']+/)).map((word) => posix.basename(word)));
    for (const path of [...this.deleted]) {
      const { base, name, ext } = posix.parse(path);
      if (words.has(base) || (ext && words.has(name) && text.includes(ext))) this.write(path);
    }
  }

  /** A build or an install has run, so what it generates may be back. */
  regenerate(): void {
    for (const path of this.deletedAndGenerated) this.forget(path);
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
    const from = /\bmoved from (\S+)$/.exec(record.note ?? "")?.[1];
    const former = from && this.paths.resolve(from);
    if (former) this.records.set(absolute, { ...record, formerPaths: [former] });
  }

  /** Temporary files are left out, but for those in `workTrees` and the documents in a scratchpad. */
  facts(corrections: Map<string, Correction> = new Map(), workTrees: string[] = []): FileFact[] {
    // What only the disk knows comes first, as the oldest: a long list names the files that were edited by name.
    const unlogged = [...corrections].filter(([path]) => !this.records.has(path));
    const final = new Map(
      [...unlogged, ...this.records].map(([path, logged]) => [path, corrections.get(path) ?? logged]),
    );
    const isListed = (path: string): boolean =>
      path !== this.paths.root &&
      (!this.paths.isScratch(path) || SCRATCHPAD_DOCUMENT.test(path) || workTrees.some((top) => isInside(top, path)));
    const stateOf = (path: string): FileState | undefined => {
      const record = final.get(path);
      return record === "unlisted" ? undefined : record?.state;
    };
    const moves = [...this.records].filter(
      ([path, { formerPaths }]) => formerPaths && stateOf(path) === "changed" && isListed(path),
    );
    const movedAway = new Set(moves.flatMap(([, { formerPaths = [] }]) => formerPaths));
    const hasMoved = (path: string): boolean => movedAway.has(path) || (path !== "/" && hasMoved(posix.dirname(path)));
    return [...final].flatMap(([path, record]): FileFact[] => {
      if (record === "unlisted") return [];
      const { formerPaths = [], wasMoved, ...fact } = record;
      if (fact.count) return [{ path: `${this.paths.display(path.slice(0, -1))}/`, ...fact }];
      const isMoved = wasMoved || !this.records.has(path) ? hasMoved(path) : movedAway.has(path);
      if (!isListed(path) || (fact.state === "deleted" && isMoved)) return [];
      const from = formerPaths.find(
        (former) => isListed(former) && stateOf(former) === "deleted" && !STAGING_FILE.test(former),
      );
      const note = fact.note ?? (from && `moved from ${this.paths.display(from)}`);
      return [{ path: this.paths.display(path), ...fact, note }];
    });
  }

  private rememberUnstaged(path: string): void {
    if (!this.unstaged.has(path)) this.unstaged.set(path, this.records.get(path));
  }

  private forget(path: string): void {
    this.records.delete(path);
    this.deleted.delete(path);
    this.deletedAndGenerated.delete(path);
  }

  private set(path: string, state: FileState, note?: string): void {
    const earlier = this.records.get(path);
    const kept = earlier?.state === state ? earlier : undefined;
    this.forget(path);
    this.records.set(path, { ...kept, state, note: note ?? kept?.note });
    if (state === "deleted") this.deleted.add(path);
    if (state === "deleted" && GENERATED.test(path)) this.deletedAndGenerated.add(path);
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
class NameIndex {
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
