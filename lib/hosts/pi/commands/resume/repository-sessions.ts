import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { handoffsAmong, type SessionHandoffs, scanHandoffs } from "../../../../agents/pi/handoffs.ts";
import { attempt } from "../../../../agents/places.ts";
import { asFields } from "../../../../core/text/fields.ts";
import { isWithin } from "../../../../system/files.ts";
import { worktrees } from "../../../../system/git.ts";

/** A repository with all its worktrees or, outside git, one directory. */
export interface Project {
  roots: string[];
  holds(directory: string): boolean;
  holdsFile(path: string): boolean;
}

export async function projectAt(cwd: string): Promise<Project> {
  const real = (path: string): string => attempt(() => realpathSync(path)) ?? path;
  const trees = (await worktrees(cwd)).map(real);
  const roots = trees.length > 0 ? trees : [real(cwd)];
  const holdsFile = (path: string): boolean => roots.some((root) => isWithin(root, path));
  // Outside git, a subdirectory may well be another project.
  const holds = (directory: string): boolean =>
    directory !== "" && (trees.length > 0 ? holdsFile(real(directory)) : roots.includes(real(directory)));
  return { roots, holds, holdsFile };
}

export function openSession({ sessionManager }: ExtensionContext): SessionHandoffs {
  const entries = sessionManager.getEntries().map(asFields);
  return handoffsAmong(asFields(sessionManager.getHeader()), entries, sessionManager.getSessionFile());
}

/** The open session and the project's others, as far back as it takes to find the `wanted` newest handoffs. */
export function sessionsOf(ctx: ExtensionContext, project: Project, wanted: number): SessionHandoffs[] {
  const sessions = [openSession(ctx)];
  const times: number[] = [];
  for (const { path, modified } of logsNear(ctx, project)) {
    if (times.length >= wanted && times.filter((time) => time > modified).length >= wanted) break;
    const session = attempt(() => scanHandoffs(path, project.holds));
    if (!session) continue;
    sessions.push(session);
    times.push(...session.checkpoints.map(({ versions }) => versions[0]?.createdAt ?? 0));
  }
  return sessions;
}

/** Newest first. Pi names a folder after its directory, so one of a subdirectory starts like its root's. */
function logsNear({ sessionManager, cwd }: ExtensionContext, { roots }: Project): { path: string; modified: number }[] {
  const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
  const store = join(getAgentDir(), "sessions");
  const starts = [cwd, ...roots].map((root) => `--${root.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}-`);
  const folders = namesIn(store)
    .filter((name) => starts.some((start) => name.startsWith(start)))
    .map((name) => join(store, name));
  return [...new Set([sessionManager.getSessionDir(), ...folders])]
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .filter((path) => path.endsWith(".jsonl") && path !== sessionManager.getSessionFile())
    .flatMap((path) => {
      const info = attempt(() => statSync(path));
      return info?.isFile() ? [{ path, modified: info.mtimeMs }] : [];
    })
    .sort((a, b) => b.modified - a.modified);
}
