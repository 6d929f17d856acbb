import { checkKind } from "../runners/check-commands.ts";
import { subcommand } from "../shell/effects.ts";
import type { Run } from "../shell/outcome.ts";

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

/** One output may cover several commands, so git's word that it did nothing counts only for the kind that says it. */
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
