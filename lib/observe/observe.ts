import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Scrub, scrubberFor } from "../format/redact.ts";
import type { Check, FileFact, Skill } from "../format/types.ts";
import { isCutShort } from "../session/branch.ts";
import { type CallStep, type Step, textsOf } from "../session/steps.ts";
import { readTranscript } from "../session/transcript.ts";
import { checkKind } from "./check-commands.ts";
import { ranCommand, type ShellCall } from "./check-verdicts.ts";
import { latestChecks } from "./checks.ts";
import type { Paths } from "./paths.ts";
import { type Arrival, arrivalOf, ruleSourcesOf } from "./rule-sources.ts";
import { type Proposals, settleRules } from "./rules.ts";
import { applyRun } from "./shell/apply.ts";
import { flatten } from "./shell/flatten.ts";
import { endingOf, judgeRuns } from "./shell/outcome.ts";
import { applySummary, applyToolCall } from "./tools.ts";
import { Workspace } from "./workspace.ts";

const SHELL_TOOL = /^(?:bash|sh|shell|shell_command|exec|exec_command|run_command|run_shell_command|terminal)$/i;

/** All that code knows about a branch. */
export interface Observed {
  steps: Step[];
  paths: Paths;
  scrub: Scrub;
  files: FileFact[];
  skills: Skill[];
  /** The latest handoff that came into this session. */
  arrival?: Arrival;
  /** The session file is damaged, and the history starts late. */
  cutShort: boolean;
  checks(proposed?: string[]): Check[];
  /** `goal` counts as the user's latest words. */
  rules(proposed?: Proposals, goal?: string): ReturnType<typeof settleRules>;
}

export function observe(branch: SessionEntry[], paths: Paths): Observed {
  const steps = readTranscript(branch);
  const workspace = new Workspace(paths);
  const shellCalls: ShellCall[] = [];
  const arrivals: Arrival[] = [];

  for (const step of steps) {
    const arrival = arrivalOf(step);
    if (arrival) {
      arrivals.push(arrival);
      for (const file of arrival.files)
        if (file.state === "changed" || file.state === "deleted") workspace.ledger.carry(file);
      for (const skill of arrival.skills) workspace.useSkill(skill);
    }
    if (step.kind === "user" && step.skill) workspace.useSkill(step.skill);
    if (step.kind === "summary") applySummary(step, workspace);
    if (step.kind === "call" && SHELL_TOOL.test(step.name)) shellCalls.push(...applyShellCall(step, workspace));
    else if (step.kind === "call") applyToolCall(step, workspace);
  }

  const checksWith = (proposed: string[]): Check[] =>
    latestChecks(shellCalls, proposed, workspace.ledger.changes, paths);
  const usualChecks = checksWith([]);
  const scrub = scrubberFor(textsOf(steps));
  const { sources, earlier } = ruleSourcesOf(branch, steps, arrivals, scrub);
  return {
    steps,
    paths,
    scrub,
    files: workspace.ledger.facts(),
    skills: workspace.skills(),
    arrival: arrivals.at(-1),
    cutShort: isCutShort(branch),
    checks: (proposed = []) => (proposed.length > 0 ? checksWith(proposed) : usualChecks),
    rules: (proposed = { quotes: [], withdrawals: [] }, goal = "") =>
      settleRules(
        { ...sources, messages: [...sources.messages, { text: goal, at: branch.length }] },
        {
          quotes: [...earlier.quotes, ...proposed.quotes.map(scrub)],
          withdrawals: [
            ...earlier.withdrawals,
            ...proposed.withdrawals.map(({ rule, words }) => ({ rule: scrub(rule), words: scrub(words) })),
          ],
        },
      ),
  };
}

function applyShellCall(call: CallStep, workspace: Workspace): ShellCall[] {
  const { paths, ledger } = workspace;
  const script = call.args.command ?? call.args.cmd;
  const folder = call.args.cwd ?? call.args.workdir;
  const ending = endingOf(call);
  if (typeof script !== "string" || ending === "never ran") return [];
  const cwd = typeof folder === "string" ? (paths.resolve(folder) ?? paths.root) : paths.root;
  const commands = judgeRuns(flatten(script, cwd, paths) ?? [], ending, call.output).flatMap((run) => {
    const before = ledger.changes;
    applyRun(run, call.output, workspace);
    // Keeping a check's output, as in `npm test | tee test.log`, changes nothing that it tested.
    if (run.name === "tee" && run.upstream && checkKind(run.upstream)) ledger.changes = before;
    if (run.writes.length > 0 && checkKind(run)) ledger.changes = before;
    return ranCommand(run, ledger.changes);
  });
  return commands.length > 0 ? [{ commands, ending, output: call.output }] : [];
}
