import type { DoneAction } from "../document/sections/already-done.ts";
import type { Check } from "../document/sections/checks.ts";
import type { FileFact } from "../document/sections/files.ts";
import { cleanOpenWork, type OpenWork } from "../document/sections/in-progress.ts";
import type { Repository } from "../document/sections/repository.ts";
import type { Skill } from "../document/sections/skills.ts";
import type { IncomingHandoff } from "../ledger/incoming.ts";
import { incomingHandoff, withIncomingHandoffs } from "../ledger/incoming.ts";
import type { HandoffLookup } from "../ledger/items.ts";
import { type SettledLedger, type Settling, settleLedger } from "../ledger/ledger.ts";
import type { CallStep, SessionRecord, ShellAction, Step } from "../record/record.ts";
import { sessionScrubber } from "../record/texts.ts";
import { Paths } from "../text/paths.ts";
import type { Scrub } from "../text/redact.ts";
import { wordHider } from "../text/withheld-words.ts";
import { type CheckEvidence, latestChecks } from "./checks/latest-checks.ts";
import { keepsCheckOutput, ranCommand, rewritesFiles, type ShellCall } from "./checks/recognise.ts";
import { doneActions } from "./done.ts";
import { applyRun, codeIn, soleOutputSource } from "./files/apply-command.ts";
import { applyActions, applySummary, Workspace } from "./files/workspace.ts";
import { loggedRepository } from "./history/history.ts";
import { workInProgress } from "./progress/in-progress.ts";
import { endingOf } from "./shell/outcome.ts";

/** All that code knows about a session. */
export interface SessionFacts {
  record: SessionRecord;
  steps: Step[];
  paths: Paths;
  scrub: Scrub;
  /** Makes any text fit for a handoff: without secrets, and with `~` for the home directory. */
  clean: Scrub;
  files: FileFact[];
  skills: Skill[];
  /** From the log alone it has the commits, pull requests and issues; verifyOnDisk adds the rest. Not yet scrubbed. */
  repository: Repository;
  /** The files and git history that the log shows, which verifyOnDisk checks. */
  workspace: Workspace;
  inProgress: OpenWork[];
  /** What this session did outside the working tree. Not yet scrubbed. */
  done: DoneAction[];
  /** The handoffs that came into this session, oldest first. */
  arrivals: IncomingHandoff[];
  /** `proposed` are further commands that the model named as proof. Only the first `changes` make a check stale. */
  checks(proposed?: string[], changes?: number): Check[];
  /** The session's items, after what a writer proposes. */
  ledger(settling?: Settling): SettledLedger;
}

/** `home` is the home directory of the machine that we run on. */
export function collectFacts(logged: SessionRecord, home: string, lookup?: HandoffLookup): SessionFacts {
  const paths = new Paths(logged.source.directory, home);
  const record = withIncomingHandoffs(logged, paths, lookup);
  const { steps } = record;
  const workspace = new Workspace(paths);
  const events: CheckEvidence["events"] = [];
  const arrivals: IncomingHandoff[] = [];

  for (const step of steps) {
    workspace.tracker.step = step.at;
    const arrival = incomingHandoff(step);
    if (arrival) {
      arrivals.push(arrival);
      carry(arrival, workspace);
      events.push({ checks: arrival.checks, changes: workspace.tracker.changes, time: step.time });
    }
    if ("skill" in step && step.skill) workspace.skills.use(step.skill);
    if (step.kind === "summary") applySummary(step, workspace);
    if (step.kind === "call") events.push(...applyCall(step, workspace));
  }

  const { tracker, history } = workspace;
  const checksWith = (proposed: string[], changes: number): Check[] =>
    latestChecks({ events, proposed, changes, paths });
  const usualChecks = checksWith([], tracker.changes);
  const [hideSecrets, hideWithheld] = [sessionScrubber(steps), wordHider(record.withheldWords)];
  const scrub: Scrub = (text) => hideWithheld(hideSecrets(text));
  const clean: Scrub = (text) => paths.hideHome(scrub(text));
  const inProgress = workInProgress(steps, arrivals);
  const done = doneActions(steps, workspace);
  const open = inProgress.map((work) => cleanOpenWork(work, clean));
  const ledger = (settling?: Settling): SettledLedger =>
    settleLedger({ record, arrivals, done, inProgress: open, scrub, clean, lookup }, settling);
  return {
    record,
    steps,
    paths,
    scrub,
    clean,
    files: tracker.facts(new Map(), [...history.workTrees.keys()]),
    repository: loggedRepository(record.source, history, tracker.states(), paths),
    workspace,
    skills: workspace.skills.suggested(steps, done),
    done,
    inProgress,
    arrivals,
    checks: (proposed = [], changes = tracker.changes) =>
      proposed.length > 0 || changes !== tracker.changes ? checksWith(proposed, changes) : usualChecks,
    ledger,
  };
}

function carry({ files, skills, origin }: IncomingHandoff, workspace: Workspace): void {
  for (const file of files) if (file.state === "changed" || file.state === "deleted") workspace.tracker.carry(file);
  for (const skill of skills) workspace.skills.use(skill, true);
  workspace.history.carry(origin);
}

function applyCall(call: CallStep, workspace: Workspace): ShellCall[] {
  applyActions(call, workspace);
  workspace.history.noteTool(call);
  return call.actions.flatMap((action) => (action.kind === "shell" ? applyShell(call, action, workspace) : []));
}

function applyShell(call: CallStep, action: ShellAction, workspace: Workspace): ShellCall[] {
  const { paths, tracker } = workspace;
  const ending = endingOf(call);
  if (ending === "never ran") return [];
  const exitCode = call.result.kind === "failed" ? call.result.exitCode : undefined;
  const runs = workspace.shells.run(action, ending, call.output, exitCode);
  const soleSource = soleOutputSource(runs);
  const script = codeIn(action.script, runs);
  workspace.history.noteScript(runs, call);
  const commands = runs.flatMap((run) => {
    const before = tracker.changes;
    applyRun(run, { script, output: call.output, isSoleOutputSource: run === soleSource }, workspace);
    if (keepsCheckOutput(run)) tracker.changes = before;
    if (rewritesFiles(run, call.output)) tracker.noteChange(run.cwd ?? paths.root);
    return ranCommand(run, tracker.changes, paths);
  });
  const mayCheck = commands.some(({ printsOwnErrors }) => !printsOwnErrors);
  return mayCheck ? [{ commands, ending, output: call.output, endedAt: call.endedAt ?? call.time }] : [];
}
