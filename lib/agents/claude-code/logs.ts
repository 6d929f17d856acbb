import { dirname, join } from "node:path";
import { namesIn } from "../../system/files.ts";
import { folderFrom, logsIn } from "../places.ts";
import type { Logs } from "../reader.ts";

/** A longer folder name is cut, and a hash is added. */
const NAME_LENGTH = 200;
/** A folder that is named after an absolute path. `CLAUDE_CODE_PROJECT_DIR_NAME` gives any other name. */
const NAMED_BY_PATH = /^(?:-|[a-z]--)/i;

export const logs: Logs = {
  root,
  near(folders) {
    const starts = folders.map((folder) =>
      folder
        .replace(/[^a-z\d]/gi, "-")
        .slice(0, NAME_LENGTH)
        .toLowerCase(),
    );
    const isNear = (name: string): boolean =>
      !NAMED_BY_PATH.test(name) ||
      name === process.env.CLAUDE_CODE_PROJECT_DIR_NAME ||
      starts.some((start) => name.toLowerCase().startsWith(start));
    return namesIn(root())
      .filter(isNear)
      .flatMap((name) => logsIn(join(root(), name)));
  },
  all: () => logsIn(root(), 1),
  // A fork's sub-agents are filed with the session that started them.
  related: (path) => [() => subagents(path), () => logsIn(dirname(path)), () => logsIn(dirname(path), 2)],
  subagents,
  outputs: (path) => join(folderOf(path), "tool-results"),
};

function root(): string {
  return join(folderFrom("CLAUDE_CONFIG_DIR", ".claude"), "projects");
}

function subagents(path: string): string[] {
  return logsIn(join(folderOf(path), "subagents"), 2);
}

function folderOf(path: string): string {
  return path.replace(/\.jsonl$/i, "");
}
