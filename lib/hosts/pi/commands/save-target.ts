import { lstat, realpath, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import { expandHome } from "../../../system/files.ts";
import { projectRoot } from "../../../system/git.ts";
import { staysInside } from "../session/handoff-folder.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";

export interface SaveTarget {
  path: string;
  /** Otherwise a file that is there stays, and the handoff gets a numbered name. */
  replace: boolean;
}

/** Where `/handoff save NEXT.md` writes. It is settled first, so that nothing is spent on a save that the user calls off. */
export async function saveTarget(
  { ctx }: Session,
  file: string,
  { trigger, progress }: CommandRequest,
): Promise<SaveTarget> {
  const path = resolve(ctx.cwd, expandHome(file).replaceAll("\\", "/"));
  if (trigger !== "command") {
    // The name is from a setting, and a cloned project's must not choose where we write.
    if (await staysInside(await projectRoot(ctx.cwd), path)) return { path, replace: false };
    throw new UserFacingError(`An automatic save stays inside the project, and ${file} is outside it`);
  }
  if (!(await lstat(path).catch(() => undefined))) return { path, replace: false };
  if (!(await stat(path).catch(() => undefined))?.isFile())
    throw new UserFacingError(`${file} is there already, and is not a file. Give another name.`);
  if (!ctx.hasUI)
    throw new UserFacingError(`${file} exists, and is not overwritten unasked. Remove it, or give another name.`);

  const [keep, replace] = ["Keep it, and save under a numbered name", `Replace ${basename(path)}`];
  const ask = (): Promise<string | undefined> => ctx.ui.select(`${file} exists already.`, [keep, replace]);
  const chosen = await (progress?.aside(ask) ?? ask());
  if (chosen === undefined) throw new Cancelled(`${file} is unchanged.`);
  return chosen === replace ? { path: await realpath(path), replace: true } : { path, replace: false };
}
