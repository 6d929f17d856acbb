import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { CallStep } from "../../record/record.ts";
import { escapeRegExp } from "../../text/text.ts";
import { type JobEvent, jobEvents, MAY_START, MAY_STOP } from "./job-events.ts";

/** Bounds the work for each `kill`. The oldest of so many have hardly outlived the rest. */
const MAX_JOBS = 50;
const OUTPUT_KEPT = 2000;

interface Job {
  work: OpenWork;
  /** The call that started it. Absent for one that a handoff brought. */
  call?: CallStep;
  /** Where its process id, port or pid file may be named. */
  clues: string;
}

/** What scripts left running with `&` or a detached mode, less what a later command stopped. */
export function shellJobs(calls: CallStep[], carried: OpenWork[], since: number): OpenWork[] {
  let jobs: Job[] = carried.map((work) => ({ work, clues: work.text }));
  for (const call of calls.filter(hasRun)) {
    for (const script of scriptsOf(call, jobs.length > 0)) {
      for (const event of jobEvents(script)) {
        const isEarlier = (job: Job): boolean => job.call !== undefined || call.at > since;
        jobs =
          event.kind === "start"
            ? [...jobs.filter(({ work }) => work.text !== event.command), started(event.command, script, call)]
            : without(jobs, endedBy(event, jobs.filter(isEarlier), call));
      }
      jobs = jobs.slice(-MAX_JOBS);
    }
  }
  return jobs.map(({ work }) => work);
}

/** An interrupted command is killed with all that it started. */
function hasRun({ result }: CallStep): boolean {
  return (
    result.kind === "ok" || result.kind === "unknown" || (result.kind === "failed" && result.exitCode !== undefined)
  );
}

function scriptsOf({ actions }: CallStep, hasJobs: boolean): string[] {
  return actions
    .flatMap((action) => (action.kind === "shell" && !action.dialect ? [action.script] : []))
    .filter((script) => MAY_START.test(script) || (hasJobs && MAY_STOP.test(script)));
}

function started(text: string, script: string, call: CallStep): Job {
  return { work: { kind: "job", text }, call, clues: `${script}\n${call.output.slice(0, OUTPUT_KEPT)}` };
}

function without(jobs: Job[], ended: Job[]): Job[] {
  return jobs.filter((job) => !ended.includes(job));
}

function endedBy(event: Exclude<JobEvent, { kind: "start" }>, jobs: Job[], call: CallStep): Job[] {
  const own = jobs.filter((job) => job.call === call);
  if (event.kind === "endAll") return own;
  if (event.kind === "endLatest") return own.slice(-1);
  return jobs.filter(({ work, clues }) => event.names.some((name) => isNamed(name, work.text, clues)));
}

function isNamed(name: string, command: string, clues: string): boolean {
  if (/^\d+$|\.pid$/.test(name)) return new RegExp(`(?<![\\w.])${escapeRegExp(name)}(?!\\w)`).test(clues);
  // A pattern such as `node.*server` or `[w]orker`.
  const parts = name.replace(/[[\]\\^$]/g, "").split(/\.[*+]/);
  return parts.some(Boolean) && parts.every((part) => command.includes(part));
}

/** The commands that a tool runs in the background. */
export function runningJobs({ actions, result }: CallStep): OpenWork[] {
  if (result.kind !== "running") return [];
  const { jobId: id, endsWithSession } = result;
  return actions.flatMap((action) =>
    action.kind === "shell" ? [{ kind: "job", text: action.script, id, endsWithSession }] : [],
  );
}
