import type { Mode, ReplyStep, Step } from "../../core/record/record.ts";
import { asFields, asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { TAKE_OVER } from "../prompts.ts";
import { compaction, injected, interruption, tagged, unplaced, userStep } from "../steps.ts";
import { Calls } from "./calls.ts";
import type { Line } from "./log.ts";
import {
  directoryIn,
  guessedMessage,
  hookHandoffs,
  injectedStep,
  reportedMessage,
  summaryText,
  textsIn,
} from "./words.ts";

/** What Codex's app takes from the end of a reply and does not show: cited memories, and directives for its buttons. */
const FOR_THE_APP = /\n+(?:<oai-mem-citation>[\s\S]*?<\/oai-mem-citation>|::git-[a-z-]+\{.*\}$)/gm;

/** Reads a log's lines one at a time, and keeps only the steps. */
export class Transcript {
  id: string = "";
  directory: string = "";
  title: string = "";
  branch: string = "";
  mode?: Mode;
  /**
   * Which messages are a parent model's prompts, though they are logged as the user's.
   * A thread that a model opened in the app gets only its task that way, and a person can then type in it.
   */
  private fromParent: "none" | "first" | "all" = "none";
  /** The last plan that the model proposed, until the user says something. */
  private proposedPlan?: string;
  /** The model has not replied since a compaction. */
  private isCompacted: boolean = false;
  private readonly steps: Step[] = [];
  readonly calls = new Calls(this.steps);
  /** Messages as the model saw them. They count only in a log that has no event for any. */
  private readonly guessed = new Set<Step>();
  private goal = { objective: "", isModels: false };
  private hasEvents: boolean = false;
  /** Where each of the user's turns starts among the steps. */
  private readonly turns: number[] = [];
  private turn: "none" | "started" | "prompted" = "none";
  /** The latest reply, while nothing has followed it in its turn. */
  private reply?: ReplyStep;

  take(line: Line): void {
    const { type, payload, time } = line;
    this.calls.ids.add(payload.call_id ?? asFields(payload.item).id ?? "");
    const message = reportedMessage(line);
    if (message) this.takeMessage(message);
    else if (type === "session_meta") this.takeHeader(payload);
    else if (type === "turn_context") this.takeSettings(payload);
    else if (type === "response_item") this.takeItem(payload, time);
    else if (type === "event_msg") this.takeEvent(payload, time);
    else if (type === "compacted") this.takeCompaction(summaryText(asText(payload.message)), time);
  }

  finish(): Step[] {
    this.calls.end();
    this.calls.forgetOldCommands(this.turns.at(-1) ?? 0);
    if (this.mode) this.mode.pendingPlan = this.proposedPlan;
    return this.hasEvents ? this.steps.filter((step) => !this.guessed.has(step)) : this.steps;
  }

  private takeHeader(header: Fields): void {
    const { id, cwd, history_mode, source, thread_source, git } = header;
    if (!this.id && thread_source === "subagent") this.fromParent = "first";
    if (!this.id && "subagent" in asFields(source)) this.fromParent = "all";
    this.id ||= asText(id);
    if (id === this.id) this.branch = asText(asFields(git).branch) || this.branch;
    if (!this.directory) this.moveTo(asText(cwd));
    this.calls.codeMode.reportsCommands = history_mode === "paginated";
  }

  private takeSettings({ cwd, collaboration_mode }: Fields): void {
    this.moveTo(asText(cwd));
    this.setMode(asFields(collaboration_mode).mode ?? collaboration_mode);
  }

  private setMode(name: unknown): void {
    if (typeof name === "string") this.mode = name === "plan" ? { name } : undefined;
  }

  private moveTo(cwd: string | undefined): void {
    this.directory ||= cwd ?? "";
    this.calls.place.cwd = cwd || this.calls.place.cwd;
  }

  private takeMessage(message: Step): void {
    const step = this.attributed(this.seededHandoff(message) ?? message);
    // A message sent while the agent works opens no turn.
    if (this.turn !== "prompted") {
      this.turns.push(this.steps.length);
      this.calls.startTurn();
    }
    if (this.turn === "started") this.turn = "prompted";
    this.hasEvents = true;
    this.reply = undefined;
    if (step.kind !== "user" || !this.calls.questions.takeReply(step.words)) this.steps.push(step);
  }

  /** `--to codex` puts the handoff into the history, where it gets no event, and then sends a fixed prompt. */
  private seededHandoff(message: Step): Step | undefined {
    if (message.kind !== "user" || message.words !== TAKE_OVER) return undefined;
    const seeded = [...this.guessed].find((step) => step.kind === "user" && step.handoff);
    return seeded && { ...seeded };
  }

  /** Gives a parent's prompt to the parent, and a bare approval its plan. */
  private attributed(step: Step): Step {
    const { fromParent, proposedPlan: plan } = this;
    this.takeParentsTask();
    if (step.kind !== "user") return step;
    this.proposedPlan = undefined;
    if (fromParent !== "none") return injected(step.time, "parent agent", step.words);
    return plan && !this.mode && /^Implement (?:the|that|this) plan\.?$/i.test(step.words) ? { ...step, plan } : step;
  }

  private takeParentsTask(): void {
    if (this.fromParent === "first") this.fromParent = "none";
  }

  /** `/goal` sets a turn going without a message. The event repeats, and a model can set a goal too. */
  private takeGoal(objective: string, time: number | undefined): void {
    if (objective && objective !== this.goal.objective)
      this.takeMessage(this.goal.isModels ? injected(time, "goal", objective) : userStep(time, objective));
    this.goal = { objective, isModels: this.goal.isModels && objective === this.goal.objective };
  }

  private takeItem(item: Fields, time: number | undefined): void {
    const type = asText(item.type);
    const text = (): string => textsIn(item.content).join("\n");
    if (/^(?:function|custom_tool|local_shell)_call$/.test(type)) {
      if (this.reply) this.reply.end = "tools";
      this.goal.isModels ||= /create_goal/.test(asText(item.name) + asText(item.input));
      this.calls.takeCall(item, time);
    } else if (type.endsWith("_call_output")) this.calls.takeOutput(item, time);
    else if (type === "agent_message") this.takeReport(asText(item.author), text(), time);
    else if (item.role === "user") this.takeUserItem(item, time);
    else if (item.role === "developer")
      this.steps.push(...hookHandoffs(item, this.isCompacted ? "compaction" : "hook", time));
    else if (item.role === "assistant") {
      this.takeParentsTask();
      this.isCompacted = false;
      this.proposedPlan = tagged(text(), "proposed_plan")?.trim() ?? this.proposedPlan;
      this.reply = {
        kind: "reply",
        ...unplaced(time),
        text: text().replace(FOR_THE_APP, ""),
        end: item.phase === "commentary" ? "tools" : "done",
      };
      this.steps.push(this.reply);
    }
  }

  private takeUserItem(item: Fields, time: number | undefined): void {
    for (const text of textsIn(item.content)) this.takeInjected(text, time);
    const message = this.hasEvents ? undefined : guessedMessage(item, time);
    if (!message) return;
    const isParents = message.kind === "user" && this.fromParent !== "none";
    const guess = isParents ? injected(time, "parent agent", message.words) : message;
    this.guessed.add(guess);
    this.reply = undefined;
    this.steps.push(guess);
  }

  private takeInjected(text: string, time: number | undefined): void {
    const step = injectedStep(text, time);
    if (step) this.steps.push(step);
    if (text.startsWith("<user_shell_command>")) this.calls.takeUserCommand(text, time);
    if (text.startsWith("<subagent_notification>")) {
      const { agent_id, agent_path, status } = jsonFields(tagged(text, "subagent_notification") ?? "");
      this.calls.agents.update(agent_id ?? agent_path, status, time);
      this.steps.push(injected(time, "sub-agent", text));
    }
    if (!text.startsWith("<environment_context>")) return;
    if (!this.directory) this.moveTo(directoryIn(text));
    this.calls.place.shell = /<shell>([^<]+)/.exec(text)?.[1] ?? this.calls.place.shell;
  }

  private takeReport(author: string, text: string, time: number | undefined): void {
    this.takeParentsTask();
    const report = text.replace(/^Message Type: [\s\S]*?\nPayload:\n/, "");
    if (text.startsWith("Message Type: FINAL_ANSWER")) this.calls.agents.update(author, { completed: report }, time);
    if (report) this.steps.push(injected(time, `sub-agent ${author}`, report));
  }

  private takeEvent(event: Fields, time: number | undefined): void {
    const item = event.type === "item_completed" ? asFields(event.item) : event;
    const id = item.call_id ?? item.event_id ?? item.id;
    switch (item.type) {
      case "CommandExecution":
      case "exec_command_end":
        this.calls.takeExecution(id, item, time, event.started_at_ms);
        break;
      case "FileChange":
      case "patch_apply_end":
        this.calls.takePatch(id, item, time);
        break;
      case "McpToolCall":
      case "mcp_tool_call_end":
        this.calls.takeMcpCall(id, item, time);
        break;
      case "Plan":
        this.proposedPlan = asText(item.text).trim();
        break;
      case "thread_settings_applied":
        this.takeSettings(asFields(event.thread_settings));
        break;
      case "SubAgentActivity":
      case "sub_agent_activity":
        this.calls.agents.takeActivity(item, this.calls.byId.get(id), time);
        break;
      case "CollabAgentToolCall":
        this.calls.takeAgentCall(id, item, time);
        break;
      case "thread_goal_updated":
        this.takeGoal(asText(asFields(event.goal).objective), time);
        break;
      case "task_started":
        this.turn = "started";
        this.setMode(event.collaboration_mode_kind);
        break;
      case "task_complete":
      case "error":
        this.endTurn(asText(asFields(event.error).message ?? event.message), time);
        break;
      case "turn_aborted":
        this.calls.end({ kind: "interrupted" });
        this.endTurn(event.reason === "interrupted" ? "stopped by the user" : asText(event.reason) || "aborted", time);
        break;
      case "thread_rolled_back":
        this.rollBack(asNumber(event.num_turns) ?? 0);
        break;
      case "thread_name_updated":
        this.title = asText(event.thread_name);
    }
  }

  private endTurn(error: string, time: number | undefined): void {
    this.calls.end();
    const last = this.steps.at(-1);
    // An error can be logged both as an event and with the turn's end.
    if (error && !(last?.kind === "reply" && last.error === error)) this.steps.push(interruption(time, error));
    this.reply = undefined;
    this.turn = "none";
  }

  private rollBack(count: number): void {
    const [first] = count > 0 ? this.turns.splice(-count) : [];
    this.proposedPlan = undefined;
    this.steps.length = Math.min(this.steps.length, first ?? Infinity);
  }

  /** With OpenAI the summary is encrypted, and there is no text. */
  private takeCompaction(text: string, time: number | undefined): void {
    this.isCompacted = true;
    // The model's answer to the request for a summary is logged as a reply too.
    const last = this.steps.at(-1);
    if (text && last?.kind === "reply" && last.text.trim() === text) this.steps.pop();
    this.steps.push(compaction(time, text));
  }
}
