import { nearest, type Testimony } from "./testimony.ts";

/** Saving a note also stamps the folder that it, or its new folder, goes into. */
const SAME_MOMENT = 1000;

/** The time of a work tree's last change since `checkedAt`, by anyone, or else 0. */
export function lastChange(testimony: Testimony): number {
  const { disk, checkedAt } = testimony.questions;
  if (checkedAt === undefined) return 0;
  const { status, logged, committed, rewritten, watched } = testimony;
  const dirty = status.uncommitted?.map(({ path }) => path) ?? [];
  const later = [...new Set([...dirty, ...committed, ...rewritten, ...watched])]
    .map((name) => ({ name, ...nearest(disk, name) }))
    .filter(({ name, modifiedAt }) => modifiedAt > checkedAt && !name.endsWith(".log"))
    .sort((a, b) => b.modifiedAt - a.modifiedAt);

  const isOfNote = (folder: string, time: number): boolean =>
    later.some(
      ({ path, modifiedAt }) =>
        Math.abs(modifiedAt - time) < SAME_MOMENT && path.startsWith(`${folder}/`) && disk.isNote(path),
    );
  const change = later.find(({ name, path, isFolder, modifiedAt }) => {
    if (name === path) return !isFolder && !disk.isNote(path);
    // The log knows when its own deletions happened, and the folder's time may be any neighbour's.
    return logged.get(name) !== "deleted" && !isOfNote(path, modifiedAt);
  });
  return change?.modifiedAt ?? 0;
}
