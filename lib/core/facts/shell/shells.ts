import type { ShellAction } from "../../record/record.ts";
import type { Paths } from "../../text/paths.ts";
import { flatten } from "./flatten.ts";
import { type Ending, judgeRuns, type Run } from "./outcome.ts";
import { posixErrors } from "./powershell-commands.ts";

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
