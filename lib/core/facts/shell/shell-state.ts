import type { Paths } from "../../text/paths.ts";
import { splitArguments } from "./arguments.ts";
import type { Invocation, Status } from "./invocation.ts";
import type { Word } from "./parse.ts";

/** What a script's commands leave behind for those that follow. */
export interface Shell {
  cwd: string | null;
  previous: string | null;
  stack: (string | null)[];
  errexit: boolean;
  pipefail: boolean;
  /** By the name of the variable that holds it, such as `?`. */
  statuses: Map<string, Status>;
}

export function newShell(cwd: string | null): Shell {
  return { cwd, previous: null, stack: [], errexit: false, pipefail: false, statuses: new Map() };
}

export function fork(shell: Shell): Shell {
  return { ...shell, stack: [...shell.stack], statuses: new Map(shell.statuses) };
}

/** The options of `set`, or of `bash` itself. */
export function setOptions(shell: Shell, args: Word[]): Shell {
  const line = ` ${args.map((word) => word.text).join(" ")}`;
  if (/ [-+][a-z]*e| errexit/.test(line)) shell.errexit = !/ \+[a-z]*e|\+o errexit/.test(line);
  if (line.includes("pipefail")) shell.pipefail = !/\+[a-z]*o pipefail/.test(line);
  return shell;
}

export function changeDirectory(
  shell: Shell,
  { name, args }: Pick<Invocation, "name" | "args">,
  isDoubtful: boolean,
  paths: Paths,
): void {
  if (name !== "cd" && name !== "pushd" && name !== "popd") return;
  const target = splitArguments(args, {}).operands[0] ?? { text: "~", kind: "literal" };
  const from = shell.cwd;
  if (name === "pushd") shell.stack.push(from);
  if (name === "popd") shell.cwd = shell.stack.pop() ?? null;
  else if (isDoubtful || target.kind !== "literal") shell.cwd = null;
  else shell.cwd = target.text === "-" ? shell.previous : (paths.resolve(target.text, from) ?? null);
  shell.previous = from;
}
