import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result, ShellAction, Step } from "../../core/record/record.ts";
import { asText } from "../../core/text/fields.ts";
import { newCall, tagged } from "../steps.ts";
import type { Entry, ToolResult, ToolUse } from "./entries.ts";
import { agentIdOf, outcomeOf, type SavedOutput, saidThrough, wasShellReset, withSavedEnd } from "./results.ts";
import { actionsOf, TaskList } from "./tools.ts";

/** A call that started sub-agents, and what their logs can be found by. */
export interface Delegation {
  call: CallStep;
  callId: string;
  agentId?: string;
  /** A workflow's run, which names the folder of its agents' logs. */
  runId: string;
}

/** Turns tool calls into steps, each with its result. */
export class Calls {
  readonly jobs = new Jobs();
  readonly shell = new Shell();
  readonly delegations: Delegation[] = [];
  readonly byId = new Map<string | undefined, CallStep>();
  private readonly tasks = new TaskList();
  private readonly results = new Map<string, { found: ToolResult; time?: number }>();
  private readonly isSubagent: boolean;
  private readonly savedOutput?: SavedOutput;

  constructor(entries: Entry[], isSubagent: boolean, savedOutput?: SavedOutput) {
    this.savedOutput = savedOutput;
    this.isSubagent = isSubagent;
    for (const { body, time } of entries)
      if (body.kind === "user") for (const found of body.results) this.results.set(found.callId, { found, time });
  }

  /** The call, and then whatever the user said through it. */
  stepsOf(use: ToolUse, entry: Entry, messageId: string): Step[] {
    const { found, time: endedAt } = this.results.get(use.id) ?? {};
    const actions = [...actionsOf(use, found), ...this.tasks.actionsOf(use, found)];
    // A sub-agent's todos are its own.
    const kept = this.isSubagent ? actions.filter((action) => action.kind !== "todos") : actions;
    const call = newCall(entry.time, use.name, use.input, kept);
    if (found) Object.assign(call, outcomeOf(call, found), { endedAt });
    if (shellOf(call)) call.output = this.wholeOutput(call.output, asText(found?.details.persistedOutputPath));
    this.byId.set(use.id, call);
    this.jobs.takeCall(call, use);
    this.placeShell(call, entry, messageId, found);
    this.noteDelegation(call, use.id, found);
    const said = saidThrough(use, found, endedAt ?? entry.time);
    // The answers replace a question's call.
    return said[0]?.kind === "answer" ? said : [call, ...said];
  }

  wholeOutput(output: string, savedAt?: string): string {
    return withSavedEnd(output, savedAt, this.savedOutput);
  }

  private placeShell(call: CallStep, { cwd }: Entry, messageId: string, found: ToolResult | undefined): void {
    const action = shellOf(call);
    if (!action) return;
    // A sub-agent's shell starts afresh for every call.
    if (this.isSubagent) action.cwd = cwd || undefined;
    else this.shell.place(action, cwd, messageId);
    this.shell.after(call, found !== undefined && wasShellReset(found));
  }

  private noteDelegation(call: CallStep, callId: string, found: ToolResult | undefined): void {
    // A skill can run in a sub-agent too.
    if (call.actions[0]?.kind !== "delegate" && !found?.details.agentId) return;
    this.delegations.push({ call, callId, agentId: found && agentIdOf(found), runId: asText(found?.details.runId) });
  }
}

const RELATIVE_CD = /(?:^|[\n;&(]\s*)cd +["']?(?![a-z]:)[\w.]/i;

/**
 * Says where a command of the main agent starts. A line's `cwd` can lag behind a `cd`, so while it stands still,
 * the scripts themselves are followed. Whenever the shell may have been put back, the line is believed.
 */
class Shell {
  private last?: { cwd: string; messageId: string };

  place(action: ShellAction, cwd: string, messageId: string): void {
    const isSameReply = this.last?.messageId === messageId;
    // Some setups return to the project after every call, and then each script has its own `cd`.
    const isFollowed = this.last?.cwd === cwd && (isSameReply || !RELATIVE_CD.test(action.script));
    action.persistentShell = "main";
    if (!isFollowed) action.cwd = cwd || undefined;
    this.last = { cwd, messageId };
  }

  /** A `cd` lasts only if its whole command succeeds in the foreground. */
  after({ result }: CallStep, wasReset: boolean): void {
    if (wasReset || result.kind !== "ok") this.forget();
  }

  forget(): void {
    this.last = undefined;
  }
}

const STOP_TOOLS = ["TaskStop", "KillShell", "KillBash"];
const IS_GONE = /is not running|No (?:task|shell) found/i;
const POLL_TOOLS = ["TaskOutput", "BashOutput", "AgentOutputTool"];

/** Background commands and sub-agents. Their later results go to the calls that started them. */
class Jobs {
  private readonly started = new Map<string | undefined, CallStep>();

  takeCall(call: CallStep, { name, input }: ToolUse): void {
    if (call.result.kind === "running") this.started.set(call.result.jobId, call);
    const readId = name === "Read" ? /([\w-]+)\.output$/.exec(asText(input.file_path))?.[1] : undefined;
    const job = this.started.get(readId ?? asText(input.task_id ?? input.bash_id ?? input.shell_id ?? input.agentId));
    if (!job) return;
    // Claude Code refuses to stop or poll a job that has ended.
    if (call.result.kind === "failed" && job.result.kind === "running" && IS_GONE.test(call.output))
      end(job, resultOf(/status: (\w+)/.exec(call.output)?.[1], "", true) ?? { kind: "unknown" }, call.endedAt);
    if (call.result.kind !== "ok") return;
    if (readId && shellOf(job)) job.output = call.output.replace(/^ *\d+[→\t]/gm, "");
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
