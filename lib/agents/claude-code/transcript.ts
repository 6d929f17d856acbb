import { win32 } from "node:path";
import type { CallStep, Mode, ReplyStep, Step, UserStep } from "../../core/record/record.ts";
import { asFields, asText } from "../../core/text/fields.ts";
import {
  compaction,
  deliveredHandoff,
  injected,
  interruption,
  isOwnCommand,
  newCall,
  planApproval,
  unplaced,
  userStep,
} from "../steps.ts";
import type { Delegation } from "./calls.ts";
import { Calls } from "./calls.ts";
import { type Body, type Entry, OUR_PLUGIN, type Said, type ToolUse } from "./entries.ts";
import type { SavedOutput } from "./results.ts";
import type { Part } from "./words.ts";
import { noticeText, partsOf, remindersIn, SETTING_COMMAND, summaryText } from "./words.ts";

const SKILL_FOLDER = /^Base directory for this skill: (.+)/;

const EARLY_STOPS = new Map([
  ["max_tokens", "the reply reached its length limit"],
  ["model_context_window_exceeded", "the context window was full"],
  ["refusal", "the model refused"],
]);

export function readTranscript(
  entries: Entry[],
  isSubagent: boolean,
  savedOutput?: SavedOutput,
): { steps: Step[]; delegations: Delegation[]; mode?: Mode } {
  const transcript = new Transcript(new Calls(entries, isSubagent, savedOutput));
  for (const entry of entries) transcript.take(entry);
  const steps = transcript.steps
    .filter((step) => step.kind !== "reply" || step.text || step.end !== "done")
    .filter(saysSomething);
  const mode: Mode | undefined = transcript.isPlanning ? { name: "plan", pendingPlan: pendingPlan(steps) } : undefined;
  return { steps, delegations: transcript.calls.delegations, mode };
}

/** The plan of an `ExitPlanMode` call that the user has not answered. Some versions leave it in the plan's file. */
function pendingPlan(steps: Step[]): string | undefined {
  const turn = steps.slice(
    steps.findLastIndex((step) => step.kind === "user" && !step.isAside && !step.undelivered) + 1,
  );
  const call = turn.filter((step) => step.kind === "call").findLast((step) => step.tool === "ExitPlanMode");
  if (call?.result.kind !== "unanswered" && call?.result.kind !== "interrupted") return undefined;
  const written = steps
    .flatMap((step) => (step.kind === "call" ? step.actions : []))
    .filter((action) => action.kind === "write")
    .findLast(({ path }) => /[\\/]plans[\\/][^\\/]+\.md$/.test(path));
  return asText(asFields(call.input).plan) || written?.content || (written && `The plan is in ${written.path}.`);
}

/** Not a bare built-in command, such as `/exit`. */
function saysSomething(step: Step): boolean {
  return step.kind !== "user" || Boolean(step.words || step.skill || step.handoff || step.images || step.plan);
}

class Transcript {
  readonly steps: Step[] = [];
  readonly calls: Calls;
  isPlanning: boolean = false;
  /** A compaction has begun, and its summary has not come yet. */
  private awaitsSummary: boolean = false;
  private readonly replies = new Map<string, ReplyStep>();
  /** A slash command that nothing has answered yet. */
  private command?: { name: string; step: UserStep };
  private userShell?: CallStep;

  constructor(calls: Calls) {
    this.calls = calls;
  }

  take(entry: Entry): void {
    const { body, time } = entry;
    const isFirstAfterBoundary = this.awaitsSummary;
    this.isPlanning = entry.isPlanning ?? this.isPlanning;
    if (["boundary", "assistant", "summary", "user"].includes(body.kind)) this.awaitsSummary = body.kind === "boundary";
    if (body.kind === "user" && body.from === "hook") this.takeHookRow(body, isFirstAfterBoundary, time);
    else if (body.kind === "hook")
      this.steps.push(...deliveredHandoff(time, this.followsSummary() ? "compaction" : body.from, body.text));
    else if (body.kind === "job") this.calls.jobs.takeNotice(body.text, time);
    else if (body.kind === "assistant") this.takeReply(body, entry);
    else if (body.kind === "user") this.takeSaid(body, entry);
    else if (body.kind === "summary") this.steps.push(compaction(time, summaryText(body.text)));
    else if (body.kind === "instructions")
      this.steps.push(...body.files.map(({ path, text }) => injected(time, win32.basename(path), text)));
    else if (body.kind === "file") this.attach(body.path, body.text);
  }

  /** A hook's first row after a compaction replaces the summary. The log does not say whose hook it was. */
  private takeHookRow({ texts }: Said, isSummary: boolean, time: number | undefined): void {
    const text = texts.join("\n");
    const handoffs = isSummary || this.followsSummary() ? deliveredHandoff(time, "compaction", text) : [];
    if (isSummary) this.steps.push(compaction(time, handoffs.length > 0 ? "" : summaryText(text)));
    else if (handoffs.length === 0) this.steps.push(injected(time, "hook", text));
    this.steps.push(...handoffs);
  }

  private followsSummary(): boolean {
    return this.steps.findLast((step) => step.kind !== "injected")?.kind === "summary";
  }

