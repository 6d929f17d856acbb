import type { CallStep, ShellAction } from "../../record/record.ts";
import { groupBy } from "../../text/group.ts";
import type { Paths } from "../../text/paths.ts";
import { readCheckOutput } from "../runners/check-output.ts";
import { checkKind } from "../runners/tools.ts";
import { NEVER_FAILS } from "./effects.ts";
import { flatten } from "./flatten.ts";
import { type Invocation, reportedStatuses, type Status } from "./invocation.ts";
import { posixErrors } from "./powershell-commands.ts";

/** "unknown" ran to its end, but its exit status is not in the log. */
export type Ending = "succeeded" | "failed" | "unknown" | "running" | "interrupted" | "never ran";

/** What the result says about one command of the script. */
export interface Run extends Invocation {
  ran: "yes" | "maybe" | "no";
  status: "ok" | "failed" | "unknown";
  /** One of the commands that may have caused a failure. */
  mayHaveFailed: boolean;
  /** Its own error lines, such as `rm: cannot remove 'x'`. */
  errorLines: string[];
}

interface Evidence {
  output: string;
  exitCode?: number;
  errorLines: Map<Invocation, string[]>;
}

const PROVEN: Partial<Run> = { ran: "yes", status: "ok", errorLines: [] };
const CONDITION_COMMANDS = ["test", "[", "grep", "rg", "cmp", "diff", "which", "command", "false"];
const SEARCHES = ["grep", "egrep", "fgrep", "rg"];
const PASSES_TEXT_ON = ["head", "tail", "cat", "tee", "sed", "awk", "cut", "tr", "sort", "uniq", "wc", "less"];
/** By `timeout`, Ctrl-C and a closed pipe. */
const STOPPED: Record<number, Ending> = { 124: "interrupted", 130: "interrupted", 141: "unknown" };
const STATED_STATUS = /^.{0,40}\bexit(?:ed with)?[ _]?(?:code|status)\W{1,3}[1-9]/im;
const REFUSAL = /^.{0,300}(?:block|denied|not allowed|refus|reject|permission|policy|validation|declin|cancel)/i;

export function endingOf({ result, output }: CallStep): Ending {
  if (result.kind === "ok") return "succeeded";
  if (result.kind === "blocked" || result.kind === "unanswered") return "never ran";
  if (result.kind !== "failed") return result.kind;
  if (result.exitCode !== undefined) return STOPPED[result.exitCode] ?? "failed";
  // Unless a program is matchingTrees, the error comes from before the shell: a guard, or bad arguments.
  const { signs } = readCheckOutput(output);
  if (signs.some(({ kind, verdict }) => kind || verdict) || STATED_STATUS.test(output)) return "failed";
  return !REFUSAL.test(output) && (signs.some((sign) => !sign.mayBeLogged) || output.length > 500)
    ? "failed"
    : "never ran";
}

/** Works out from one exit status and one output which of a script's commands ran, and how they ended. */
export function judgeRuns(commands: Invocation[], ending: Ending, output: string, exitCode?: number): Run[] {
  const errorLines = errorLinesByCommand(commands, output);
  const { proven, cleared, suspects, certainlyFailed } = weighStatuses(commands, ending, {
    output,
    exitCode,
    errorLines,
  });
  const stoppedIn =
    ending === "interrupted" ? (commands.find((command) => !command.printsOwnErrors) ?? commands[0]) : undefined;
  const runs = new Map<Invocation | undefined, Run>();
  const missingFolders = new Map<string | null, string | null>();
  let rest: Run["ran"] = "yes";
  let previous: Run | undefined;

  for (const [index, command] of commands.entries()) {
    if (command === stoppedIn) rest = "maybe";
    const own = errorLines.get(command) ?? [];
    const run: Run = {
      ...command,
      cwd: directoryOf(command, missingFolders),
      ran: least(rest, reached(command, runs.get(command.requires), previous)),
      mayHaveFailed: suspects.has(command),
      errorLines: own,
      status: statusOf(own.length > 0 || certainlyFailed.has(command), cleared.has(command)),
    };
    // After an `exit` that may have run, the script's status may be that one's.
    if (proven.has(command) && rest === "yes") Object.assign(run, PROVEN);
    // After a failed `cd`, the script goes on where it was.
    if (run.status === "failed" && run.name === "cd") missingFolders.set(commands[index + 1]?.cwd ?? null, run.cwd);
    rest = least(rest, goesOnAfter(run, previous, ending));
    runs.set(command, run);
    previous = run;
  }
  return [...runs.values()];
}

