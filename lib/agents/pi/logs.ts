import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { asText } from "../../core/text/fields.ts";
import { attempt, expandHome, namesIn } from "../../system/files.ts";
import { folderFrom, logsIn } from "../places.ts";
import type { Logs } from "../reader.ts";

export const logs: Logs = {
  root,
  near(folders, directory) {
    const starts = folders.map((folder) => `--${folder.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}-`.toLowerCase());
    const own = namesIn(usualRoot()).filter((name) => starts.some((start) => name.toLowerCase().startsWith(start)));
    const places = new Set([...[directory, ...folders].map(root), ...own.map((name) => join(usualRoot(), name))]);
    return [...places].flatMap((place) => logsIn(place));
  },
  all: (directory) => [...logsIn(root(directory)), ...logsIn(usualRoot(), 1)],
};

function home(): string {
  return folderFrom("PI_CODING_AGENT_DIR", ".pi", "agent");
}

function usualRoot(): string {
  return join(home(), "sessions");
}

function root(directory: string): string {
  const setting = (folder: string): string | undefined =>
    attempt(() => asText(JSON.parse(readFileSync(join(folder, "settings.json"), "utf8").trim()).sessionDir));
  const chosen = process.env.PI_CODING_AGENT_SESSION_DIR || setting(join(directory, ".pi")) || setting(home());
  return chosen ? resolve(directory, expandHome(chosen)) : usualRoot();
}
