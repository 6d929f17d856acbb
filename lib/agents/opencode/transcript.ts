import type { CallStep, ReplyStep, Step } from "../../core/record/record.ts";
import { asText, type Fields } from "../../core/text/fields.ts";
import { TAKE_OVER } from "../prompts.ts";
import type { Related } from "../reader.ts";
import { compaction, firstText, interruption, newCall, tagged, unplaced, userStep, withoutEntities } from "../steps.ts";
import { callStep, endJob, nestedCalls, saidThrough, snapshotStep } from "./calls.ts";
import type { Message, Prompt, Reply } from "./messages.ts";
import { noticeStep, promptSteps, type Template } from "./words.ts";

const JOB_NOTICE = /^<(shell|task|subagent) (?:id|sessionID)="([^"]+)" state="(\w+)"(?: description="(.*)">)?/;
const USER_SHELL_COPY = "The following shell command was executed by the user";
const GOAL_SET = "A goal is now active for this session";
const EARLY_STOPS = new Map([
  ["length", "the reply reached its length limit"],
  ["content-filter", "the model refused"],
]);

/** Turns one session's messages into steps. */
export class Transcript {
  readonly steps: Step[] = [];
  /** The calls that started sub-agents, each with its session's id where the log has it. */
  readonly delegations: { call: CallStep; id?: string }[] = [];
  readonly unknownTypes: string[] = [];
  isPlanning: boolean = false;
  private readonly jobs = new Map<string | undefined, CallStep>();
  private readonly templates: () => Template[];
  private readonly saved: Related["savedOutput"];

  constructor(messages: Message[], templates: () => Template[] = () => [], saved?: Related["savedOutput"]) {
    this.templates = templates;
    this.saved = saved;
    for (const message of messages) this.take(message);
  }

  private take({ body, time, agent }: Message): void {
    if (agent && agent !== "compaction") this.isPlanning = agent.toLowerCase() === "plan";
    if (body.kind === "prompt") this.takePrompt(body, time);
    else if (body.kind === "reply") this.takeReply(body, time);
    else if (body.kind === "notice") this.takeNotice(body.text, body.metadata, time);
    else if (body.kind === "shell") this.steps.push({ ...callStep(body.call, time, this.saved), by: "user" });
    else if (body.kind === "summary") this.steps.push(compaction(time, body.text));
    else if (body.kind === "unknown") this.unknownTypes.push(body.type);
  }

  private takePrompt(prompt: Prompt, time: number | undefined): void {
    const [text = ""] = prompt.texts;
    // `--to` puts the handoff into a new session, and then sends a fixed prompt.
    if (text.trim() === TAKE_OVER && this.steps.some((step) => step.kind === "user" && step.handoff)) return;
    for (const notice of prompt.synthetic) this.takeJobNotice(notice, {}, time);
    if (text.startsWith(GOAL_SET)) this.takeNotice(text, {}, time);
    else this.steps.push(...promptSteps(prompt, time, this.templates));
  }

  private takeNotice(text: string, metadata: Fields, time: number | undefined): void {
    if (text.startsWith(USER_SHELL_COPY)) return;
    const goal = text.startsWith(GOAL_SET) && tagged(text, "untrusted_objective");
    this.takeJobNotice(text, metadata, time);
    this.steps.push(goal ? userStep(time, withoutEntities(goal)) : noticeStep(time, text));
  }

  private takeJobNotice(text: string, metadata: Fields, time: number | undefined): void {
    const [, kind, id, state, task = ""] = JOB_NOTICE.exec(text) ?? [];
    if (!state || state === "running") return;
    let job = this.jobs.get(id) ?? this.jobs.get(asText(metadata.shellID));
    // A command can start a sub-agent without a call.
    if (!job && kind === "subagent") {
      job = newCall(time, kind, { description: task }, [{ kind: "delegate", task }]);
      this.steps.push(job);
      this.delegations.push({ call: job, id });
    }
    if (job) endJob(job, state, text, metadata, time);
  }

  private takeReply(reply: Reply, time: number | undefined): void {
    const { text, calls, finish, endedAt } = reply;
    const isCut = !finish && !endedAt && calls.length === 0;
    const error = reply.error ?? EARLY_STOPS.get(finish);
    const end: ReplyStep["end"] = calls.length > 0 || finish === "tool-calls" ? "tools" : "done";
    const step: ReplyStep = { kind: "reply", ...unplaced(time), text, end };
    if (calls.length === 0 && (error || isCut)) this.interrupt({ ...step, end: "interrupted", error });
    else if (text || calls.length > 0) this.steps.push(step);

    this.takeCalls(reply, time);
    if (error && calls.length > 0) this.interrupt(interruption(endedAt ?? time, error) as ReplyStep);
  }

  private takeCalls(reply: Reply, time: number | undefined): void {
    const steps = reply.calls.map((call) => callStep(call, time, this.saved));
    // It comes first, so that a command that deleted or moved a file has the last word on it.
    this.steps.push(...snapshotStep(reply, steps));
    for (const [index, call] of reply.calls.entries()) {
      const own = steps[index] as CallStep;
      this.steps.push(own, ...nestedCalls(call, own), ...saidThrough(call, own));
      if (own.result.kind === "running") this.jobs.set(own.result.jobId, own);
      const id = firstText(call.metadata.sessionId, call.metadata.sessionID);
      if (own.actions[0]?.kind === "delegate") this.delegations.push({ call: own, id });
    }
  }

  /** Version 2 records a failure twice: on the reply, and when the session goes idle. */
  private interrupt(step: ReplyStep): void {
    const last = this.steps.at(-1);
    if (step.text || last?.kind !== "reply" || last.end !== "interrupted") this.steps.push(step);
  }
}
