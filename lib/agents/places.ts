import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { asText } from "../core/text/fields.ts";
import { expandHome } from "../system/files.ts";
import { jsonLines } from "../system/lines.ts";
import type { Agent } from "./agents.ts";

/** Where one agent keeps its logs. */
interface Place {
  /** The folder that holds the logs of every directory. */
  root(directory: string): string;
  /** The logs that may be of `directory`. Only a log's own lines can confirm it. */
  near(directory: string): string[];
  /** The logs of any directory. */
  all(directory: string): string[];
  /** Where the logs that the one at `path` refers to may be, the likeliest first. Their names end with their ids. */
  related?(path: string): (() => string[])[];
  /** The logs that are filed as the sub-agents of the one at `path`. */
  subagents?(path: string): string[];
  /** Session names by id, where they are kept outside the logs. */
  titles?(): Map<string, string>;
}

const CLAUDE_FOLDER_LENGTH = 200;

export const PLACES: Record<Agent, Place> = {
  pi: {
    root: piRoot,
    near(directory) {
      const own = `--${directory.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`;
      return [...logsIn(piRoot(directory)), ...logsIn(join(piHome(), "sessions", own))];
    },
    all: (directory) => [...logsIn(piRoot(directory)), ...logsIn(join(piHome(), "sessions"), 1)],
  },
  "claude-code": {
    root: claudeRoot,
    near(directory) {
      // A longer name is cut, and a hash is added.
      const own = directory
        .replace(/[^a-z\d]/gi, "-")
        .slice(0, CLAUDE_FOLDER_LENGTH)
        .toLowerCase();
      const folders = namesIn(claudeRoot()).filter((name) => name.slice(0, CLAUDE_FOLDER_LENGTH).toLowerCase() === own);
      return folders.flatMap((name) => logsIn(join(claudeRoot(), name)));
    },
    all: () => logsIn(claudeRoot(), 1),
    // A fork's sub-agents are filed with the session that started them.
    related: (path) => [() => claudeSubagents(path), () => logsIn(dirname(path)), () => logsIn(dirname(path), 2)],
    subagents: claudeSubagents,
  },
  codex: {
    root: () => join(codexHome(), "sessions"),
    near: () => withoutRolledBack(logsIn(join(codexHome(), "sessions"), 3)),
    all: () => withoutRolledBack(codexLogs(codexHome())),
    related(path) {
      // A log that was named by its path may lie in another home than ours.
      const ownHome = /^(.*)[\\/](?:archived_)?sessions[\\/]/.exec(path)?.[1];
      return [() => logsIn(dirname(path)), () => codexLogs(ownHome ?? codexHome())];
    },
    titles() {
      const index = join(codexHome(), "session_index.jsonl");
      const lines = attempt(() => [...jsonLines(index)]) ?? [];
      return new Map(lines.map((line) => [asText(line.id), asText(line.thread_name)]));
    },
  },
};

function folderFrom(variable: string, ...usual: string[]): string {
  return resolve(expandHome(process.env[variable]?.trim() || join(homedir(), ...usual)));
}

function piHome(): string {
  return folderFrom("PI_CODING_AGENT_DIR", ".pi", "agent");
}

function piRoot(directory: string): string {
  const setting = (folder: string): string | undefined =>
    attempt(() => asText(JSON.parse(readFileSync(join(folder, "settings.json"), "utf8").trim()).sessionDir));
  const chosen = process.env.PI_CODING_AGENT_SESSION_DIR || setting(join(directory, ".pi")) || setting(piHome());
  return chosen ? resolve(directory, expandHome(chosen)) : join(piHome(), "sessions");
}

function claudeRoot(): string {
  return join(folderFrom("CLAUDE_CONFIG_DIR", ".claude"), "projects");
}

function claudeSubagents(path: string): string[] {
  return logsIn(join(path.replace(/\.jsonl$/i, ""), "subagents"), 2);
}

function codexHome(): string {
  return folderFrom("CODEX_HOME", ".codex");
}

function codexLogs(home: string): string[] {
  return [...logsIn(join(home, "sessions"), 3), ...logsIn(join(home, "archived_sessions"))];
}

/** A rollback starts `rollout-TIME-ID_NEWID.jsonl` and leaves the old file. Codex's ids sort by time. */
function withoutRolledBack(files: string[]): string[] {
  const named = files.map((file) => {
    const [, id = file, newId = ""] = /^rollout-[\dT-]{19}-([\da-z-]+)(?:_([\w-]+))?\./.exec(basename(file)) ?? [];
    return { file, id, newId };
  });
  // A plain copy wins over a compressed one.
  named.sort((a, b) => a.newId.localeCompare(b.newId) || b.file.length - a.file.length);
  return [...new Map(named.map(({ id, file }) => [id, file])).values()];
}

/** The logs in a folder, and in those up to `depth` levels below it. */
function logsIn(folder: string, depth: number = 0): string[] {
  return namesIn(folder).flatMap((name) => {
    if (/\.jsonl(?:\.zst)?$/.test(name)) return [join(folder, name)];
    return depth > 0 ? logsIn(join(folder, name), depth - 1) : [];
  });
}

function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

/** For files that need not be there. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
