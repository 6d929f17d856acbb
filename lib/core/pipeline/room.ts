// What a handoff's text shows when the ledger has more than fits. Nothing is lost: the store keeps the rest.
import { posix } from "node:path";
import type { FileFact } from "../document/sections/files.ts";
import { holds, type LedgerItem } from "../ledger/items.ts";
import { groupBy } from "../text/group.ts";

/** Of the room, what is kept for this session's own items, however many earlier ones rank above them. */
const OWN_SHARE = 0.35;
/** Of the room, the most that what is already done takes before the user's decisions have had theirs. */
const DONE_SHARE = 0.2;
/** In characters, for a heading, or for the line that dates a group. */
const HEADING = 100;
const DATE_LINE = 20;

/** About the characters that an item takes in the text. */
export function sizeOf({ kind, text, author, state }: LedgerItem): number {
  const marks = (author === "user" ? 17 : 0) + (state === "doubted" ? 25 : 0) + (kind === "answer" ? 60 : 0);
  return text.length + 2 * text.split("\n").length + 1 + marks;
}

/** Rules and open work are always shown, so they do not compete for room. */
export function competesForRoom(item: LedgerItem): boolean {
  return holds(item) && item.kind !== "rule" && item.kind !== "open work";
}

/** The items that get a place in `room` characters: what is done, the user's own, dead ends, and then the rest. */
export function itemsThatFit(items: LedgerItem[], earlier: Set<string>, room: number): Set<LedgerItem> {
  const classOf = ({ kind, author }: LedgerItem): number =>
    kind === "done" ? 0 : author === "user" ? 1 : kind === "dead end" ? 2 : 3;
  const classes = groupBy(items.filter(competesForRoom), classOf);
  const ranked = (number: number): LedgerItem[] => {
    const group = classes.get(number) ?? [];
    const [own, before] = [false, true].map((is) => group.filter(({ id }) => earlier.has(id) === is));
    // The first decisions shape the work as much as the latest do.
    return number === 0 ? group.toReversed() : [...(own ?? []), ...fromBothEnds(before ?? [])];
  };
  const [done = [], users = [], deadEnds = [], rest = []] = [0, 1, 2, 3].map(ranked);
  const own = [...deadEnds, ...rest].filter(({ id }) => !earlier.has(id));
  const reserved = Math.min(
    room * OWN_SHARE,
    own.reduce((sum, item) => sum + sizeOf(item), 0),
  );

  const kept = new Set<LedgerItem>();
  const leads = new Set<string>();
  let used = 0;
  const groupOf = ({ id, kind, date }: LedgerItem): string => (earlier.has(id) ? `${kind} ${date}` : kind);
  const roomFor = (item: LedgerItem): number =>
    sizeOf(item) + (leads.has(item.kind) ? 0 : HEADING) + (leads.has(groupOf(item)) ? 0 : DATE_LINE);
  const fill = (wanted: LedgerItem[], limit: number): void => {
    for (const item of wanted) {
      if (used + item.text.length > limit || kept.has(item) || used + roomFor(item) > limit) continue;
      used += roomFor(item);
      kept.add(item);
      leads.add(item.kind).add(groupOf(item));
    }
  };
  fill(done, room * DONE_SHARE);
  fill(users, room - reserved);
  fill(own, Math.min(room, used + reserved + HEADING * 4));
  fill([...done, ...users, ...deadEnds, ...rest], room);
  return kept;
}

/** The newest, the oldest, the second newest, and so on. */
function fromBothEnds<T>(items: T[]): T[] {
  return items.map((item, at) => items[at % 2 === 0 ? items.length - 1 - at / 2 : (at - 1) / 2] ?? item);
}

/** Frees about `wanted` characters from the oldest files of earlier sessions: first their notes, then their names. */
export function withShorterFiles(
  files: FileFact[],
  isEarlier: (file: FileFact) => boolean,
  wanted: number,
): FileFact[] {
  let left = wanted;
  const shortened = (
    list: FileFact[],
    saves: (file: FileFact) => number,
    to: (file: FileFact) => FileFact,
  ): FileFact[] =>
    list.map((file) => {
      if (left <= 0 || file.count || !isEarlier(file)) return file;
      left -= saves(file);
      return to(file);
    });
  const bare = shortened(
    files,
    ({ note }) => (note ? note.length + 2 : 0),
    ({ path, state }) => ({ path, state }),
  );
  return shortened(
    bare,
    ({ path }) => path.length + 5,
    ({ path, state }) => ({ path: `${posix.dirname(path)}/`, state, count: 1 }),
  );
}
