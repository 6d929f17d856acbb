import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result, Step } from "../../core/record/record.ts";
import { asFields, asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { tagged } from "../steps.ts";
import { CodeMode, Script } from "./code-mode.ts";
import { executionOutcome, outcomeOf, Processes, Questions, wasAborted } from "./results.ts";
import { Agents } from "./subagents.ts";
import { changeActions, isPatch, type Place, pathsOf, toolCall } from "./tools.ts";
import { textsIn } from "./words.ts";

/** What these return goes to the call that they wait for, or into answers. */
const NO_STEPS = ["write_stdin", "wait_agent", "list_agents", "request_user_input", "request_user_input_async"];

const KEEPS_RUNNING = /(?:^|[\s:])(?:dev|serve|runserver|http\.server|start|(?:--)?watch|port-forward)(?:[\s:]|$)/;

/** Pairs calls with their outputs and with the events that report on them, and adds them to `steps`. */
export class Calls {
  readonly place: Place = { cwd: "", shell: "" };
  readonly agents = new Agents();
  readonly questions = new Questions();
  readonly codeMode: CodeMode;
  readonly byId = new Map<unknown, CallStep>();
  /** Every id that a line has named, those of scripts included. */
  readonly ids = new Set<unknown>();
  private readonly processes = new Processes();
  private readonly waiting = new Set<CallStep>();
  private readonly steps: Step[];

  constructor(steps: Step[]) {
    this.steps = steps;
    this.codeMode = new CodeMode(steps, this.processes);
  }

  takeCall(item: Fields, time: number | undefined): void {
    const [id, name] = [asText(item.call_id ?? item.id), fullName(item)];
    if (name === "exec" && typeof item.input === "string") {
      this.codeMode.start(id, new Script(item.input, this.place, time));
      return;
    }
    const input: Fields = item.input
      ? { input: item.input }
      : { ...asFields(item.action), ...jsonFields(asText(item.arguments)) };
    if (name === "wait" && this.codeMode.wait(id, input.cell_id)) return;
    const call = toolCall(name, input, this.place, time);
    this.byId.set(id, call);
    this.waiting.add(call);
    if (!NO_STEPS.includes(name)) this.steps.push(call);
  }

  takeOutput({ call_id, output }: Fields, time: number | undefined): void {
    const texts = textsIn(asFields(output).content ?? output);
    const call = this.byId.get(call_id);
    if (this.codeMode.takeOutput(asText(call_id), texts, time) || !call) return;
    const text = texts.join("\n");
    this.waiting.delete(call);
    if (call.tool === "write_stdin") this.processes.poll(call, outcomeOf(text), time);
    else if (shellOf(call) || isPatch(call)) this.processes.settle(call, outcomeOf(text), time);
    else this.processes.settle(call, { output: text, result: plainResult(text) }, time);
    this.agents.takeCall(call);
    this.steps.push(...this.questions.stepsOf(call));
  }

  /** A `CommandExecution` item or an `exec_command_end` event. */
  takeExecution(id: unknown, item: Fields, time: number | undefined, startedAt: unknown): void {
    if (item.source === "unified_exec_interaction") return;
    const input = { command: item.command, workdir: item.cwd };
    const reported = toolCall("exec_command", input, this.place, asNumber(startedAt) ?? time);
    if (item.source === "user_shell") reported.by = "user";
    const call = this.byId.get(id) ?? this.processes.withId(item.process_id) ?? this.codeMode.claim(reported);
    if (call.tool !== "write_stdin") this.processes.report(call, executionOutcome(item), time);
    this.byId.set(id, call);
  }

  /** A `FileChange` item or a `patch_apply_end` event. */
  takePatch(id: unknown, { changes, status, success, stderr }: Fields, time: number | undefined): void {
    const call = this.byId.get(id) ?? this.codeMode.claim(toolCall("apply_patch", {}, this.place, time));
    const actions = changeActions(changes, this.place);
    if (actions.length > 0)
      Object.assign(call, { tool: "apply_patch", actions, subject: pathsOf(actions, this.place) });
    // What it wrote may hold a secret, and redaction looks in a call's input.
    if (!this.byId.has(id)) call.input = actions;
    const kind = status === "declined" ? "blocked" : (success ?? status === "completed") ? "ok" : "failed";
    this.processes.report(call, { output: asText(stderr), result: { kind } }, time);
    this.byId.set(id, call);
  }

  /** An `McpToolCall` item or an `mcp_tool_call_end` event. Only these tell of an MCP call's failure, or of one in a script. */
  takeMcpCall(id: unknown, item: Fields, time: number | undefined): void {
    const { server, tool, arguments: input } = asFields(item.invocation ?? item);
    const { Ok = item.result, Err = asFields(item.error).message } = asFields(item.result);
    const { content, structuredContent, isError } = asFields(Ok);
    const call =
      this.byId.get(id) ?? this.codeMode.claim(toolCall(`mcp__${server}__${tool}`, asFields(input), this.place, time));
    const texts = [asText(Err), ...textsIn(content), structuredContent ? JSON.stringify(structuredContent) : ""];
    const kind = Err || isError || item.status === "failed" ? "failed" : "ok";
    this.processes.report(call, { output: texts.filter(Boolean).join("\n"), result: { kind } }, time);
    this.byId.set(id, call);
  }

  /** A `CollabAgentToolCall` item, which is all that tells of a sub-agent that a script started. */
  takeAgentCall(id: unknown, { tool, prompt, agents_states }: Fields, time: number | undefined): void {
    const states = Object.entries(asFields(agents_states));
    const [thread] = states[0] ?? [];
    if (tool === "spawn_agent" && thread && !this.byId.has(id)) {
      const call = toolCall(tool, { message: prompt }, this.place, time);
      this.steps.push(call);
      this.agents.register(call, thread, "");
    }
    for (const [name, status] of states) this.agents.update(name, status, time);
  }

  /** The user's `!` command as the model saw it. An event may have reported it already. */
  takeUserCommand(text: string, time: number | undefined): void {
    const last = this.steps.at(-1);
    const command = /<command>\n([\s\S]*?)\n<\/command>/.exec(text)?.[1];
    if (!command || (last?.kind === "call" && last.by === "user" && last.subject === command)) return;
    const call = toolCall("exec_command", { command }, this.place, time);
    this.steps.push({ ...call, by: "user", ...outcomeOf(tagged(text, "result")?.trimStart() ?? "") });
  }

  startTurn(): void {
    this.processes.polled.clear();
  }

  /**
   * A command that outlives its yield counts as running until it is polled. Most end unseen soon after, so one from
   * before the last turn is no job, unless it looks like a server or that turn polled it.
   */
  forgetOldCommands(lastTurnStart: number): void {
    for (const step of this.steps.slice(0, lastTurnStart)) {
      if (step.kind !== "call" || step.result.kind !== "running" || this.processes.polled.has(step)) continue;
      if (step.actions[0]?.kind !== "delegate" && !KEEPS_RUNNING.test(shellOf(step)?.script ?? ""))
        step.result = { kind: "unknown" };
    }
  }

  /** The turn or the log is over. `result` is for the calls that got no answer. */
  end(result?: Result): void {
    this.codeMode.endAll(result);
    for (const call of this.waiting) {
      if (result && call.result.kind === "unanswered") call.result = result;
      this.steps.push(...this.questions.stepsOf(call));
    }
    this.waiting.clear();
  }
}

/** An MCP server's name is logged apart from its tool's. Codex's own namespaces are left out. */
function fullName({ name, namespace }: Fields): string {
  const [server, tool] = [asText(namespace), asText(name) || "local_shell"];
  return server.startsWith("mcp__") ? `${server.replace(/_+$/, "")}__${tool.replace(/^_+/, "")}` : tool;
}

/** Outputs carry no error flag. */
function plainResult(text: string): Result {
  if (wasAborted(text)) return { kind: "interrupted" };
  return {
    kind: /^(?:failed to parse function arguments|unsupported (?:custom tool )?call|unable to )/.test(text)
      ? "failed"
      : "ok",
  };
}
