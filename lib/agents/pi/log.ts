import { asFields, type Fields } from "../../core/text/fields.ts";

/** One line of a Pi log. Pi's own types fit it, and nothing in it is trusted to be there. */
export interface Entry {
  type: string;
  id: string;
  parentId: string | null;
  timestamp: string;
  message?: unknown;
  customType?: string;
  data?: unknown;
}

export function messageIn(entry: Entry): Fields {
  return entry.type === "message" ? asFields(entry.message) : {};
}

export function isPiHeader(line: Fields): boolean {
  return line.type === "session" && typeof line.id === "string";
}

/** The path from the root to the last entry. `lines` start with the header. */
export function activeBranch(lines: Fields[]): Entry[] {
  const version = Number(lines[0]?.version ?? 1);
  const entries = (version < 2 ? lines.map(chained) : lines).filter((line) => line.type !== "session");
  return branchTo(entries.length - 1, entries as unknown as Entry[]);
}

/** Pi starts a branch after a torn line. This adds what came before it, from all of the session's `entries`. */
export function withLostStart(branch: Entry[], entries: Entry[]): Entry[] {
  if (!branch[0]?.parentId) return branch;
  const whole = branchTo(
    entries.findIndex(({ id }) => id === branch[0]?.id),
    entries,
  );
  return [...whole.slice(0, -1), ...branch];
}

function branchTo(leaf: number, entries: Entry[]): Entry[] {
  const places = new Map(entries.map(({ id }, place) => [id, place]));
  const branch = new Set<Entry>();
  let place = leaf;
  for (let entry = entries[place]; entry && !branch.has(entry); entry = entries[place]) {
    branch.add(entry);
    if (!entry.parentId) break;
    // A parent that is missing was on a torn line, and the line before that is the best guess.
    place = places.get(entry.parentId) ?? place - 1;
  }
  return [...branch].reverse();
}

/** Version 1 was a plain list, without ids. */
function chained(line: Fields, index: number): Fields {
  const firstKeptEntryId = String(line.firstKeptEntryIndex);
  return { ...line, id: String(index), parentId: index > 1 ? String(index - 1) : null, firstKeptEntryId };
}
