import { posix } from "node:path";
import type { BlockContent, PhrasingContent } from "mdast";
import { code, heading, list, verbatim } from "./markdown.ts";
import { oneLine, plural } from "./text.ts";
import { FILE_STATES, type FileFact, type FileState } from "./types.ts";

const MAX_NAMED = 200;
const MAX_FOLDERS = 20;

const FILE_HEADINGS: Record<FileState, string> = {
  changed: "Changed",
  deleted: "Deleted",
  attempted: "Attempted",
  read: "Read",
};

/** The body of "Files involved". Read files get only `room` characters, the most recent first. */
export function fileSections(files: FileFact[], room: number): BlockContent[] {
  if (files.length === 0) return [verbatim("No files were observed.")];
  return FILE_STATES.flatMap((state) => {
    const group = files.filter((file) => file.state === state);
    if (group.length === 0) return [];
    return [heading(3, FILE_HEADINGS[state]), ...(state === "read" ? readList(group, room) : [fullList(group)])];
  });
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