/** What the script's exit status, and each status that it printed, say about the commands behind them. */
function weighStatuses(
  commands: Invocation[],
  ending: Ending,
  evidence: Evidence,
): Record<"proven" | "cleared" | "suspects" | "certainlyFailed", Set<Invocation>> {
  const deciding = commands.filter((command) => command.setsExitCode);
  const reported = reportedStatuses(commands, evidence.output);
  const proven = new Set(
    [ending === "succeeded" ? deciding : [], ...reported.map(({ of, isOk }) => (isOk ? of : []))].flat(),
  );
  const unproven = (status: Status): Status => status.filter((command) => !proven.has(command));
  const failures = [
    ending === "failed" ? suspectsIn(unproven(deciding), evidence) : [],
    ...reported.map(({ of, isOk }) => (isOk ? [] : suspectsIn(unproven(of), { ...evidence, exitCode: undefined }))),
  ];
  const suspects = new Set(failures.flat());
  // What fed a failed filter may have failed as well.
  const isCleared = (command: Invocation): boolean =>
    !suspects.has(command) && !command.filters.some((filter) => suspects.has(filter));
  return {
    proven,
    suspects,
    cleared: new Set(ending === "failed" ? deciding.filter(isCleared) : []),
    certainlyFailed: new Set(failures.filter((group) => group.length === 1).flat()),
  };
}

function statusOf(hasFailed: boolean, hasSucceeded: boolean): Run["status"] {
  if (hasFailed) return "failed";
  return hasSucceeded ? "ok" : "unknown";
}

function directoryOf({ cwd }: Invocation, missingFolders: Map<string | null, string | null>): string | null {
  return missingFolders.has(cwd) ? (missingFolders.get(cwd) ?? null) : cwd;
}

function goesOnAfter(run: Run, previous: Run | undefined, ending: Ending): Run["ran"] {
  if (run.name !== "exit" || run.ran === "no") return "yes";
  if (run.ran === "yes") return "no";
  if (ending === "succeeded") return run.args[0]?.text === "0" ? "maybe" : "yes";
  return ending === "failed" && !previous?.printsOwnErrors ? "maybe" : "yes";
}

function least(a: Run["ran"], b: Run["ran"]): Run["ran"] {
  return a === "no" || b === "yes" ? a : b;
}

function reached(command: Invocation, required: Run | undefined, previous: Run | undefined): Run["ran"] {
  if (required?.ran === "no" || required?.status === "failed") return "no";
  if (command.conditional) return previous?.status === "failed" && !previous.conditional ? "yes" : "maybe";
  if (!required || required.status === "ok") return required?.ran ?? "yes";
  // In a loop, a condition picks out the items to work on, rather than deciding whether to work at all.
  return required.mayHaveFailed || (CONDITION_COMMANDS.includes(required.name) && !command.inLoop)
    ? "maybe"
    : required.ran;
}

/** The commands behind a failed status that may have caused it. */
function suspectsIn(status: Status, evidence: Evidence): Invocation[] {
  const members = new Set(status);
  const fedFilters = new Set(status.flatMap((command) => command.filters).filter((filter) => members.has(filter)));
  const deciding = status.filter((command) => !fedFilters.has(command) || !didItsJob(command, evidence));
  const groups = [
    deciding.filter((command) => evidence.errorLines.has(command)).slice(0, 1),
    deciding.filter(
      (command) => !command.printsOwnErrors || (command.hidesErrors && !NEVER_FAILS.includes(command.name)),
    ),
    deciding.filter((command) => !NEVER_FAILS.includes(command.name) || command.writes.length > 0),
  ];
  const suspects = groups.find((group) => group.length > 0) ?? [];
  // A test runner's verdict shows that the script got as far as its first check.
  const firstCheck = suspects.findIndex((command) => checkKind(command));
  return firstCheck > 0 && readCheckOutput(evidence.output).signs.some((sign) => sign.verdict)
    ? suspects.slice(firstCheck)
    : suspects;
}

