import { posix } from "node:path";
import type { BlockContent } from "mdast";
import { oneLine, plural } from "../../text/text.ts";
import type { Item } from "../markdown.ts";
import { code, list, listItems, stringifyMarkdown, verbatim } from "../markdown.ts";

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

/** A handoff is written several times to learn its size, so only a path that needs it goes through the serializer. */
function fileList(files: FileFact[]): BlockContent {
  const lines = files.map(({ path, note, count }) => {
    const remark = count ? plural(count, "more file") : note && oneLine(note);
    const item = /^[^`\s]+$/.test(path) ? `- \`${path}\`` : stringifyMarkdown([list([[code(path)]])]);
    return remark ? `${item}: ${remark}` : item;
  });
  return verbatim(lines.join("\n"));
}

function byPath(a: FileFact, b: FileFact): number {
  return a.path < b.path ? -1 : 1;
}

function fullList(files: FileFact[]): BlockContent {
  const named = files.filter((file) => !file.count).slice(-MAX_NAMED);
  const isNamed = new Set(named);
  const folders = groupByFolder(files.filter((file) => !isNamed.has(file)));
  return fileList([...named.sort(byPath), ...folders.sort(byPath)]);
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
  return kept.length > 0 ? [fileList(kept), ...rest] : rest;
}

export function readFiles(body: string, state: FileState): FileFact[] {
  // A list as we wrote it needs no parser, which takes long over hundreds of items.
  const lines = body.replace(/\n\n\d+ more files? read earlier, not listed\.$/, "").split("\n");
  const plain = lines.flatMap((line) => {
    const [, value, after = ""] = /^- `([^`\s][^`\r]*)`(?!`)(.*)$/.exec(line) ?? [];
    return value ? [{ value, after }] : [];
  });
  const paths = plain.length === lines.length ? plain : listItems(body).map(({ codes }) => codes[0]);
  return paths.flatMap((path) => readFile(path, state));
}

function readFile(path: Item["codes"][number] | undefined, state: FileState): FileFact[] {
  if (!path) return [];
  const note = oneLine(path.after).replace(/^: ?/, "");
  const count = path.value.endsWith("/") ? /^(\d+) more files?$/.exec(note)?.[1] : undefined;
  return [
    count ? { path: path.value, state, count: Number(count) } : { path: path.value, state, note: note || undefined },
  ];
}
