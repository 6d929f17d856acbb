import type { Paths } from "../../text/paths.ts";
import type { Ending, Run } from "../shell/outcome.ts";
import { type Recognised, recognise } from "./recognise.ts";

/** A command that ran, and the tracker's count of changes just after it. */
export interface RanCommand extends Run {
  check?: Recognised;
  changes: number;
}

export interface ShellCall {
  commands: RanCommand[];
  ending: Ending;
  output: string;
  endedAt?: number;
}

export function ranCommand(run: Run, changes: number, paths: Paths): RanCommand[] {
  if (run.ran === "no") return [];
  const check = run.printsOwnErrors ? undefined : recognise(run, paths);
  return [{ ...run, changes, check, ...(check?.hidesStatus && { status: "unknown", mayHaveFailed: false }) }];
}
