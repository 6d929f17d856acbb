import { groupBy } from "../../text/group.ts";
import type { Invocation } from "./invocation.ts";

const MAX_COMPLAINTS = 100;
const ERROR_LINE = /^(?:\S{0,40}sh: (?:line \d+: |\d+: )?([^:\n]{1,300}): .*|([\w.-]{1,20}): .*|(Can't open .*))$/gm;
const FROM_GIT = /^(?:fatal:|error: (?:pathspec|patch|corrupt|the following))/;

/** Each command's own error lines, such as `rm: cannot remove 'x'`. */
export function complaintsBy(commands: Invocation[], output: string): Map<Invocation, string[]> {
  const complaints = new Map<Invocation, string[]>();
  const byName = groupBy(
    commands.filter((command) => command.printsOwnErrors),
    (command) => command.name,
  );
  let left = MAX_COMPLAINTS;
  for (const match of output.matchAll(ERROR_LINE)) {
    const [line, aboutByShell] = match;
    const named = byName.get(speakerOf(match)) ?? [];
    if (named.length === 0 && !aboutByShell) continue;
    const blamed = [
      ...named.filter((command) => named.length === 1 || command.args.some((word) => mentions(line, word.text))),
      ...commands.filter(
        ({ name, writes }) =>
          aboutByShell &&
          (writes.some((word) => word.text === aboutByShell) || (name === aboutByShell && !byName.has(name))),
      ),
    ];
    for (const command of blamed) complaints.set(command, [...(complaints.get(command) ?? []), line]);
    if (--left === 0) break;
  }
  return complaints;
}

function speakerOf([line, aboutByShell, speaker, perl]: RegExpMatchArray): string {
  if (perl) return "perl";
  return FROM_GIT.test(line) ? "git" : (speaker ?? aboutByShell ?? "");
}

export function mentions(line: string, name: string): boolean {
  if (!name || name.startsWith("-")) return false;
  return [" ", "'", "‘", '"', "`"].some((opening) => {
    const at = line.indexOf(opening + name);
    return at >= 0 && !/[\w.-]/.test(line.charAt(at + name.length + 1));
  });
}