/** Under `pipefail`, a filter that printed no error is not what failed, unless it is a search that found nothing. */
function didItsJob({ name, args }: Invocation, { output, exitCode = 1 }: Evidence): boolean {
  if (output.startsWith(`${name}: `) || output.includes(`\n${name}: `)) return false;
  if (!SEARCHES.includes(name)) return PASSES_TEXT_ON.includes(name);
  const options = args.filter(({ text }) => text.startsWith("-")).map(({ text }) => text);
  if (exitCode !== 1) return true;
  if (options.some((text) => /^-\w*v/.test(text))) return output.trim() !== "";
  const sought = args.find(({ text }) => !/^-|^\d+$/.test(text))?.text.split(/\\?\||[()^$]/) ?? [];
  return !options.some((text) => /^-\w*[qc]/.test(text)) && sought.some((text) => text && output.includes(text));
}

const MAX_ERROR_LINES = 100;
const ERROR_LINE = /^(?:\S{0,40}sh: (?:line \d+: |\d+: )?([^:\n]{1,300}): .*|([\w.-]{1,20}): .*|(Can't open .*))$/gm;
const FROM_GIT = /^(?:fatal:|error: (?:pathspec|patch|corrupt|the following))/;

/** Each command's own error lines, such as `rm: cannot remove 'x'`. */
function errorLinesByCommand(commands: Invocation[], output: string): Map<Invocation, string[]> {
  const errorLines = new Map<Invocation, string[]>();
  const byName = groupBy(
    commands.filter((command) => command.printsOwnErrors),
    (command) => command.name,
  );
  let left = MAX_ERROR_LINES;
  for (const match of output.matchAll(ERROR_LINE)) {
    const [line, aboutByShell] = match;
    const named = byName.get(reportingProgram(match)) ?? [];
    if (named.length === 0 && !aboutByShell) continue;
    const blamed = [
      ...named.filter((command) => named.length === 1 || command.args.some((word) => mentions(line, word.text))),
      ...commands.filter(
        ({ name, writes }) =>
          aboutByShell &&
          (writes.some((word) => word.text === aboutByShell) || (name === aboutByShell && !byName.has(name))),
      ),
    ];
    for (const command of blamed) errorLines.set(command, [...(errorLines.get(command) ?? []), line]);
    if (--left === 0) break;
  }
  return errorLines;
}

function reportingProgram([line, aboutByShell, program, perl]: RegExpMatchArray): string {
  if (perl) return "perl";
  return FROM_GIT.test(line) ? "git" : (program ?? aboutByShell ?? "");
}

export function mentions(line: string, name: string): boolean {
  if (!name || name.startsWith("-")) return false;
  return [" ", "'", "‘", '"', "`"].some((opening) => {
    const at = line.indexOf(opening + name);
    return at >= 0 && !/[\w.-]/.test(line.charAt(at + name.length + 1));
  });
}

/** Follows a session's scripts, keeping the directory of each shell that outlives its script. */
export class Shells {
  private readonly paths: Paths;
  /** Null after a `cd` that we cannot follow. */
  private readonly directories = new Map<string | undefined, string | null>();
  private readonly judged = new Map<ShellAction, Run[]>();

  constructor(paths: Paths) {
    this.paths = paths;
  }

  /** What `run` gave for this script. None if it never ran. */
  runsOf(action: ShellAction): Run[] {
    return this.judged.get(action) ?? [];
  }

  run(action: ShellAction, ending: Ending, output: string, exitCode?: number): Run[] {
    const { script, dialect, cwd, persistentShell } = action;
    const { paths, directories } = this;
    const left = directories.get(persistentShell);
    const start = (cwd && paths.resolve(cwd)) || (left === undefined ? paths.root : left);
    const commands = flatten(script, start, paths, dialect) ?? [];
    const runs = judgeRuns(commands, ending, dialect ? posixErrors(output) : output, exitCode);
    if (persistentShell !== undefined) directories.set(persistentShell, endOf(runs, start));
    this.judged.set(action, runs);
    return runs;
  }
}

function endOf(runs: Run[], start: string | null): string | null {
  const last = runs.findLast((run) => run.leavesShellIn !== undefined && run.ran !== "no");
  if (!last) return start;
  if (last.status === "failed") return last.cwd;
  return last.ran === "yes" ? (last.leavesShellIn ?? null) : null;
}
