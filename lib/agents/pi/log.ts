import { asFields, asText, type Fields } from "../../core/text/fields.ts";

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

/** The path from the root to the last entry, as Pi would open the log. `lines` start with the header. */
export function activeBranch(lines: Fields[]): Entry[] {
  const version = Number(lines[0]?.version ?? 1);
  const entries = (version < 2 ? lines.map(chained) : lines).filter((line) => line.type !== "session");
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const branch = new Set<Fields>();
  for (let entry = entries.at(-1); entry && !branch.has(entry); entry = byId.get(asText(entry.parentId) || null))
    branch.add(entry);
  return [...branch].reverse() as unknown as Entry[];
}

/** Version 1 was a plain list, without ids. */
function chained(line: Fields, index: number): Fields {
  const firstKeptEntryId = String(line.firstKeptEntryIndex);
  return { ...line, id: String(index), parentId: index > 1 ? String(index - 1) : null, firstKeptEntryId };
}
