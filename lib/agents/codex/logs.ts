import { basename, dirname, join } from "node:path";
import { asText } from "../../core/text/fields.ts";
import { attempt } from "../../system/files.ts";
import { jsonLines } from "../../system/lines.ts";
import { folderFrom, logsIn } from "../places.ts";
import type { Logs } from "../reader.ts";

export const logs: Logs = {
  root,
  // Logs are filed by date, so any may be of this directory.
  near: unarchived,
  all: unarchived,
  withId: (start) =>
    withoutRolledBack(withArchive(home())).filter((path) => basename(path).toLowerCase().includes(start)),
  related(path) {
    // A log that was named by its path may lie in another home than ours.
    const ownHome = /^(.*)[\\/](?:archived_)?sessions[\\/]/.exec(path)?.[1];
    return [() => logsIn(dirname(path)), () => withArchive(ownHome ?? home())];
  },
  titles() {
    const lines = attempt(() => [...jsonLines(join(home(), "session_index.jsonl"))]) ?? [];
    return new Map(lines.map((line) => [asText(line.id), asText(line.thread_name)]));
  },
};

function home(): string {
  return folderFrom("CODEX_HOME", ".codex");
}

function root(): string {
  return join(home(), "sessions");
}

function unarchived(): string[] {
  return withoutRolledBack(logsIn(root(), 3)).filter((path) => !path.endsWith(".zst"));
}

function withArchive(folder: string): string[] {
  return [...logsIn(join(folder, "sessions"), 3), ...logsIn(join(folder, "archived_sessions"))];
}

/** A rollback starts `rollout-TIME-ID_NEWID.jsonl` and leaves the old file. Codex's ids sort by time. */
function withoutRolledBack(files: string[]): string[] {
  const current = new Map<string, { file: string; newId: string }>();
  for (const file of files) {
    const [, id = file, newId = ""] = /rollout-[\dT-]{19}-([\da-z-]+)(?:_([\w-]+))?\.[^\\/]*$/.exec(file) ?? [];
    const other = current.get(id);
    // A plain copy wins over a compressed one.
    if (!other || newId > other.newId || (newId === other.newId && other.file.endsWith(".zst")))
      current.set(id, { file, newId });
  }
  return Array.from(current.values(), ({ file }) => file);
}
