import { dayOf } from "../../document/opening.ts";
import type { OpenWork } from "../../document/sections/in-progress.ts";
import { shellOf } from "../../record/calls.ts";
import type { CallStep } from "../../record/record.ts";
import { escapeRegExp, printable } from "../../text/text.ts";
import { type JobEvent, jobEvents, MAY_START, MAY_STOP } from "./job-events.ts";

/** Bounds the work for each `kill`. The oldest of so many have hardly outlived the rest. */
const MAX_JOBS = 50;
const OUTPUT_KEPT = 2000;

/** An older job is dated. */
const RECENT_MS = 12 * 3_600_000;
/** Near the end of a job's output, these show that it has ended. A running server may log any other error. */
const HAS_EXITED =
  /EADDRINUSE|[Aa]ddress already in use|Segmentation fault|\(core dumped\)|^Node\.js v\d|^panic: |^Killed\b|app crashed|^Script done|^npm (?:error|ERR!) |ELIFECYCLE|: command not found$|^nohup: failed|^\[\d+\][+-]? +(?:Exit|Done|Killed|Terminated)|\bexited with (?:code|status)|^exit status \d|^FATAL ERROR|Application startup failed|^Traceback \(most[\s\S]*^[\w.]+(?:Error|Exception|Exit)\b.*\s*(?![\s\S])/m;
const NO_OUTPUT = /^\s*(?:\((?:no output|Bash completed with no output)\)\s*)?$/;
/** A script that ends by looking for a process. */
const LOOKS_FOR_PROCESS =
  /(?:\bps [^|\n]*\| *grep|\bpgrep)(?: -\w+)* ["']?([^"'\s|]+(?:\|[^"'\s|]+)*)["']?(?: *\| *(?:grep -v grep|head(?: -\w+)?))*\s*$/;

/** An item of an incoming handoff, and the `at` when that came. */
export interface CarriedWork {
  work: OpenWork;
  since: number;
}

interface Job extends CarriedWork {
  /** The call that started it. Absent for one that a handoff brought. */
  call?: CallStep;
  /** Where its process id, port or pid file may be named. */
  clues: string;
}

/** What was left running in the background, less what was stopped, started again, or seen to have ended. */
export function liveJobs(calls: CallStep[], carried: CarriedWork[], now: number | undefined): OpenWork[] {
  let jobs: Job[] = carried.map((item) => ({ ...item, clues: item.work.text }));
  for (const call of calls) {
    for (const work of runningJobs(call)) jobs = withStarted(jobs, work, work.text, call);
    if (hasRun(call)) jobs = afterCall(jobs, call).slice(-MAX_JOBS);
  }
  return jobs.map(({ work, call }) =>
    call?.time && now && now - call.time > RECENT_MS ? { ...work, lastSeen: dayOf(call.time) } : work,
  );
}

function afterCall(before: Job[], call: CallStep): Job[] {
  let jobs = before;
  const isEarlier = ({ since }: Job): boolean => call.at >= since;
  for (const script of scriptsOf(call, jobs.length > 0)) {
    for (const event of jobEvents(script)) {
      jobs =
        event.kind === "start"
          ? withStarted(jobs, { kind: "job", text: event.command }, script, call)
          : without(jobs, endedBy(event, jobs.filter(isEarlier), call));
    }
  }
  const script = jobs.length > 0 ? shellOf(call)?.script : undefined;
  if (!script) return jobs;
  if (/\b(?:ps|pgrep) /.test(script)) for (const job of jobs) job.clues += processIds(job, call.output);
  return jobs.filter((job) => !isEarlier(job) || !isSeenEnded(job, script, call));
}

/** The same command, or one that writes the same log, takes the place of the earlier one. */
function withStarted(jobs: Job[], work: OpenWork, script: string, call: CallStep): Job[] {
  const log = logOf(work.text);
  const isReplaced = (job: Job): boolean =>
    job.work.text === work.text ||
    (job.call !== call &&
      (programOf(job.work.text) === programOf(work.text) || (log !== undefined && logOf(job.work.text) === log)));
  const clues = `${script}\n${call.output.slice(0, OUTPUT_KEPT)}`;
  return [...jobs.filter((job) => !isReplaced(job)), { work, call, since: call.at, clues }];
}

/** A command without its redirects, wrappers and variables, but for a port. */
function programOf(command: string): string {
  return command
    .replace(/\s+(?:[12&]?>|\|).*|\s*&\s*$/s, "")
    .replace(/(?<=^| )(?:nohup|setsid|exec|env|(?!\w*PORT=)[A-Z_]+=\S*) +/g, "");
}

function logOf(command: string): string | undefined {
  return /(?:> ?|\btee )(?!\/dev\/|&)([^\s;&|]+)/.exec(command)?.[1] ?? /\S+\.log\b/.exec(command)?.[0];
}

/** The ids in the lines of a process listing that show the job's last argument. */
function processIds({ work }: Job, listing: string): string {
  const words = programOf(work.text)
    .split(/[\s"']+/)
    .filter((word) => !/\.log$|^-|^&&$/.test(word) && word);
  const ending = words.slice(-2).join(" ");
  const lines = listing
    .slice(0, 20_000)
    .split("\n")
    .filter((line) => ending && line.includes(ending));
  return lines.map((line) => ` ${/\b\d+\b/.exec(line)?.[0] ?? ""}`).join("");
}

/** Its log ends in a crash, or a search for its process finds nothing. */
function isSeenEnded({ work, call: start, clues }: Job, script: string, call: CallStep): boolean {
  const log = logOf(work.text)?.replace(/^.*\//, "");
  const showsLog = log ? script.split(log).length > (start === call ? 2 : 1) : start === call;
  if (showsLog && HAS_EXITED.test(printable(call.output.slice(-1200)).trimEnd().split("\n").slice(-15).join("\n")))
    return true;
  const missing = /\((\d+)\) - No such process/.exec(call.output)?.[1];
  if (missing) return isNamed(missing, work.text, clues);
  const sought = NO_OUTPUT.test(call.output) ? LOOKS_FOR_PROCESS.exec(script.slice(-500))?.[1] : undefined;
  return sought?.split(/\\?\|/).some((name) => isNamed(name, work.text, clues)) ?? false;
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
