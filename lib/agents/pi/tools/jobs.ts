import { shellOf } from "../../../core/record/calls.ts";
import type { CallStep, Result } from "../../../core/record/record.ts";
import { asFields, asText, type Fields } from "../../../core/text/fields.ts";
import { statedResult } from "./results.ts";
import { firstText, type ToolCall, wordsOf } from "./tool-call.ts";

const ID_KEYS = ["runId", "asyncId", "jobId", "agentId", "processId", "sessionId", "session_id", "id", "asyncDir"];
const IN_BACKGROUND = ["async", "background", "run_in_background"];
const STOPS = / (?:stop|kill|cancel|abort|terminate|interrupt) /;
const MAX_DEPTH = 3;

interface Job {
  call: CallStep;
  ids: string[];
}

/** The commands and sub-agents that outlive their calls. What is reported of one later goes to the call that began it. */
export class Jobs {
  private readonly running = new Set<Job>();

  /** Marks the call as running if its result only says that the work has begun. */
  noteStart(call: CallStep, { args, details }: ToolCall): void {
    const process = asFields(details.process);
    const hasBegun =
      statedResult(process)?.kind === "running" ||
      firstText(details.asyncId) !== undefined ||
      (IN_BACKGROUND.some((key) => args[key] === true) && !statedResult(details)) ||
      // A shell that hands out a session in place of an exit code.
      ("session_id" in details && !statedResult(details));
    if (call.result.kind !== "running" && !(call.result.kind === "ok" && hasBegun)) return;
    const ids = [...idsIn(process), ...idsIn(details)];
    call.result = { kind: "running", jobId: ids[0], endsWithSession: "process" in details || undefined };
    this.running.add({ call, ids: [...ids, ...(firstText(args.name) ? [asText(args.name)] : [])] });
  }

  /** A later tool result or notice. It may speak of several jobs, or of none. */
  noteReport({ name, args, details }: ToolCall, text: string, time: number | undefined): void {
    if (this.running.size === 0) return;
    const reports = objectsIn(details);
    const addressed = this.named(idsIn(args));
    if (addressed && STOPS.test(wordsOf(`${name} ${asText(args.action)}`))) {
      if (!reports.some(({ ok }) => ok === false)) this.end(addressed, { kind: "interrupted" }, time);
      return;
    }
    // What a look at one command returns is that command's output.
    if (addressed && shellOf(addressed.call)) addressed.call.output += `\n${text}`;
    for (const report of reports) {
      const result = statedResult(report);
      if (!result || result.kind === "running") continue;
      const job = (report === details && addressed) || this.jobOf(report, text);
      if (job) this.end(job, result, time);
    }
  }

  private named(ids: string[]): Job | undefined {
    return [...this.running].find((job) => ids.some((id) => job.ids.includes(id)));
  }

  private jobOf(report: Fields, text: string): Job | undefined {
    const ids = idsIn(report);
    if (ids.length > 0 || !firstText(report.agent) || "task" in report) return this.named(ids);
    // A notice may name only the agent.
    const delegated = [...this.running].filter(({ call }) => call.actions[0]?.kind === "delegate");
    return (
      delegated.find((job) => job.ids.some((id) => text.includes(id))) ??
      delegated.find(({ call }) => asFields(call.input).agent === report.agent)
    );
  }

  private end(job: Job, result: Result, time: number | undefined): void {
    Object.assign(job.call, { result, endedAt: time });
    this.running.delete(job);
  }
}

function idsIn(fields: Fields): string[] {
  return ID_KEYS.flatMap((key) =>
    typeof fields[key] === "number" ? String(fields[key]) : (firstText(fields[key]) ?? []),
  );
}

function objectsIn(value: unknown, depth: number = 0): Fields[] {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return [];
  const inner = Object.values(value).flatMap((item) => objectsIn(item, depth + 1));
  return Array.isArray(value) ? inner : [value as Fields, ...inner];
}
