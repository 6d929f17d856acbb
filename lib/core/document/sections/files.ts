import { posix } from "node:path";
import type { BlockContent, PhrasingContent } from "mdast";
import { oneLine, plural } from "../../text/text.ts";
import type { Item } from "../markdown.ts";
import { code, list, listItems, verbatim } from "../markdown.ts";

const MAX_NAMED = 200;
const MAX_FOLDERS = 20;

export const FILE_STATES = ["changed", "deleted", "attempted", "read"] as const;
export type FileState = (typeof FILE_STATES)[number];

export interface FileFact {
  path: string;
  state: FileState;
  note?: string;
  /** Set when `path` is a folder that stands for this many files left unnamed. */
  count?: number;
}

/** The files of one state. Read files get only `room` characters, the most recent first. */
export function writeFiles(files: FileFact[], state: FileState, room: number): BlockContent[] {
  const group = files.filter((file) => file.state === state);
  if (group.length === 0) return [];
  return state === "read" ? readList(group, room) : [fullList(group)];
}

function fileItem({ path, note, count }: FileFact): PhrasingContent[] {
  const remark = count ? plural(count, "more file") : note && oneLine(note);
  return remark ? [code(path), verbatim(`: ${remark}`)] : [code(path)];
}

function byPath(a: FileFact, b: FileFact): number {
  return a.path < b.path ? -1 : 1;
}

function fullList(files: FileFact[]): BlockContent {
  const named = files.filter((file) => !file.count).slice(-MAX_NAMED);
  const isNamed = new Set(named);
  const folders = groupByFolder(files.filter((file) => !isNamed.has(file)));
  return list([...named.sort(byPath), ...folders.sort(byPath)].map(fileItem));
}

/** Climbs toward the root until the folders are few enough to list. */
function groupByFolder(files: FileFact[]): FileFact[] {
  for (let depth = 8; ; depth--) {
    const folders = new Map<string, FileFact>();
    for (const { path, state, count } of files) {
      const parts = (count ? path.replace(/\/$/, "") : posix.dirname(path)).split("/");
      const folder = `${depth === 0 ? "." : parts.slice(0, depth).join("/").replace(/\/$/, "")}/`;
      folders.set(folder, { path: folder, state, count: (folders.get(folder)?.count ?? 0) + (count ?? 1) });
    }
    if (folders.size <= MAX_FOLDERS) return [...folders.values()];
  }
}

function readList(files: FileFact[], room: number): BlockContent[] {
  let left = room;
  const lastUnfit = files.findLastIndex(({ path, note }) => {
    left -= path.length + (note ? note.length + 2 : 0) + 5;
    return left < 0;
  });
  const kept = files.slice(lastUnfit + 1).sort(byPath);
  const rest = lastUnfit < 0 ? [] : [verbatim(`${plural(lastUnfit + 1, "more file")} read earlier, not listed.`)];
  return kept.length > 0 ? [list(kept.map(fileItem)), ...rest] : rest;
}

export function readFiles(body: string, state: FileState): FileFact[] {
  return listItems(body).flatMap((item) => readFile(item, state));
}

function readFile({ codes: [path] }: Item, state: FileState): FileFact[] {
  if (!path) return [];
  const note = oneLine(path.after).replace(/^: ?/, "");
  const count = path.value.endsWith("/") ? /^(\d+) more files?$/.exec(note)?.[1] : undefined;
  return [
    count ? { path: path.value, state, count: Number(count) } : { path: path.value, state, note: note || undefined },
  ];
}
