// Pairs Copilot CLI's tool calls with their results, and follows its background commands and sub-agents.
import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result, Step } from "../../core/record/record.ts";
import { asFields, asList, asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import type { Related } from "../reader.ts";
import { newCall, unplaced, withoutBrokenEnd } from "../steps.ts";
import type { Event, Place } from "./events.ts";
import { TodoTable } from "./todos.ts";
import { actionsOf, saidThrough, withReportedEdits } from "./tools.ts";

/** The last line of a command's result, as each version words it. */
const STATUS_LINE = /(?:^|\n)<((?:exited|shellId:|command|detached command|process) [^\n]*)>\s*$/;
const REFUSAL = /^(?:The user rejected|Permission (?:denied (?:and|because)|to run)|Denied by)/;
const SAVED = /^Output too large to read at once .*?Saved to: (.+)\n[\s\S]*?^Preview \(.*\n([\s\S]*)/m;

export class Calls {
  readonly jobs = new Jobs();
  /** The calls for which another step stands: an answer, or the last reply. */
  readonly replaced = new Set<CallStep>();
  private readonly open = new Map<unknown, CallStep>();
  private readonly responses = new Map<unknown, Fields>();
  private readonly todos = new TodoTable();
  private readonly place: Place;
  private readonly related: Related;

  constructor(place: Place, related: Related) {
    this.place = place;
    this.related = related;
  }

  /** A call is logged when the model asks for it, and again when it starts. Only the first gives a step. */
  start({ type, time, isSubagent }: Event, name: string, { toolCallId, arguments: given }: Fields): CallStep[] {
    // It only sets the status line.
    if (name === "report_intent" || (type !== "assistant.message" && this.open.has(toolCallId))) return [];
    const input = typeof given === "string" ? inputFrom(given) : asFields(given);
    const call = newCall(time, name, input, actionsOf(name, input));
    const shell = shellOf(call);
    if (shell && this.place.current !== this.place.directory) shell.cwd = this.place.current;
    if (type === "tool.user_requested") call.by = "user";
    else if (isSubagent) call.by = "subagent";
    this.open.set(toolCallId, call);
    if (call.actions[0]?.kind === "delegate") this.jobs.tasks.set(toolCallId, call);
    return [call];
  }

  /** What the user answered to a question or a plan. Older versions have only the result's text. */
  takeResponse({ toolCallId, response }: Fields): void {
    this.responses.set(toolCallId, asFields(response));
  }

  /** Gives the call its result, and gives whatever was said through it. */
  complete({ data, time, isSubagent }: Event): Step[] {
    const call = this.open.get(data.toolCallId);
    if (!call) return [];
    this.open.delete(data.toolCallId);
    const text = asText(asFields(data.result).content) || asText(asFields(data.error).message);
    const status = shellOf(call) || /^read_(?:bash|powershell)$/.test(call.tool) ? STATUS_LINE.exec(text) : null;
    const exit = exitOf(data, status?.[1]);
    call.output = status ? this.wholeOutput(text.slice(0, status.index)) : text;
    call.result = resultOf(call, data, exit, status?.[1]);
    call.endedAt = time;
    if (call.result.kind === "ok" && !shellOf(call)) call.actions = withReportedEdits(call.actions, data);
    if (call.result.kind === "ok") this.takeTodos(call);
    this.jobs.takeCall(call, exit);
    if (call.tool === "task_complete" && call.result.kind === "ok" && !isSubagent) {
      this.replaced.add(call);
      return [{ kind: "reply", ...unplaced(time), text: asText(asFields(call.input).summary), end: "done" }];
    }
    const said = saidThrough(call, this.responses.get(data.toolCallId) ?? {});
    if (said[0]?.kind === "answer") this.replaced.add(call);
    return said;
  }

  /** The user stopped the turn, and with it the calls that were under way. */
  interrupt(time: number | undefined): void {
    for (const call of this.open.values())
      if (call.result.kind === "unanswered" && call.by !== "subagent")
        Object.assign(call, { result: { kind: "interrupted" }, endedAt: time });
  }

  /** Sub-agents share the session's table. */
  private takeTodos(call: CallStep): void {
    const { query, database = "session" } = asFields(call.input);
    if (call.tool === "sql" && database === "session" && this.todos.run(asText(query), call.output))
      call.actions = [{ kind: "todos", list: "todo", items: this.todos.items() }];
  }

  /** Of a long output the log holds the start. The end is in a temporary file, while that lasts. */
  private wholeOutput(output: string): string {
    const [, path, preview = ""] = (output.startsWith("Output too large") && SAVED.exec(output)) || [];
    if (!path) return output;
    const end = /copilot-tool-output-[\w-]+\.txt$/.test(path) ? this.related.savedOutput?.(path) : undefined;
    const start = withoutBrokenEnd(preview.trimEnd());
    if (end === undefined) return `${start}\n[The rest of the output was truncated]`;
    return end.startsWith(start) ? end : `${start}\n[The middle of the output was truncated]\n${end}`;
  }
}

/** A patch is a bare string. */
function inputFrom(text: string): Fields {
  const fields = jsonFields(text);
  return Object.keys(fields).length > 0 ? fields : { input: text };
}

/** `success` only says that the tool ran. */
function exitOf({ shellExecution, result }: Fields, status: string = ""): Result | undefined {
  const reported = [asFields(shellExecution), ...asList(asFields(result).contents)].map((part) => part.exitCode);
  const stated = /exit code:? (-?\d+)$/.exec(status)?.[1];
  const exitCode = asNumber(reported.find((code) => typeof code === "number")) ?? (stated ? Number(stated) : undefined);
  if (exitCode === undefined) return undefined;
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

function resultOf(call: CallStep, data: Fields, exit: Result | undefined, status: string = ""): Result {
  const isShell = shellOf(call) !== undefined;
  if (isShell && exit) return exit;
  if (data.success === false) {
    const { code } = asFields(data.error);
    if (code === "denied" || code === "rejected" || REFUSAL.test(call.output)) return { kind: "blocked" };
    return { kind: /^(?:The )?\w+ (?:was )?(?:aborted|cancell?ed)\b/i.test(call.output) ? "interrupted" : "failed" };
  }
  const agentId = /^Agent started in background with agent_id: ([\w-]+)/.exec(call.output)?.[1];
  if (agentId) return { kind: "running", jobId: agentId, endsWithSession: true };
  if (!isShell) return { kind: "ok" };
  if (!/background|still running/.test(status)) return { kind: "unknown" };
  const { shellId, sessionId } = asFields(call.input);
  const jobId = /\b(?:shellId|sessionId|id): ([^\s>]+?)\.?(?:\s|$)/.exec(status)?.[1] ?? asText(shellId ?? sessionId);
  return { kind: "running", jobId, ...(!status.includes("detached") && { endsWithSession: true }) };
}

/** Background commands and sub-agents. Their later results go to the calls that started them. */
class Jobs {
  /** The calls that started sub-agents, by the call's id. */
  readonly tasks = new Map<unknown, CallStep>();
  private readonly started = new Map<unknown, CallStep>();

  takeCall(call: CallStep, exit: Result | undefined): void {
    if (call.result.kind === "running") this.started.set(call.result.jobId, call);
    if (call.result.kind !== "ok") return;
    const { shellId, sessionId, agent_id } = asFields(call.input);
    const job = this.started.get(shellId ?? sessionId ?? agent_id);
    if (!job) return;
    if (call.tool.startsWith("stop_")) end(job, { kind: "interrupted" }, call.endedAt);
    if (!call.tool.startsWith("read_")) return;
    job.output = call.output || job.output;
    if (exit) end(job, exit, call.endedAt);
    else if (/^Agent (?:completed|is idle)/.test(call.output)) end(job, { kind: "ok" }, call.endedAt);
  }

  takeNotice({ type, shellId, agentId, exitCode, status }: Fields, time: number | undefined): void {
    const job = this.started.get(shellId ?? agentId);
    if (!job || !/_(?:completed|idle)$/.test(asText(type))) return;
    if (agentId) end(job, { kind: status === "failed" ? "failed" : "ok" }, time);
    else end(job, exitOf({ shellExecution: { exitCode } }) ?? { kind: "unknown" }, time);
  }

  /** A background sub-agent's last message is its report. */
  takeReport(callId: unknown, text: string): void {
    const task = this.tasks.get(callId);
    if (text && task?.result.kind === "running") task.output = text;
  }

  takeSubagent({ type, data, time }: Event): void {
    const task = this.tasks.get(data.toolCallId);
    if (task && type === "subagent.failed") end(task, { kind: "failed" }, time);
    if (task && type === "subagent.completed") end(task, { kind: data.cancelled ? "interrupted" : "ok" }, time);
  }
}

/** A notice may say that a job ended, and only a later poll how. */
function end(job: CallStep, result: Result, endedAt: number | undefined): void {
  if (job.result.kind === "running" || job.result.kind === "unknown") Object.assign(job, { result, endedAt });
}
