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
