import { readFile } from "node:fs/promises";
import { entryAt } from "../entries.ts";
import { git } from "./run.ts";

const MAX_WRITTEN = 200;
/** Offsets in bytes, from git's description of the index format. */
const AT = { version: 4, count: 8, entries: 12 };
const IN_ENTRY = { seconds: 8, nanoseconds: 12, flags: 60, name: 62 };
const HAS_MORE_FLAGS = 0x4000;
const NAME_LENGTH = 0xfff;

interface Written {
  name: string;
  modifiedAt: number;
}

/** The tracked files written last, if after `time`. The index holds every file's time, which spares us a look at each. */
export async function writtenAfter(top: string, index: string, time: number): Promise<string[]> {
  if ((entryAt(index)?.modifiedAt ?? 0) <= time) return [];
  const bytes = await readFile(index).catch(() => undefined);
  const written = (bytes && fromIndex(bytes, time)) ?? (await fromListing(top, time));
  return written
    .sort((a, b) => b.modifiedAt - a.modifiedAt)
    .slice(0, MAX_WRITTEN)
    .map(({ name }) => name);
}

/** Far quicker than git's listing, but only for git's default layout: not version 4, SHA-256 or a split index. */
function fromIndex(index: Buffer, time: number): Written[] | undefined {
  if (index.length < AT.entries || index.readUInt32BE(AT.version) > 3) return undefined;
  const written: Written[] = [];
  let at = AT.entries;
  for (let left = index.readUInt32BE(AT.count); left > 0; left--) {
    if (at + IN_ENTRY.name > index.length) return undefined;
    const flags = index.readUInt16BE(at + IN_ENTRY.flags);
    const start = at + IN_ENTRY.name + (flags & HAS_MORE_FLAGS ? 2 : 0);
    const end = start + (flags & NAME_LENGTH);
    if (end === start || index[end] !== 0 || index[end - 1] === 0) return undefined;
    const modifiedAt =
      index.readUInt32BE(at + IN_ENTRY.seconds) * 1000 + index.readUInt32BE(at + IN_ENTRY.nanoseconds) / 1e6;
    if (modifiedAt > time) written.push({ name: index.toString("utf8", start, end), modifiedAt });
    // Each entry is padded to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return index.includes("link", at) ? undefined : written;
}

async function fromListing(top: string, time: number): Promise<Written[]> {
  const listing = await git(top, ["ls-files", "--debug", "-z"]).catch(() => "");
  return [...listing.matchAll(/^([^\0\n]+)\0 {2}ctime: .*\n {2}mtime: (\d+):(\d+)/gm)]
    .map(([, name = "", seconds, nanoseconds]) => ({
      name,
      modifiedAt: Number(seconds) * 1000 + Number(nanoseconds) / 1e6,
    }))
    .filter(({ modifiedAt }) => modifiedAt > time);
}