  /** A reply comes as one line for each of its blocks. */
  private takeReply({ messageId, text, uses, isError, stopReason }: Body & { kind: "assistant" }, entry: Entry): void {
    if (this.command) this.takeCommandAsRequest(this.command.step);
    if (isError) {
      this.steps.push(interruption(entry.time, text));
      return;
    }
    const reply = this.replies.get(messageId) ?? { kind: "reply", ...unplaced(entry.time), text: "", end: "done" };
    if (!this.replies.has(messageId)) this.steps.push(reply);
    this.replies.set(messageId, reply);
    reply.text = `${reply.text}\n${text}`.trim();
    if (stopReason === "tool_use" || uses.length > 0) reply.end = "tools";
    else if (EARLY_STOPS.has(stopReason))
      Object.assign(reply, { end: "interrupted", error: EARLY_STOPS.get(stopReason) });
    for (const use of uses) if (!this.calls.byId.has(use.id)) this.takeCall(use, entry, messageId);
  }

  private takeCall(use: ToolUse, entry: Entry, messageId: string): void {
    this.steps.push(...this.calls.stepsOf(use, entry, messageId));
    const outcome = this.calls.byId.get(use.id)?.result.kind;
    if (use.name === "EnterPlanMode" && outcome === "ok") this.isPlanning = true;
    if (use.name === "ExitPlanMode" && outcome !== "failed") this.isPlanning = outcome !== "ok";
  }

  /** The command went to the model, as a skill or `/plan TASK` does. */
  private takeCommandAsRequest(step: UserStep): void {
    delete step.isAside;
    delete step.command;
    this.command = undefined;
  }

  private takeSaid(said: Said, entry: Entry): void {
    for (const text of [...said.texts, ...said.results.map((result) => result.text)])
      for (const reminder of remindersIn(text)) this.calls.jobs.takeNotice(reminder, entry.time);
    const parts = partsOf(said);
    const hasOnlyImages = said.images > 0 && !said.from && !parts.some((part) => part.kind === "typed");
    if (hasOnlyImages && said.results.length === 0) parts.push({ kind: "typed", text: "", attached: "" });
    if (parts.length > 0 && !said.isQueued && !said.callId) this.calls.shell.forget();
    for (const part of parts) this.steps.push(...this.stepsOf(part, said, entry));
  }

  private stepsOf(part: Part, said: Said, { time, cwd }: Entry): Step[] {
    switch (part.kind) {
      case "typed": {
        this.command = undefined;
        const step = userStep(time, part.text, part.attached, said.images);
        return [said.isWaiting ? { ...step, undelivered: true } : step];
      }
      case "plan":
        this.command = undefined;
        return [planApproval(time, part.text, part.feedback)];
      case "command":
        return this.commandSteps(part, time);
      case "shell": {
        const call = newCall(time, "Bash", { command: part.text }, [{ kind: "shell", script: part.text, cwd }]);
        this.userShell = { ...call, by: "user", result: { kind: "unknown" } };
        return [this.userShell];
      }
      case "shell output":
        if (this.userShell) Object.assign(this.userShell, { output: this.calls.wholeOutput(part.text), endedAt: time });
        return [];
      case "summary":
        return [compaction(time, summaryText(part.text))];
      case "interruption":
        return [interruption(time)];
      case "injected":
        return this.noticeSteps(part, said, time);
    }
  }

  private commandSteps({ name, text }: Part & { kind: "command" }, time: number | undefined): Step[] {
    const command = `/${name}`;
    const step: UserStep = { ...userStep(time, text), isAside: true, command };
    const last = this.steps.findLast((each) => each.kind === "user" || each.kind === "reply");
    const isRepeat = last?.kind === "user" && last.command === command && last.words === step.words;
    const isSetting = SETTING_COMMAND.test(command);
    this.command = isSetting || isOwnCommand(command) ? undefined : { name, step };
    return isOwnCommand(command) || (isSetting && isRepeat) ? [] : [step];
  }

  private noticeSteps({ from, text }: Part & { kind: "injected" }, said: Said, time: number | undefined): Step[] {
    if (from === OUR_PLUGIN) {
      this.command = undefined;
      // Such as the `/clear` that opened the session.
      return text.startsWith("<command-name>") ? [] : [injected(time, from, text)];
    }
    if (from.startsWith("local-command-")) {
      if (text.startsWith("<local-command-stdout>Enabled plan mode")) this.isPlanning = true;
      // A built-in command has answered for itself, unless the model goes on.
      if (this.command) this.command.name = "";
      return [];
    }
    const folder = SKILL_FOLDER.exec(text)?.[1]?.trim();
    const path = folder && `${folder}/SKILL.md`;
    const loaded = this.calls.byId.get(said.callId)?.actions[0];
    if (loaded?.kind === "skill") {
      loaded.skill.path = path;
      return [];
    }
    if (from === "Claude Code" && this.command?.name && !text.startsWith("Caveat:")) {
      Object.assign(this.command.step, { skill: { name: this.command.name, path }, attached: text });
      this.takeCommandAsRequest(this.command.step);
      return [];
    }
    // The next reply is to this notice, not to a command before it.
    if (from !== "Claude Code") this.command = undefined;
    this.calls.jobs.takeNotice(text, time);
    return [injected(time, from, noticeText(text))];
  }

  private attach(path: string, text: string): void {
    const step = this.steps.findLast((each) => each.kind !== "injected");
    if (step?.kind === "user" && !step.isAside) step.attached = `${step.attached}\n${path}:\n${text}`.trim();
  }
}
