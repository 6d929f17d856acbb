import type { Paths } from "../../text/paths.ts";
import { oneLine } from "../../text/text.ts";
import type { RanCommand } from "./recognise.ts";
import { covers, type Scope } from "./scope.ts";

type Command = Pick<RanCommand, "cwd" | "source" | "check">;

/** Of each runner, only so many later runs are compared, which keeps a long session linear. */
const MAX_SCOPES = 100;

/** The runs met so far on a walk from the newest to the oldest. They replace what they repeat or cover. */
export class LaterRuns {
  /** The later runs, and the checks of newer handoffs, as a handoff spells them. */
  readonly listed = new Set<string>();
  private readonly repeated = new Set<string>();
  private readonly attempted = new Set<string>();
  private readonly scopes = new Map<string, Scope[]>();
  private readonly paths: Paths;

  constructor(paths: Paths) {
    this.paths = paths;
  }

  replaces(command: Command): boolean {
    if (this.repeated.has(this.keyOf(command))) return true;
    const scope = command.check?.scope;
    return scope !== undefined && (this.scopes.get(scope.runner) ?? []).some((wider) => covers(wider, scope));
  }

  /** A run that may never have started, or was stopped, takes back a pass but not a failure. */
  wasAttempted(command: Command): boolean {
    return this.attempted.has(this.keyOf(command));
  }

  add(command: Command, isAttempt: boolean = false): void {
    (isAttempt ? this.attempted : this.repeated).add(this.keyOf(command));
  }

  /** A wider run counts only if it has a result of its own. */
  addWider(scope: Scope | undefined): void {
    if (!scope) return;
    const known = this.scopes.get(scope.runner) ?? [];
    if (known.length < MAX_SCOPES || scope.targets.length === 0)
      this.scopes.set(scope.runner, [...known.slice(-MAX_SCOPES), scope]);
  }

  /** A handoff spells the home directory as `~`, and puts a command on one line. */
  private keyOf({ cwd, source }: Command): string {
    return `${cwd} ${this.paths.hideHome(oneLine(source)).replace(/^npm run test\b(?!:)/, "npm test")}`;
  }
}
