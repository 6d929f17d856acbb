import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result } from "../../core/record/record.ts";
import { asText } from "../../core/text/fields.ts";
import { tagged } from "../steps.ts";
import type { ToolUse } from "./entries.ts";

const STOP_TOOLS = ["TaskStop", "KillShell", "KillBash"];
const POLL_TOOLS = ["TaskOutput", "BashOutput", "AgentOutputTool"];

/** Background commands and sub-agents. Their later results go to the calls that started them. */
export class Jobs {
  private readonly started = new Map<string | undefined, CallStep>();

  takeCall(call: CallStep, { name, input }: ToolUse): void {
    if (call.result.kind === "running") this.started.set(call.result.jobId, call);
    const job = this.started.get(asText(input.task_id ?? input.bash_id ?? input.shell_id ?? input.agentId));
    if (!job || call.result.kind !== "ok") return;
    if (POLL_TOOLS.includes(name)) update(job, call.output, call.endedAt);
    if (STOP_TOOLS.includes(name) && job.result.kind === "running") end(job, { kind: "interrupted" }, call.endedAt);
  }

  takeNotice(text: string, time: number | undefined): void {
    for (const notice of text.split(/(?=^<\w+-notification>)/m)) {
      const job = this.started.get(/<(?:task|shell|agent)-id>([^<]*)/.exec(notice)?.[1]);
      if (job) update(job, notice, time);
    }
  }
}

function update(job: CallStep, report: string, time: number | undefined): void {
  const printed = ["result", "output", "stdout", "stderr"]
    .flatMap((name) => tagged(report, name)?.trim() ?? [])
    .join("\n");
  // `BashOutput` gives only what is new, and the others give everything.
  if (printed) job.output = /<std(?:out|err)>/.test(report) ? `${job.output}\n${printed}`.trim() : printed;
  const head = report.split(/<(?:result|output|stdout|stderr)>/, 1)[0] ?? "";
  const result = resultOf(tagged(head, "status"), head, shellOf(job) !== undefined);
  if (result && job.result.kind === "running") end(job, result, time);
}

function resultOf(status: string | undefined, head: string, isShell: boolean): Result | undefined {
  if (status === "killed" || status === "stopped") return { kind: "interrupted" };
  if (status !== "completed" && status !== "failed") return undefined;
  const code = isShell ? [...head.matchAll(/(?:<exit_code>|exit code )(-?\d+)/g)].at(-1)?.[1] : undefined;
  if (code !== undefined) return code === "0" ? { kind: "ok" } : { kind: "failed", exitCode: Number(code) };
  if (status === "failed") return { kind: "failed", exitCode: isShell ? 1 : undefined };
  return { kind: isShell ? "unknown" : "ok" };
}

function end(job: CallStep, result: Result, time: number | undefined): void {
  job.result = result;
  job.endedAt = time;
}
