// Where handoffs are saved. Only the user's own settings may point outside the project: a cloned one must not.
import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UserFacingError } from "../core/text/errors.ts";
import { expandHome, isWithin } from "../system/files.ts";
import { projectRoot } from "../system/git.ts";
import type { Host } from "./host.ts";

type FolderHost = Pick<Host, "cwd" | "settings" | "commandName">;

export async function handoffFolder(host: FolderHost): Promise<string> {
  const { values, user } = host.settings();
  const root = await projectRoot(host.cwd);
  const folder = resolve(root, expandHome(values.directory).replaceAll("\\", "/"));
  if (values.directory === user.directory || staysInside(host, root, folder)) return folder;
  throw new UserFacingError(
    `handoff.directory (${values.directory}) leads outside the project. It must stay inside the project, unless you set it in your user settings.`,
  );
}

/** Also where a symbolic link is on the way. `path` need not exist yet. */
export function staysInside({ commandName }: FolderHost, root: string, path: string): boolean {
  if (!existsSync(root))
    throw new UserFacingError(
      `The project's directory, ${root}, no longer exists: it was deleted or moved. Restore it, or use ${commandName("copy")}.`,
    );
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  return isWithin(realpathSync(root), realpathSync(existing));
}
