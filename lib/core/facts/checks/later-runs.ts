import { posix } from "node:path";
import { isInside, type Paths } from "../../text/paths.ts";
import { oneLine } from "../../text/text.ts";
import { launchedBy } from "../runners/tools.ts";
import type { RanCommand } from "./recognise.ts";
import { covers, type Scope } from "./scope.ts";

type Command = Pick<RanCommand, "cwd" | "source" | "check">;

/** Of each runner, only so many later runs are compared, which keeps a long session linear. */
const MAX_SCOPES = 100;
/** The scripts that by custom run all of a project's checks of one kind, or of every kind. */
const WHOLE_SUITE = /(?:^| |run[-_])(?:tests?|lint|type-?check|check|ci|verify|validate)(?:[:_-](?:all|ci))?(?:\.sh)?$/;
/** Such tests are commonly left out of the whole suite. */
const RUN_APART = /playwright|cypress|e2e|integration|smoke|bench|-tags/i;
const NODE_RUNNERS = /^(?:p?npm|yarn|bun|deno)\b/;
const NODE_TOOLS =
  /^(?:p?npm|yarn|bun|deno|node|tsx|vitest|jest|mocha|ava|tap|jasmine|tsc|tsgo|vue-tsc|eslint|oxlint|biome|prettier)\b/;
/** The lines in which a task runner shows what it starts. */
const STARTED = /^(?:\s*[>$] |\[[\w:-]+\] \$ ).*/gm;

/** A later run of a script. Its result is worked out only if it could clear a failure. */
interface Suite {
  command: RanCommand;
  output: string;
  hasPassed(): boolean;
}

/** The runs met so far on a walk from the newest to the oldest. They replace what they repeat or cover. */
export class LaterRuns {
  /** The later runs, and the checks of newer handoffs, as a handoff spells them. */
  readonly listed = new Set<string>();
  private readonly repeated = new Set<string>();
  private readonly attempted = new Set<string>();
  private readonly scopes = new Map<string, Scope[]>();
  private readonly suites: Suite[] = [];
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

  addSuite(suite: Suite): void {
    const { isScript, setting, targets, selectors } = suite.command.check?.scope ?? {};
    // With an option or a variable, it may run less than usual.
    if (
      isScript &&
      setting === suite.command.cwd &&
      targets?.length === 0 &&
      selectors?.length === 0 &&
      this.suites.length < MAX_SCOPES
    )
      this.suites.push(suite);
  }

  /** Whether a script that runs this command's checks has passed since. */
  clearsFailure(command: Command): boolean {
    return this.suites.some((suite) => includes(suite, command) && suite.hasPassed());
  }

  /** A handoff spells the home directory as `~`, and puts a command on one line. */
  private keyOf({ cwd, source }: Command): string {
    return `${cwd} ${this.paths.hideHome(oneLine(source)).replace(/^npm run test\b(?!:)/, "npm test")}`;
  }
}

/** Whether the script ran the command's checks: by the steps and files that it printed, or else by custom. */
function includes({ command, output }: Suite, { cwd, source, check }: Command): boolean {
  const [wide, narrow] = [command.check?.scope, check?.scope];
  if (!wide || !narrow || !cwd || wide.runner === narrow.runner) return false;
  const showsTargets = narrow.targets.length > 0 && narrow.targets.every((target) => isShown(target, output));
  if (!reaches(wide.setting, cwd, output) || (RUN_APART.test(source) && !showsTargets)) return false;

  const started = output.slice(0, 20_000).match(STARTED) ?? [];
  const step = narrow.isScript ? narrow.runner.replace(/^\S+ /, "") : narrow.runner;
  const isWhole = WHOLE_SUITE.test(wide.runner);
  if (` ${started.join(" ").replace(/[^\w:./-]+/g, " ")} `.includes(` ${step} `)) return isWhole || showsTargets;
  const isByCustom =
    check?.kind === command.check?.kind && mayRun(wide.runner, narrow.runner) && !started.some(namesOtherTool);
  return isWhole && !narrow.isScript && (isByCustom || (showsTargets && check?.kind === "test"));
}

/** A script reaches a folder below its own only if its output names that folder. */
function reaches(own: string, folder: string, output: string): boolean {
  return own === folder || (isInside(own, folder) && isShown(folder, output));
}

function isShown(path: string, output: string): boolean {
  const name = posix.basename(path.replace(/::.*/, ""));
  return /\w{3}/.test(name) && output.includes(name);
}

/** A script of a Node package is not taken to run another language's tools. */
function mayRun(script: string, tool: string): boolean {
  return !NODE_RUNNERS.test(script) || NODE_TOOLS.test(tool);
}

/** The script shows which tool it runs, and that is not the one in question. */
function namesOtherTool(line: string): boolean {
  const [name = "", ...args] = line.replace(/^.*?[>$] /, "").split(" ");
  const tool = launchedBy({ name, args: args.map((text) => ({ text })) })?.tool;
  return tool !== undefined && !tool.isScript;
}
