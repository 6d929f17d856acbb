import { groupBy } from "../../text/group.ts";
import { escapeRegExp } from "../../text/text.ts";
import type { Invocation, Report, Status } from "./invocation.ts";
import type { Shell } from "./shell-state.ts";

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
