import { readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { attempt, isWithin, namesIn, realPath, sha256 } from "../../system/files.ts";
import { folderFrom, logsIn } from "../places.ts";
import type { Logs } from "../reader.ts";

/** Older versions name a project's folder by the hash of its path. These are the paths that have been asked about. */
const askedFolders = new Map<string, string>();

export const logs: Logs = {
  root,
  near(folders) {
    const projects = projectFolders();
    if (projects.length > 0) for (const folder of folders) askedFolders.set(sha256(folder), folder);
    const mayBeNear = (directory: string | undefined): boolean =>
      directory === undefined || folders.some((folder) => isWithin(folder, realPath(directory)));
    return projects.filter((project) => mayBeNear(directoryOf(project))).flatMap(sessionsIn);
  },
  all,
  // A file's name has the first eight characters of the id.
  withId: (start) => all().filter((path) => basename(path).toLowerCase().includes(start.slice(0, 8))),
  related: (path) => [() => logsIn(dirname(path), 1), () => logsIn(dirname(dirname(path)), 1)],
};

export function geminiFolder(): string {
  return join(folderFrom("GEMINI_CLI_HOME"), ".gemini");
}

/** The directory whose logs a project's folder holds, if that can be told without opening one. */
export function directoryOf(project: string): string | undefined {
  return marked(project) || askedFolders.get(basename(project)) || registered(basename(project));
}

/** The folder in which a current version keeps its files for a directory. */
export function projectFolderOf(directory: string): string | undefined {
  return projectFolders().find((project) => {
    const owner = marked(project);
    return owner && relative(owner, directory) === "";
  });
}

function marked(project: string): string | undefined {
  return attempt(() => readFileSync(join(project, ".project_root"), "utf8").trim());
}

function registered(name: string): string | undefined {
  const projects = attempt(() => JSON.parse(readFileSync(join(geminiFolder(), "projects.json"), "utf8")).projects);
  return Object.keys(projects ?? {}).find((path) => projects[path] === name || sha256(path) === name);
}

function root(): string {
  return join(geminiFolder(), "tmp");
}

function all(): string[] {
  return projectFolders().flatMap(sessionsIn);
}

function projectFolders(): string[] {
  const folder = root();
  return namesIn(folder).map((name) => join(folder, name));
}

/** Resuming a session of the older format copies `NAME.json` to `NAME.jsonl`. */
function sessionsIn(project: string): string[] {
  const names = new Set(namesIn(join(project, "chats")));
  return [...names]
    .filter((name) => /\.jsonl?$/.test(name) && !names.has(`${name}l`))
    .map((name) => join(project, "chats", name));
}
