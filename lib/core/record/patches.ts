import type { Action } from "./record.ts";

export interface PatchedFile {
  /** Absent for a new file. */
  from?: string;
  /** Absent for a deleted file. */
  to?: string;
}

const ENVELOPE_FILE = /^\*\*\* (Add|Update|Delete) File: (.+)(?:\r?\n\*\*\* Move to: (.+))?/gm;
const UNIFIED_FILE = /^--- ([^\t\r\n]+).*\r?\n\+\+\+ ([^\t\r\n]+).*\r?\n@@/gm;
const FILE_START = /^(?=\*\*\* \w+ File: |--- .*\r?\n\+\+\+ )/m;
const GIT_RENAME = /^rename from (.+)\r?\nrename to (.+)/gm;

/** The files of a unified diff, or of an `apply_patch` envelope. `strip` is the N of `-pN`. */
export function patchedFiles(patch: string, strip?: number): PatchedFile[] {
  const enveloped = [...patch.matchAll(ENVELOPE_FILE)].map(([, action, path, movedTo]) => ({
    from: action === "Add" ? undefined : path?.trim(),
    to: action === "Delete" ? undefined : (movedTo ?? path)?.trim(),
  }));
  if (enveloped.length > 0) return enveloped;

  const name = (header: string = ""): string | undefined => {
    const path = header.trim().replace(/^"(.*)"$/, "$1");
    if (path === "/dev/null") return undefined;
    return strip === undefined ? path.replace(/^[ab]\//, "") : path.split("/").slice(strip).join("/");
  };
  return [
    ...[...patch.matchAll(GIT_RENAME)].map(([, from, to]) => ({ from, to })),
    // Two names in a plain diff, as in `app.py.orig` and `app.py`, are not a move.
    ...[...patch.matchAll(UNIFIED_FILE)].map(([, from, to]) => ({ from: name(to) ?? name(from), to: name(to) })),
  ];
}

/** What a patch does, for a reader whose tool takes one. */
export function patchActions(patch: string): Action[] {
  const diffs = new Map(patch.split(FILE_START).map((part) => [patchedFiles(part).at(-1)?.to, changedLines(part)]));
  return patchedFiles(patch).flatMap(({ from, to }): Action[] => {
    if (!to) return from ? [{ kind: "delete", path: from }] : [];
    return from && from !== to ? [{ kind: "move", from, to }] : [{ kind: "write", path: to, diff: diffs.get(to) }];
  });
}

function changedLines(part: string): string | undefined {
  return part
    .replace(/^--- .*\r?\n\+\+\+ .*/, "")
    .match(/^[+-].*/gm)
    ?.join("\n");
}
