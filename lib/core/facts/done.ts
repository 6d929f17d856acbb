import type { DoneAction } from "../document/sections/already-done.ts";
import type { CallStep, ShellAction, Step } from "../record/record.ts";
import type { Paths } from "../text/paths.ts";
import { printable } from "../text/text.ts";
import { type CommandText, type FoundEffect, outsideEffect } from "./done/commands.ts";
import { toolEffect } from "./done/tools.ts";
import type { Workspace } from "./files/workspace.ts";
import { readCheckOutput } from "./runners/check-output.ts";
import { checkKind } from "./runners/tools.ts";
import { flatten } from "./shell/flatten.ts";
import type { Invocation } from "./shell/invocation.ts";
import { endingOf, judgeRuns, type Run } from "./shell/outcome.ts";

type Done = Omit<DoneAction, "by" | "at" | "time">;

/** Most of a session's commands, which need no look-up. */
const ONLY_LOOKS = /^(?:[ef]?grep|rg|find|head|tail|sed|awk|sort|uniq|diff|jq|test|sleep|)$/;
const OUTPUT_READ = 20_000;
const MAX_WORDS = 80;
const UNSURE: Partial<Record<CallStep["result"]["kind"], DoneAction["unsure"]>> = {
  unanswered: "the call has no result",
  interrupted: "it was interrupted",
  running: "it was still running",
};
const ERROR_LINE =
  /^\W{0,4}(?:error|fatal|failed|denied|unauthorized|forbidden|aborted|Traceback|An error occurred|\w+ failed)\b(?!s?[:=]? ?0)|\bcommand not found$|^HTTP [45]\d\d/im;
