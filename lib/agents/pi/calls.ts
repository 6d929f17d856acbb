import { shellOf } from "../../core/record/calls.ts";
import type { Action, CallStep, Result, Step, StepBase } from "../../core/record/record.ts";
import { asFields, asList, asText, contentText, type Fields } from "../../core/text/fields.ts";
import { toolAnswers } from "../questions.ts";
import { firstText, nameWords, type ToolCall } from "../steps.ts";
import { commandOutcome, statedResult, toolOutcome } from "./results.ts";
import { type Child, childrenOf, movedTo } from "./subagents.ts";
import { actionsOf, withOldPiPaths } from "./tools.ts";

const PI_SHELLS = ["bash", "powershell"];
const MAX_GENERATIONS = 8;

/** Pairs the calls of one conversation with their results. */
export class Calls {
  private readonly waiting = new Map<unknown, CallStep>();
  private readonly jobs = new Jobs();
  /** 0 for the session's own agent, 1 for its sub-agents, and so on. */
  private readonly generation: number;

  constructor(generation: number = 0) {
    this.generation = generation;
  }

  /** The calls in an assistant's message, as yet without results. */
  begin(message: Fields, base: StepBase): CallStep[] {
    const blocks = asList(message.content).filter((block) => block.type === "toolCall");
    return blocks.map((block) => {
      const by = this.generation === 0 ? "agent" : "subagent";
      const call = callStep(base, by, asText(block.name), asFields(block.arguments));
      this.waiting.set(asText(block.id), call);
      return call;
    });
  }

  /** Completes a call, and gives the steps that came of it: the user's answers, and the calls that it made in turn. */
  complete(message: Fields, base: StepBase): Step[] {
    const call = this.waiting.get(message.toolCallId);
    if (!call) return [];
    const tool = { name: call.tool, args: asFields(call.input), details: asFields(message.details) };
    if (message.details) call.actions = withOldPiPaths(actionsOf(tool), call.time);
    finish(call, contentText(message.content), Boolean(message.isError), tool.details, base.time);
    if (!message.isError) this.jobs.noteReport(tool, call.output, base.time);
    if (call.actions.some(({ kind }) => kind === "shell" || kind === "delegate")) this.jobs.noteStart(call, tool);
    else if (call.result.kind === "running") call.result = { kind: "ok" };

    const during = { ...base, time: call.time };
    const answers = call.output && !message.isError ? toolAnswers(tool, call.output) : [];
    return [
      ...answers.map((answer): Step => ({ kind: "answer", ...base, ...answer })),
      ...asList(asFields(message.nestedCalls).calls).map((nested) => nestedCall(nested, during, base.time)),
      ...childrenOf(tool).flatMap((child) => this.callsOfChild(child, during, base.time)),
    ];
  }

  /** An extension's message, which may tell how a job ended. */
  notice(message: Fields, time: number | undefined): void {
    const notice: ToolCall = { name: "", args: {}, details: asFields(message.details) };
    this.jobs.noteReport(notice, contentText(message.content), time);
    this.jobs.noteEnding(contentText(message.content), time);
  }

  private callsOfChild({ messages, cwd }: Child, during: StepBase, endedAt: number | undefined): CallStep[] {
    if (this.generation >= MAX_GENERATIONS) return [];
    const calls = new Calls(this.generation + 1);
    const steps = messages.flatMap((message) => {
      const own = typeof message.timestamp === "number" ? message.timestamp : undefined;
      return message.role === "toolResult"
        ? calls.complete(message, { ...during, time: own ?? endedAt })
        : calls.begin(message, { ...during, time: own ?? during.time });
    });
    return steps
      .filter((step) => step.kind === "call")
      .map((call) => (cwd ? { ...call, actions: call.actions.map((action) => movedTo(cwd, action)) } : call));
  }
}

function callStep(base: StepBase, by: CallStep["by"], tool: string, args: Fields): CallStep {
  const actions = withOldPiPaths(actionsOf({ name: tool, args, details: {} }), base.time);
  const subject = subjectOf(args, actions[0]);
  return { kind: "call", ...base, by, tool, subject, input: args, output: "", actions, result: { kind: "unanswered" } };
}

function subjectOf(args: Fields, action: Action | undefined): string {
  if (action?.kind === "shell") return action.script;
  if (action?.kind === "delegate") return action.task;
  const path = action && "path" in action ? action.path : undefined;
  return firstText(args.path, args.file_path, path, args.command) ?? JSON.stringify(args);
}

function finish(call: CallStep, text: string, isError: boolean, details: Fields, endedAt: number | undefined): void {
  const outcome = shellOf(call)
    ? commandOutcome(text, isError, details, PI_SHELLS.includes(call.tool))
    : toolOutcome(text, isError, details, call.actions.length > 0);
  Object.assign(call, outcome, { endedAt });
}

function nestedCall({ name, arguments: args, status, error }: Fields, base: StepBase, endedAt?: number): CallStep {
  const call = { ...callStep(base, "tool", asText(name), asFields(args)), endedAt };
  if (status === "ok" || status === "error") finish(call, asText(error), status === "error", {}, endedAt);
  return call;
}

/** The user's own `!` command. Pi records only when it ended. */
export function userCommand({ command, output, exitCode, cancelled }: Fields, base: StepBase): CallStep {
  const ended: Result = exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode: Number(exitCode) };
  const result: Result = cancelled || typeof exitCode !== "number" ? { kind: "interrupted" } : ended;
  return { ...callStep(base, "user", "bash", { command }), output: asText(output), result, endedAt: base.time };
}

const ID_KEYS = ["runId", "asyncId", "jobId", "agentId", "processId", "sessionId", "session_id", "id", "asyncDir"];
const IN_BACKGROUND = ["async", "background", "run_in_background"];
const STOPS = / (?:stop|kill|cancel|abort|terminate|interrupt) /;
const ENDING = /\b(crashed|failed|exited|killed|completed)(?: with| \(|\.?$)/i;
const MAX_DEPTH = 3;

interface Job {
  call: CallStep;
  ids: string[];
}

/** The commands and sub-agents that outlive their calls. What is reported of one later goes to the call that began it. */
class Jobs {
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
    if (addressed && STOPS.test(nameWords(`${name} ${asText(args.action)}`))) {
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

  /** A notice whose details do not say it may still name a command and its end in its first line. */
  noteEnding(text: string, time: number | undefined): void {
    const [line = ""] = text.trim().split("\n", 1);
    const ending = this.running.size > 0 ? ENDING.exec(line) : null;
    const job = ending && this.named(line.slice(0, ending.index).split(/[^\w-]+/));
    if (!job || !shellOf(job.call)) return;
    const code = /\b(?:code|status):? (\d+)/.exec(line)?.[1];
    const result = statedResult({ status: ending[1], exitCode: code && Number(code) });
    this.end(job, result ?? { kind: "unknown" }, time);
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
