import type { Paths } from "../../text/paths.ts";
import { type CheckKind, checkKind, jointKind, launchedBy } from "../runners/tools.ts";
import { subcommand } from "../shell/effects.ts";
import { flatten } from "../shell/flatten.ts";
import type { Invocation, Report } from "../shell/invocation.ts";
import type { Ending, Run } from "../shell/outcome.ts";
import { type Scope, scopeOf } from "./scope.ts";
import { narrowest, type OutputVisibility, outputVisibility } from "./visibility.ts";

/** What a command checks, and how far its wrappers let the result through. */
export interface Recognised {
  kind: CheckKind;
  /** Absent where a wrapper's script runs several checks. */
  scope?: Scope;
  /** The command's exit status says nothing about the check. */
  hidesStatus: boolean;
  /** How much of the output a wrapper's script lets out. */
  view: OutputVisibility;
  /** What that script prints itself. */
  reports?: Report[];
}

const MAX_DEPTH = 2;

export function recognise(command: Invocation, paths: Paths, depth: number = 0): Recognised | undefined {
  const launched = launchedBy(command);
  if (!launched) return undefined;
  const { tool, script, settings, hidesStatus } = launched;
  if (tool) return { kind: tool.kind, scope: scopeOf(tool, settings, command, paths), hidesStatus, view: "whole" };

  const inner = (script && depth < MAX_DEPTH && flatten(script, command.cwd, paths)) || [];
  const checks = inner.flatMap((run) => {
    const check = recognise(run, paths, depth + 1);
    return check ? [{ run, ...check }] : [];
  });
  const kind = jointKind(checks.map((check) => check.kind));
  const only = checks.length === 1 ? checks[0]?.scope : undefined;
  return (
    kind && {
      kind,
      scope: only && { ...only, setting: `${settings.join(" ")} ${only.setting}` },
      hidesStatus: hidesStatus || checks.some((check) => check.hidesStatus || !check.run.setsExitCode),
      reports: inner.flatMap(({ report }) => report ?? []),
      // One closing line cannot prove several checks.
      view:
        checks.length > 1 ? "none" : narrowest(checks.flatMap(({ run, view }) => [view, outputVisibility(run, inner)])),
    }
  );
}

/** npm and pnpm print a script's text as they start it, so `npm test` can cover an earlier `npx vitest run a.ts`. */
export function scriptScope({ name, cwd }: Invocation, output: string, paths: Paths): Scope | undefined {
  const text = /^p?npm$/.test(name) ? /^\s*> .+\n> (.+)\n\n/.exec(output.slice(0, 1000))?.[1] : undefined;
  const [only, ...others] = (text && flatten(text, cwd, paths)) || [];
  return only && others.length === 0 ? recognise(only, paths)?.scope : undefined;
}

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

/** Matched against a command's plain words, so that text in a quoted message is never an option. */
const REWRITERS = [
  /^git (?:stash(?! (?:list|show|drop|clear))|reset .*--hard|clean .*-\w*f|switch(?! -[cC] \S+$))/,
  /^git (?:merge|rebase|pull|cherry-pick|revert|am)(?: |$)|^gh pr checkout /,
  /(?:^| )(?:gofmt|goimports|gofumpt|shfmt|clang-format|prettier|autopep8|yapf) (?:.* )?-[a-z]?[wi](?: |$)/,
  /(?:^|^(?:uvx?|poetry|python[\d.]*) (?:run |-m )?)(?:black|isort|rustfmt|ruff format)(?: |$)/,
  /^(?:cargo|go|deno|mix|dotnet|dart|zig|terraform) (?:fmt|format|fix|generate|mod tidy)(?: |$)/,
  /^(?:npm|pnpm|yarn|bun|make|just|task) (?:[\w:-]+ ){0,3}(?:[\w-]+[:-])?(?:fix|fmt|format)(?:[:-](?:fix|write|all))?(?: |$)/,
  /(?:^| )(?:rubocop (?:.* )?-[aA]|(?:jest|vitest|test) (?:.* )?(?:-u|--update(?:Snapshot|-snapshots)?))(?: |$)/,
  / --(?:write|fix(?:-only)?|autocorrect(?:-all)?|snapshot-update)(?: |=true|$)/,
];
const ONLY_REPORTS = / --(?:check(?:-only|-formatted)?|diff|dry-run|verify-no-changes|help|version)(?: |$)/;
/** Their arguments are text, whatever they look like. */
const HANDLES_TEXT =
  /^(?:echo|printf|[ef]?grep|rg|ag|sed|awk|man|gh (?!pr checkout)\w+|git (?:commit|log|grep|tag))(?: |$)/;
const GIT_DID_NOTHING =
  /^(?:Already up.to.date|No local changes to save|No stash entries|Current branch \S+ is up to date|fatal: |Aborting$|merge: .* not something we can merge|error: cannot (?:pull|rebase))/m;
const GIT_DID_SOMETHING =
  /^(?:CONFLICT|Auto-merging|Fast-forward|Merge made|Saved working|Successfully rebased|Switched to)/m;

/** It changes files without naming them, also when it then fails, as a merge with conflicts does. */
export function rewritesFiles(run: Run, output: string): boolean {
  if (run.ran === "no") return false;
  const { name, args } = subcommand(run);
  const words = args.slice(0, 30).map(({ text }) => (/^\S{1,80}$/.test(text) ? text : "_"));
  const line = [name, ...words].join(" ");
  if (HANDLES_TEXT.test(line) || ONLY_REPORTS.test(line) || !REWRITERS.some((row) => row.test(line))) return false;
  return !(run.name === "git" && isIdle(name, output));
}

/** Whether git reported that it changed nothing. `reset` and `clean` never do, so such a line is another command's. */
function isIdle(name: string, output: string): boolean {
  return !["git reset", "git clean"].includes(name) && GIT_DID_NOTHING.test(output) && !GIT_DID_SOMETHING.test(output);
}

/** Keeping a check's output, as in `npm test | tee out.txt`, changes nothing that it tested. */
export function keepsCheckOutput(run: Run): boolean {
  if (run.name !== "tee" && run.writes.length === 0) return false;
  let source: Pick<Run, "name" | "args" | "upstream"> = run;
  while (source.upstream && !checkKind(source)) source = source.upstream;
  return checkKind(source) !== undefined;
}
