// `save`: writes the handoff to a file, for later or for a colleague.
import { lstat, realpath, stat } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import { readStored } from "../../core/document/read.ts";
import { slugWords } from "../../core/document/slug.ts";
import { titlesOf } from "../../core/document/title.ts";
import { Cancelled, messageOf, UserFacingError } from "../../core/text/errors.ts";
import { plural } from "../../core/text/text.ts";
import { storePath } from "../../store/folders.ts";
import { keepReceipt } from "../../store/receipts.ts";
import { expandHome, fileProblem, isWithin } from "../../system/files.ts";
import { gitRecords, projectRoot } from "../../system/git.ts";
import { datedNames, numberedNames, saveHandoff } from "../../system/saved-files.ts";
import { getHandoff } from "../checkpoint.ts";
import { aside } from "../dialogs.ts";
import { handoffFolder, staysInside } from "../handoff-folder.ts";
import type { CommandRequest, Host, Result } from "../host.ts";
import { undelivered } from "./deliver.ts";

interface SaveTarget {
  path: string;
  /** Otherwise a file that is there stays, and the handoff gets a numbered name. */
  replace: boolean;
}

/** Its output is the file's path, in a host without dialogs: there a script may be reading. */
export async function save(host: Host, request: CommandRequest): Promise<Result & { path?: string }> {
  const { cwd, session, commandName } = host;
  const target = request.file ? await saveTarget(host, request.file, request) : undefined;
  const folder = target ? dirname(target.path) : await handoffFolder(host);
  const made = await getHandoff(host, { ...request, verb: "save" });
  const { text, goal } = made.checkpoint;
  const words = slugWords([goal, session.usersName?.(), ...titlesOf(text)]);
  const names = target ? numberedNames(target.path) : datedNames(folder, words);
  let path: string;
  try {
    path = await saveHandoff(names, text, { replace: target?.replace, staging: storePath("tmp") });
  } catch (error) {
    return undelivered(host, made, "save", `Could not write the handoff in ${folder}: ${fileProblem(error)}.`);
  }
  try {
    keepReceipt(cwd, path, session.source().id, text);
  } catch (error) {
    host.notify(
      `Could not record the file as yours, so ${commandName("resume")} will have you read it before it starts. ${messageOf(error)}`,
      "warning",
    );
  }
  const shown = relative(cwd, path);
  const sentences = [`Saved ${shown}: ${made.summary}.`, `Start from it with ${commandName("resume")}.`];
  const message = [...sentences, ...(await unsharedChanges(cwd, text))].join(" ");
  return { path, message, output: host.dialogs ? undefined : shown };
}

/** Where `save NEXT.md` writes. It is settled first, so that nothing is spent on a save that the user calls off. */
async function saveTarget(host: Host, file: string, request: CommandRequest): Promise<SaveTarget> {
  const { cwd, dialogs } = host;
  const path = resolve(cwd, expandHome(file).replaceAll("\\", "/"));
  if (request.trigger !== "command") {
    // The name is from a setting, and a cloned project's must not choose where we write.
    if (staysInside(host, await projectRoot(cwd), path)) return { path, replace: false };
    throw new UserFacingError(`An automatic save stays inside the project, and ${file} is outside it`);
  }
  if (!(await lstat(path).catch(() => undefined))) return { path, replace: false };
  if (!(await stat(path).catch(() => undefined))?.isFile())
    throw new UserFacingError(`${file} is there already, and is not a file. Give another name.`);
  if (!dialogs)
    throw new UserFacingError(`${file} exists, and is not overwritten unasked. Remove it, or give another name.`);
  const [keep, replace] = ["Keep it, and save under a numbered name", `Replace ${basename(path)}`];
  const chosen = await aside(request, () => dialogs.select(`${file} exists already.`, [keep, replace]));
  if (chosen === undefined) throw new Cancelled(`${file} is unchanged.`);
  return chosen === replace ? { path: await realpath(path), replace: true } : { path, replace: false };
}

/** A sentence, if changes that the handoff lists are only on this machine. */
async function unsharedChanges(cwd: string, handoff: string): Promise<string[]> {
  const root = await projectRoot(cwd);
  const paths = readStored(handoff)
    .files.filter(({ state }) => state === "changed" || state === "deleted")
    .map(({ path }) => resolve(cwd, expandHome(path)))
    .filter((path) => isWithin(root, path))
    .map((path) => relative(root, path) || ".");
  if (paths.length === 0) return [];
  const ask = (...args: string[]): Promise<string[]> =>
    gitRecords(root, ["--literal-pathspecs", ...args, "--", ...paths]);
  const [files, commits] = await Promise.all([
    ask("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
    ask("log", "-z", "--format=%h", "--max-count=1", "HEAD", "--not", "--remotes"),
  ]);
  const states = [
    files.length > 0 && `uncommitted changes in ${plural(files.length, "file")}`,
    commits.length > 0 && "commits that are not pushed",
  ].filter(Boolean);
  const remedy = files.length > 0 ? "commit and push" : "push";
  return states.length > 0
    ? [`The work that it lists has ${states.join(", and ")}: another checkout will lack them until you ${remedy}.`]
    : [];
}
