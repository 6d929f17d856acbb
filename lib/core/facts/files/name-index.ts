import { posix } from "node:path";
import { escapeRegExp } from "../../text/text.ts";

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
