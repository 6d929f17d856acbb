import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type ExtensionContext, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { UserFacingError } from "../../../core/text/errors.ts";
import { expandHome, isWithin } from "../../../system/files.ts";
import { projectRoot } from "../../../system/git.ts";
import { keyNamed } from "./settings.ts";

/** Only the user's own settings may point outside the project: a cloned one must not choose where we write. */
export async function handoffFolder(ctx: ExtensionContext, directory: string): Promise<string> {
  const root = await projectRoot(ctx.cwd);
  const folder = resolve(root, expandHome(directory).replaceAll("\\", "/"));
  const scopes = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
  const setsIt = (settings: object): boolean =>
    Object.keys((settings as { handoff?: object }).handoff ?? {}).some((name) => keyNamed(name) === "directory");
  if (setsIt(scopes.getGlobalSettings()) && !setsIt(scopes.getProjectSettings())) return folder;

  if (await staysInside(root, folder)) return folder;
  throw new UserFacingError(
    `handoff.directory (${directory}) leads outside the project. It must stay inside the project, unless you set it in your user settings.`,
  );
}

/** Also where a symbolic link is on the way. `path` need not exist yet. */
export async function staysInside(root: string, path: string): Promise<boolean> {
  if (!existsSync(root)) {
    throw new UserFacingError(
      `The project's directory, ${root}, no longer exists: it was deleted or moved. Restore it, or use /handoff:copy.`,
    );
  }
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  return isWithin(await realpath(root), await realpath(existing));
}
