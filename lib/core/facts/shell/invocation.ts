import { groupBy } from "../../text/group.ts";
import type { Paths } from "../../text/paths.ts";
import { escapeRegExp } from "../../text/text.ts";
import { splitArguments } from "./arguments.ts";
import type { Redirects, Word } from "./parse.ts";

/** One simple command of a script, with what its place in the script says about it. */
export interface Invocation extends Redirects {
  name: string;
  args: Word[];
  source: string;
  /** Null after a `cd` that we cannot follow. */
  cwd: string | null;
  /** Where a `cd` of the script's own shell leads. */
  leavesShellIn?: string | null;
  /** It would have said so, had it failed. */
  printsOwnErrors: boolean;
  /** Its failure would be the script's: exit status 0 proves that it succeeded. */
  setsExitCode: boolean;
  /** Behind an `if`, a `case` or `||`. */
  conditional: boolean;
  inLoop: boolean;
  /** Its output goes into a word, as in `$(…)`. */
  isCaptured?: true;
  /** The command that had to succeed first, by `&&` or `set -e`. */
  requires?: Invocation;
  /** The command whose output it reads. */
  upstream?: Invocation;
  /** The commands that its output passes through. */
  filters: Invocation[];
  /** It prints how earlier commands ended. */
  report?: Report;
}

/** One exit status, as the commands that all succeeded if it is 0. */
export type Status = Invocation[];

/** A line that an `echo` prints. */
export interface Report {
  /** The source of a pattern for the whole line. Where it `says` "number", its group is the status. */
  line: string;
  says: "ok" | "failed" | "number" | "nothing";
  of: Status;
}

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

const VARIABLE = /(\$\?|\$\w+|\$\{[^}]{1,40}\}|\$\([^)]{0,200}\))/;
const MAX_STORED = 20;
const MAX_REPORTS = 40;
/** A command that was stopped from outside, by a timeout or a closed pipe, neither passed nor failed. */
const STOPPED = ["124", "130", "141"];

export function statusIn(variable: string, { statuses }: Shell): Status | undefined {
  const name = /^\$\{?([^}]+)\}?$/.exec(variable)?.[1] ?? "";
  return statuses.get(name.replace(/^PIPESTATUS$/, "PIPESTATUS[0]"));
}

/** Follows `status=$?`. */
export function storeStatus({ source, conditional }: Invocation, shell: Shell): void {
  const [, name, value = ""] = /^(?:local |export )?(\w+)=(\S*)$/.exec(source) ?? [];
  const status = name && !conditional && statusIn(value.replaceAll('"', ""), shell);
  if (status && shell.statuses.size < MAX_STORED) shell.statuses.set(name, status);
  else if (name) shell.statuses.delete(name);
  shell.statuses.delete("PIPESTATUS[0]");
}

/** `guard` is the outcome after which alone the command runs, as in `make && echo built`. */
export function reportOf(
  { name, args }: Pick<Invocation, "name" | "args">,
  shell: Shell,
  guard: Pick<Report, "of" | "says"> | undefined,
): Report | undefined {
  if (name !== "echo" && name !== "printf") return undefined;
  const [first = "", ...rest] = args.map((word) => word.text).filter((word) => !/^-[neE]+$/.test(word));
  const printed = name === "echo" ? [first, ...rest].join(" ") : first.replace(/%[sd]/g, () => rest.shift() ?? "");
  const text = printed.replaceAll("\\n", " ").trim();
  if (!text || text.length > 200) return undefined;
  const parts = text.split(VARIABLE);
  const at = parts.findIndex((part, index) => index % 2 === 1 && statusIn(part, shell));
  if (parts.length > 7 || (at < 0 && parts.every((part, index) => index % 2 === 1 || !part.trim()))) return undefined;
  const line = parts.map((part, index) => (index % 2 === 0 ? escapeRegExp(part) : index === at ? "(\\d+)" : ".*"));
  const status = statusIn(parts[at] ?? "", shell);
  return { line: line.join(""), ...(status ? { says: "number", of: status } : (guard ?? { says: "nothing", of: [] })) };
}

/** Finds the lines that the script itself may have printed. */
export function linePattern(lines: string[]): RegExp {
  return new RegExp(`^[ \\t]*(?:${lines.slice(0, MAX_REPORTS).join("|")})[ \\t\\r]*$`, "gm");
}

/** The statuses that the script printed, as with `make; echo "exit: $?"`. */
export function reportedStatuses(commands: Invocation[], output: string): { of: Status; isOk: boolean }[] {
  const reports = commands.flatMap(({ report }) => report ?? []).slice(0, MAX_REPORTS);
  return [...groupBy(reports, ({ line }) => line)].flatMap(([line, alike]) => {
    if (alike.every(({ says }) => says === "nothing")) return [];
    const printed = [...output.matchAll(linePattern([line]))];
    // With a line too many or too few, there is no telling which command printed which.
    if (printed.length !== alike.length) return [];
    return alike.flatMap(({ says, of }, index) => {
      const number = printed[index]?.[1] ?? "";
      return says === "nothing" || STOPPED.includes(number) ? [] : [{ of, isOk: says === "ok" || number === "0" }];
    });
  });
}