/** How a program's own error lines start, where that is not with its name. */
const ERRORS_BY_PROGRAM = new Map([
  ["git", /^(?:fatal: |error: (?:failed to push|src refspec))|^ ! \[(?:remote )?rejected\]/m],
  ["npm", /^npm (?:error|ERR!) /m],
  ["pnpm", /ERR_PNPM_|ELIFECYCLE|^npm (?:error|ERR!) /m],
  ["gh", /^(?:GraphQL: |HTTP [45]\d\d|gh: |X |pull request create failed)/m],
  ["make", /^make(?:\[\d+\])?: \*\*\*/m],
  ["kubectl", /^(?:Error from server|Unable to connect to the server|The connection to the server)/m],
]);
const SAYS_DRY_RUN = /^\W{0,3}dry[- ]run\b(?!\W+(?:false|no|off|0)\b)|[([]dry[- ]run[)\]]/im;
const TOOL_REFUSED =
  /^\s*(?:(?:MCP )?error\b[^:\n]{0,12}:|error$|failed\b|\{\s*"errors?": ?(?!null|false|\[\]))|"(?:ok|success|merged)": ?false|"isError": ?true/i;
const ADDRESS = /https?:\/\/(?!api\.|docs\.|registry\.)[^\s"'<>)\]\\]+[^\s"'<>)\].,\\]/g;

/** What this session did outside the working tree, oldest first. `workspace` has already been through the steps. */
export function doneActions(steps: Step[], workspace: Workspace): DoneAction[] {
  const latest = new Map<string, DoneAction>();
  for (const call of steps) {
    if (call.kind !== "call" || call.result.kind === "blocked") continue;
    const byShell = call.actions.flatMap((action) =>
      action.kind === "shell" ? doneByScript(action, call, workspace) : [],
    );
    for (const done of [...byShell, ...doneByTool(call)]) {
      const key = keyOf(done);
      // A sure result settles an earlier doubt.
      latest.delete(done.text);
      latest.delete(key);
      latest.set(key, { ...done, by: call.by, at: call.at, time: call.time });
    }
  }
  return [...latest.values()];
}

/** A later action replaces one with the same key. Of the pushes to one branch, only the last is of use. */
function keyOf({ text, effect, evidence, unsure }: Done): string {
  if (unsure) return text;
  const branch = /^(?:force-)?pushed$/.test(effect) && evidence?.replace(/^.*-> /, "");
  return branch ? `${effect} ${branch}` : `${text}\n${evidence}`;
}

function doneByTool(call: CallStep): Done[] {
  const found = call.result.kind === "failed" ? undefined : toolEffect(call);
  const output = call.output.slice(0, OUTPUT_READ);
  if (!found || TOOL_REFUSED.test(output)) return [];
  const unsure = UNSURE[call.result.kind];
  const isShort = !unsure && output.length < 80 && /\d/.test(output);
  return [{ ...found, unsure, evidence: output.match(ADDRESS)?.[0] ?? (isShort ? output.trim() : undefined) }];
}

function doneByScript(action: ShellAction, call: CallStep, { shells, paths }: Workspace): Done[] {
  const runs =
    call.result.kind === "unanswered"
      ? judgeRuns(flatten(action.script, paths.root, paths, action.dialect) ?? [], "unknown", "")
      : shells.runsOf(action);
  const commandsIn = (script: string): CommandText[] =>
    (flatten(script, null, paths) ?? []).map((command) => commandText(command, script));
  const effects = new Map<Run, FoundEffect>();
  for (const run of runs) {
    const isIdle = run.ran === "no" || (run.printsOwnErrors && run.name !== "rm") || ONLY_LOOKS.test(run.name);
    const effect = isIdle ? undefined : outsideEffect(commandText(run, action.script), commandsIn);
    if (effect) effects.set(run, effect);
  }
  if (effects.size === 0) return [];

  const output = printable(call.output.slice(-OUTPUT_READ));
  const shown = successLines(effects, runs, output);
  const outputSources = runs.filter(
    (run) => run.ran !== "no" && !run.printsOwnErrors && (!run.upstream || effects.has(run)),
  );
  const doubt =
    UNSURE[endingOf(call) === "interrupted" ? "interrupted" : call.result.kind] ?? "its exit status is hidden";
  const evidence = { runs, shown, output, isAlone: outputSources.length === 1 };
  if (evidence.isAlone && SAYS_DRY_RUN.test(output)) return [];
  const address = evidence.isAlone ? output.match(ADDRESS)?.at(-1) : undefined;
  return [...effects].flatMap(([run, found]): Done[] => {
    const outcome = shown.has(run) ? "done" : outcomeOf(run, found, evidence);
    if (outcome === "not done" || isExperiment(run, output, paths)) return [];
    const folder = run.cwd && run.cwd !== paths.root ? `cd ${paths.display(run.cwd)} && ` : "";
    return [
      {
        text: folder + run.source,
        effect: found.effect,
        evidence: shown.get(run) || (run.name === "git" ? undefined : address),
        unsure: outcome === "done" ? undefined : doubt,
      },
    ];
  });
}

function commandText(
  { name, args, source, input, upstream, reads, setsExitCode }: Invocation,
  script: string,
): CommandText {
  // An address is often kept in a variable, and only its value tells whether it is this machine's.
  const expand = (text: string): string =>
    text.replace(
      /^\$\{?(\w+)\}?/,
      (all, variable) => new RegExp(`\\b${variable}=["']?(http[^\\s"';]+)`).exec(script)?.[1] ?? all,
    );
  const words = [name, ...args.slice(0, MAX_WORDS).map(({ text }) => expand(text.slice(0, 2000)))];
  const fed = input ?? upstream?.input ?? (reads[0] ?? upstream?.args.at(-1))?.text;
  return { words, source, setsExitCode, ...(fed && { input: fed.slice(0, OUTPUT_READ) }) };
}

/** The line that shows each command's success. Commands of one kind take such lines in order. */
function successLines(effects: Map<Run, FoundEffect>, runs: Run[], output: string): Map<Run, string> {
  const shown = new Map<Run, string>();
  const left = new Map<RegExp, string[]>();
  for (const [run, { success }] of effects) {
    if (!success) continue;
    // A dry run before it prints the same line.
    const dryRuns = runs.filter((other) => other.name === run.name && isDryRun(other)).length;
    const lines = left.get(success) ?? (output.match(new RegExp(success, `${success.flags}g`)) ?? []).slice(dryRuns);
    left.set(success, lines);
    const isLast = [...effects].findLast(([, other]) => other.success === success)?.[0] === run;
    // These two can fail after their effect, as in cleaning up. Any other that failed is at most partly done.
    if (run.status === "failed" && !/^(?:gh|git)$/.test(run.name)) continue;
    const own = lines.splice(0, isLast ? lines.length : 1);
    if (own.length > 0)
      shown.set(
        run,
        own
          .slice(0, 10)
          .map((line) => line.trim().replace(/ +/g, " "))
          .join(", "),
      );
  }
  return shown;
}

interface ScriptEvidence {
  runs: Run[];
  shown: Map<Run, string>;
  output: string;
  /** No other command can have printed the output. */
  isAlone: boolean;
}

/** For a command whose success no line shows. */
function outcomeOf(run: Run, found: FoundEffect, evidence: ScriptEvidence): "done" | "not done" | "unsure" {
  const { runs, shown, output, isAlone } = evidence;
  if (run.status === "failed" || found.needsSuccessLine) return "not done";
  if (found.noEffect?.test(output)) return isAlone || found.success ? "not done" : "unsure";
  if (run.status === "ok" && run.ran === "yes" && !found.hidesStatus) return "done";

  const dependents = runs.filter((other) => requiredBy(other).some(({ args }) => args === run.args));
  const hasRun = (other: Run): boolean => shown.has(other) || (other.name !== run.name && printedError(other, output));
  if (!found.hidesStatus && dependents.some(hasRun)) return "done";
  return showsFailure(run, evidence) ? "not done" : "unsure";
}

/** Whether it, or a command that had to succeed first, is seen to have failed. */
function showsFailure(run: Run, { runs, shown, output, isAlone }: ScriptEvidence): boolean {
  // When `a && b` fails, `b` has either failed or not run.
  if (run === runs.findLast(({ mayHaveFailed }) => mayHaveFailed)) return true;
  const required = requiredBy(run).filter(({ args }) => ![...shown.keys()].some((other) => other.args === args));
  if (required.some(checkKind) && readCheckOutput(output).signs.some(({ verdict }) => verdict)) return true;
  if (required.some((command) => printedError(command, output))) return true;
  if (run.name === "git" && /^error: failed to push/m.test(output)) return true;
  const isOnlyOfItsName = runs.every(
    (other) => other === run || other.name !== run.name || shown.has(other) || isDryRun(other),
  );
  return (isOnlyOfItsName && printedError(run, output)) || (isAlone && ERROR_LINE.test(output));
}

function isDryRun({ source }: Invocation): boolean {
  return source.includes(" --dry-run");
}

function printedError({ name }: Invocation, output: string): boolean {
  return ERRORS_BY_PROGRAM.get(name)?.test(output) ?? `\n${output}`.includes(`\n${name}: `);
}

/** The commands that had to succeed for this one to start. */
function requiredBy({ requires }: Invocation): Invocation[] {
  const required: Invocation[] = [];
  for (let command = requires; command && required.length < MAX_WORDS; command = command.requires)
    required.push(command);
  return required;
}

/** A push from a temporary repository to a folder on this machine. */
function isExperiment({ name, cwd }: Run, output: string, paths: Paths): boolean {
  return name === "git" && cwd !== null && paths.isScratch(cwd) && !/^To (?:\w+:\/\/|[\w.@-]+:)/m.test(output);
}
