import { shellOf } from "../../core/record/calls.ts";
import type { Action, CallStep, Result, Step, StepBase } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText, contentText } from "../../core/text/fields.ts";
import { actionsOf } from "./tools/actions.ts";
import { Jobs } from "./tools/jobs.ts";
import { answersOf } from "./tools/questions.ts";
import { commandOutcome, toolOutcome } from "./tools/results.ts";
import { type Child, childrenOf, movedTo } from "./tools/subagents.ts";
import { firstText, type ToolCall } from "./tools/tool-call.ts";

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
    if (message.details) call.actions = actionsOf(tool);
    finish(call, contentText(message.content), Boolean(message.isError), tool.details, base.time);
    if (!message.isError) this.jobs.noteReport(tool, call.output, base.time);
    if (call.actions.some(({ kind }) => kind === "shell" || kind === "delegate")) this.jobs.noteStart(call, tool);
    else if (call.result.kind === "running") call.result = { kind: "ok" };

    const during = { ...base, time: call.time };
    const answers = call.output && !message.isError ? answersOf(tool, call.output) : [];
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
  const actions = actionsOf({ name: tool, args, details: {} });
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
