import type { CallStep, SessionRecord, Step } from "../../core/record/record.ts";
import { APPROVED_PLAN } from "../../core/record/turns.ts";
import { asFields, asList, asNumber, asText } from "../../core/text/fields.ts";
import type { Lines, Location, Related } from "../reader.ts";
import { compaction, injected, inOrder, interruption, unknownLines, unplaced } from "../steps.ts";
import { Calls } from "./calls.ts";
import { type Event, eventOf, messageStep, Place } from "./events.ts";

const KNOWN_VERSION = 1;
/** An event of these families that we do not know, and that has text or a call, may be a part of the conversation. */
const CONVERSATION = /^(?:user|assistant|tool)\.(?!reasoning|fusion|\w*(?:delta|progress|partial_result))/;

export function read(lines: Lines, related: Related, { file }: Location): SessionRecord {
  const transcript = new Transcript(related);
  for (const line of lines) transcript.take(eventOf(line));
  const { place, steps, calls, isPlanning, problems, unknownTypes } = transcript;
  const title = place.complete(file);
  const { id, directory, branch } = place;
  return {
    source: { agent: "copilot", agentName: "Copilot CLI", id, directory, title, branch },
    steps: inOrder(
      steps.filter((step) => step.kind !== "call" || !calls.replaced.has(step)),
      [],
    ),
    mode: isPlanning ? { name: "plan", pendingPlan: pendingPlan(steps) } : undefined,
    pins: [],
    earlierHandoffs: [],
    problems: [...problems, ...unknownLines(unknownTypes)],
  };
}

/** The plan of an `exit_plan_mode` call of the last turn that the user has not answered. */
function pendingPlan(steps: Step[]): string | undefined {
  const last = steps.findLast(
    (step) => step.kind === "user" || (step.kind === "call" && step.tool === "exit_plan_mode"),
  );
  if (last?.kind !== "call" || !["unanswered", "interrupted"].includes(last.result.kind)) return undefined;
  return asText(asFields(last.input).summary) || undefined;
}

/** Copilot CLI deletes rewound events from the file, so all that is there counts. */
class Transcript {
  readonly steps: Step[] = [];
  readonly place = new Place();
  readonly calls: Calls;
  readonly problems: string[] = [];
  readonly unknownTypes: string[] = [];
  isPlanning: boolean = false;
  private isResumed: boolean = false;

  constructor(related: Related) {
    this.calls = new Calls(this.place, related);
  }

  take(event: Event): void {
    const { type, data } = event;
    this.place.take(event);
    if (type === "assistant.message") this.takeReply(event);
    else if (type === "tool.execution_start" || type === "tool.user_requested")
      this.steps.push(...this.calls.start(event, asText(data.toolName), data));
    else if (type === "tool.execution_complete") this.takeResult(event);
    else if (type === "human_response.recorded") this.calls.takeResponse(data);
    else if (type === "system.notification") this.takeNotification(event);
    else if (type.startsWith("subagent.")) this.calls.jobs.takeSubagent(event);
    else if (!event.isSubagent) this.takeOwn(event);
  }

  /** What counts only if it is the main agent's. */
  private takeOwn(event: Event): void {
    const { type, data, time } = event;
    if (type === "user.message") this.takeMessage(event);
    else if (type === "session.mode_changed") this.isPlanning = data.newMode === "plan";
    else if (type === "session.error") this.steps.push(interruption(time, asText(data.message) || "an error"));
    else if (type === "abort") this.takeAbort(event);
    else if (type === "session.compaction_complete" && data.success)
      this.steps.push(compaction(time, asText(data.summaryContent)));
    else if (type === "session.context_cleared") this.steps.push(compaction(time, ""));
    else if (type === "skill.invoked" || type === "skill.invoked_ref") this.takeSkill(event);
    else if (type === "session.resume") this.isResumed = true;
    else this.noteUnknown(event);
  }

  private noteUnknown({ type, data }: Event): void {
    if (type === "session.start" && (asNumber(data.version) ?? 0) > KNOWN_VERSION)
      this.problems.push(
        `The log is from a newer version of Copilot CLI (format ${data.version}), so steps may be missing.`,
      );
    if (CONVERSATION.test(type) && (data.content || data.toolCallId)) this.unknownTypes.push(type);
  }

  /** A message names any mode but the usual one. Resuming a session can leave plan mode with no event. */
  private takeMessage(event: Event): void {
    const { agentMode, content } = event.data;
    const step = messageStep(event);
    if (step) this.steps.push(step);
    if (step?.kind !== "user") return;
    if (agentMode || this.isResumed) this.isPlanning = agentMode === "plan";
    this.isPlanning ||= asText(content).startsWith("[[PLAN]]");
    this.isResumed = false;
  }

  private takeReply(event: Event): void {
    const { data, time, isSubagent } = event;
    const [text, requests] = [asText(data.content).trim(), asList(data.toolRequests)];
    const end = requests.length > 0 || data.phase === "commentary" ? "tools" : "done";
    if (isSubagent) this.calls.jobs.takeReport(data.parentToolCallId, text);
    else if (text || end === "tools") this.steps.push({ kind: "reply", ...unplaced(time), text, end });
    for (const request of requests) this.steps.push(...this.calls.start(event, asText(request.name), request));
  }

  private takeResult(event: Event): void {
    const said = this.calls.complete(event);
    this.steps.push(...said);
    if (said.some((step) => step.kind === "injected" && step.from === APPROVED_PLAN)) this.isPlanning = false;
  }

  private takeNotification({ data, time, isSubagent }: Event): void {
    this.calls.jobs.takeNotice(asFields(data.kind), time);
    if (!isSubagent) this.steps.push(injected(time, "system_notification", asText(data.content)));
  }

  private takeAbort({ data, time }: Event): void {
    this.calls.interrupt(time);
    const isLimit = data.reason === "autopilot_credit_limit";
    this.steps.push(interruption(time, isLimit ? "the session reached its credit limit" : undefined));
  }

  /** It follows the call that loaded the skill, or stands alone if the user named it. */
  private takeSkill({ data, time }: Event): void {
    const skill = { name: asText(data.name), path: asText(data.path) || undefined };
    const [action] = this.steps.slice(-10).findLast((step): step is CallStep => "actions" in step)?.actions ?? [];
    if (action?.kind === "skill" && action.skill.name === skill.name && !action.skill.path) action.skill = skill;
    else this.steps.push({ ...injected(time, "skill", asText(data.content)), skill });
  }
}
