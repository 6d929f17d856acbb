import type { CallStep } from "../../record/record.ts";
import { groupBy } from "../../text/group.ts";
import { checkKind } from "../runners/check-commands.ts";
import { readCheckOutput } from "../runners/check-output.ts";
import { NEVER_FAILS } from "./effects.ts";
import type { Invocation } from "./flatten.ts";

export type Ending = "succeeded" | "failed" | "unknown" | "interrupted" | "never ran";

/** What the result says about one command of the script. */
export interface Run extends Invocation {
  ran: "yes" | "maybe" | "no";
  status: "ok" | "failed" | "unknown";
  /** One of the commands that may have caused the script's failure. */
  mayHaveFailed: boolean;
  /** Its own error lines, such as `rm: cannot remove 'x'`. */
  complaints: string[];
}

const MAX_COMPLAINTS = 100;
const QUESTIONS = ["test", "[", "grep", "rg", "cmp", "diff", "which", "command", "false"];
const ERROR_LINE = /^(?:\S{0,40}sh: (?:line \d+: |\d+: )?([^:\n]{1,300}): .*|([\w.-]{1,20}): .*|(Can't open .*))$/gm;

/** The status of `timeout` when the time ran out. */
const TIMED_OUT = 124;

export function endingOf({ result, output }: CallStep): Ending {
  if (result.kind === "ok") return "succeeded";
  if (result.kind === "unknown") return "unknown";
  if (result.kind === "blocked" || result.kind === "unanswered") return "never ran";
  if (result.kind !== "failed" || result.exitCode === TIMED_OUT) return "interrupted";
  if (result.exitCode !== undefined) return "failed";
  // Unless a test runner or compiler is speaking, the error comes from before the shell: a guard, or bad arguments.
  const { failure, failedByVerdict } = readCheckOutput(output);
  return failure?.kind || failedByVerdict ? "failed" : "never ran";
}

/** Works out from one exit status and one output which of a script's commands ran, and how they ended. */
export function judgeRuns(commands: Invocation[], ending: Ending, output: string): Run[] {
  const complaints = complaintsBy(commands, output);
  const suspects = new Set(ending === "failed" ? suspectsIn(commands, complaints, output) : []);
  const stoppedIn =
    ending === "interrupted" ? (commands.find((command) => !command.printsOwnErrors) ?? commands[0]) : undefined;
  const runs = new Map<Invocation | undefined, Run>();
  let rest: Run["ran"] = "yes";
  let previous: Run | undefined;
  const missingFolders = new Map<string | null, string | null>();

  // biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
  commands.forEach((command, index) => {
    const own = complaints.get(command) ?? [];
    const proven = ending === "succeeded" && command.setsExitCode;
    if (command === stoppedIn) rest = "maybe";
    const ran = rest === "no" || !proven ? least(rest, reached(command, runs.get(command.requires), previous)) : "yes";
    const mayHaveFailed = suspects.has(command);
    const failed = !proven && (own.length > 0 || (mayHaveFailed && suspects.size === 1));
    const cleared = proven || (command.setsExitCode && ending === "failed" && !mayHaveFailed);
    const cwd = missingFolders.get(command.cwd) === undefined ? command.cwd : (missingFolders.get(command.cwd) ?? null);
    const run: Run = {
      ...command,
      cwd,
      ran,
      mayHaveFailed,
      complaints: proven ? [] : own,
      status: failed ? "failed" : cleared ? "ok" : "unknown",
    };

    // After a failed `cd`, the script goes on where it was.
    if (failed && command.name === "cd") missingFolders.set(commands[index + 1]?.cwd ?? null, cwd);
    if (command.name === "exit" && ran === "yes") rest = "no";
    else if (command.name === "exit" && ending === "failed" && !previous?.printsOwnErrors) rest = least(rest, "maybe");
    runs.set(command, run);
    previous = run;
  });
  return [...runs.values()];
}

function least(a: Run["ran"], b: Run["ran"]): Run["ran"] {
  return a === "no" || b === "yes" ? a : b;
}

function reached(command: Invocation, required: Run | undefined, previous: Run | undefined): Run["ran"] {
  if (required?.ran === "no" || required?.status === "failed") return "no";
  if (command.conditional) return previous?.status === "failed" && !previous.conditional ? "yes" : "maybe";
  if (!required || required.status === "ok") return required?.ran ?? "yes";
  // In a loop, a question picks out the items to work on, rather than deciding whether to work at all.
  return required.mayHaveFailed || (QUESTIONS.includes(required.name) && !command.inLoop) ? "maybe" : required.ran;
}

function suspectsIn(commands: Invocation[], complaints: Map<Invocation, string[]>, output: string): Invocation[] {
  const deciding = commands.filter((command) => command.setsExitCode);
  const groups = [
    deciding.filter((command) => complaints.has(command)).slice(0, 1),
    deciding.filter(
      (command) => !command.printsOwnErrors || (command.hidesErrors && !NEVER_FAILS.includes(command.name)),
    ),
    deciding.filter((command) => !NEVER_FAILS.includes(command.name) || command.writes.length > 0),
  ];
  const suspects = groups.find((group) => group.length > 0) ?? [];
  // A test runner's verdict shows that the script got as far as its first check.
  const firstCheck = suspects.findIndex((command) => checkKind(command));
  return firstCheck > 0 && readCheckOutput(output).failedByVerdict ? suspects.slice(firstCheck) : suspects;
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function complaintsBy(commands: Invocation[], output: string): Map<Invocation, string[]> {
  const complaints = new Map<Invocation, string[]>();
  const byName = groupBy(
    commands.filter((command) => command.printsOwnErrors),
    (command) => command.name,
  );
  let left = MAX_COMPLAINTS;
  for (const [line, aboutByShell, speaker, perl] of output.matchAll(ERROR_LINE)) {
    const isGit = /^(?:fatal:|error: (?:pathspec|patch|corrupt|the following))/.test(line);
    const named = byName.get(perl ? "perl" : isGit ? "git" : (speaker ?? aboutByShell ?? "")) ?? [];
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

export function mentions(line: string, name: string): boolean {
  if (!name || name.startsWith("-")) return false;
  return [" ", "'", "‘", '"', "`"].some((opening) => {
    const at = line.indexOf(opening + name);
    return at >= 0 && !/[\w.-]/.test(line.charAt(at + name.length + 1));
  });
}
