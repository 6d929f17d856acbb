import { win32 } from "node:path";
import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Mode, SessionRecord, Step } from "../../core/record/record.ts";
import { APPROVED_PLAN } from "../../core/record/turns.ts";
import { asFields, asText, asTime, type Fields } from "../../core/text/fields.ts";
import { TAKE_OVER } from "../prompts.ts";
import type { Lines, Location, Related } from "../reader.ts";
import {
  delegatedCalls,
  injected,
  inOrder,
  interruption,
  missingSubagents,
  newCall,
  unknownLines,
  unplaced,
} from "../steps.ts";
import { isSummary, Log, type Message, sessionDirectory } from "./log.ts";
import { actionsOf, outcomeOf, responseOf, saidThrough, Tracker } from "./tools.ts";
import { IN_PLAN_MODE, userSteps } from "./words.ts";

/** Gemini CLI puts these into the model's mouth. */
const STAND_IN = /^(?:Got it\. Thanks for the (?:additional )?context!|\[The previous response was interrupted.*\])$/;
const STOPPED = /^(?:Request cancelled|User cancelled the request)/;
const CUT_SHORT =
  /^\W*(?:Response (?:truncated|stopped)|A potential loop was detected|The session has reached the maximum|Sending this message \(.*\) might exceed|Agent execution stopped)/;
const REQUEST_FAILED = /API Error|quota|usage limit|rate.?limit|exhausted/i;

export function read(lines: Lines, related: Related, { file }: Location): SessionRecord {
  const log = new Log(lines);
  const { header } = log;
  const messages = log.messages();
  const directory = sessionDirectory(file, header, messages);
  const transcript = new Transcript(messages);
  const search = { related, seen: new Set([header.sessionId]), missing: 0 };
  const steps = inOrder(transcript.steps, subagentCalls(transcript, search));
  // On Windows, the one shell tool runs PowerShell.
  for (const step of /^[a-z]:[\\/]/i.test(directory) ? steps : [])
    if (step.kind === "call") Object.assign(shellOf(step) ?? {}, { dialect: "powershell" });
  const title = asText(header.summary) || undefined;
  return {
    source: { agent: "gemini", agentName: "Gemini CLI", id: asText(header.sessionId), directory, title },
    steps,
    mode: transcript.mode,
    pins: [],
    earlierHandoffs: [],
    problems: [...unknownLines(log.unknownTypes), ...missingSubagents(search.missing)],
  };
}

interface Search {
  related: Related;
  seen: Set<unknown>;
  missing: number;
}

function subagentCalls({ subagents }: Transcript, search: Search): CallStep[] {
  return [...subagents].flatMap(([id, task]) => {
    if (search.seen.has(id)) return [];
    search.seen.add(id);
    const lines = search.related.open(id);
    if (!lines) search.missing++;
    const inner = new Transcript(new Log(lines ?? []).messages());
    const own = inner.steps.filter(
      (step) => step.kind === "call" && step.tool !== "complete_task" && step.actions[0]?.kind !== "todos",
    );
    return [...delegatedCalls(own, task), ...subagentCalls(inner, search)];
  });
}

class Transcript {
  readonly steps: Step[] = [];
  /** The calls that started sub-agents, by the id that names each one's log. */
  readonly subagents = new Map<string, CallStep>();
  mode?: Mode;
  private readonly tracker = new Tracker();
  /** The Markdown files that were written, by name. A plan is one of them. */
  private readonly written = new Map<string, string | undefined>();
  private request?: string;

  constructor(messages: Message[]) {
    for (const [place, message] of messages.entries()) {
      // A resumed session starts in the usual mode.
      if (message.followsOpening && !isSummary(message)) this.mode = undefined;
      if (message.type === "user") this.takeUser(message, messages[place - 1]);
      else if (message.type === "gemini") this.takeReply(message, messages[place + 1]);
      else this.takeNotice(message);
    }
  }

  private takeUser(message: Message, previous: Message | undefined): void {
    const steps = userSteps(message, previous, this.request);
    this.steps.push(...steps);
    if (message.texts[0]?.startsWith("User has manually exited Plan Mode.")) this.mode = undefined;
    if (steps[0]?.kind !== "user") return;
    this.request = message.displayed ?? message.texts[0];
    if (this.mode || this.request?.startsWith(`${TAKE_OVER} ${IN_PLAN_MODE}`)) this.mode = { name: "plan" };
  }

  /** Older versions log a reply's text and its calls as two messages. */
  private takeReply({ texts, calls, time }: Message, next: Message | undefined): void {
    const text = texts.join("").trim();
    if (STAND_IN.test(text)) return;
    const goesOn = calls.length > 0 || (next?.type === "gemini" && next.calls.length > 0);
    if (text || calls.length > 0)
      this.steps.push({ kind: "reply", ...unplaced(time), text, end: goesOn ? "tools" : "done" });
    for (const logged of calls) {
      const answer = next?.responses.find(({ id, name }) => (logged.id ? id === logged.id : name === logged.name));
      // It only sets the heading on the screen.
      if (logged.name !== "update_topic") this.takeCall(logged, responseOf(logged) ?? answer, time);
    }
  }

  private takeCall(logged: Fields, response: Fields | undefined, time: number | undefined): void {
    const call = newCall(time, asText(logged.name), asFields(logged.args), actionsOf(logged));
    Object.assign(call, outcomeOf(call, logged, response));
    if (call.result.kind !== "unanswered") call.endedAt = asTime(logged.timestamp) ?? time;
    if (logged.agentId) this.subagents.set(asText(logged.agentId), call);
    this.tracker.take(call);
    const said = saidThrough(call);
    // The answers replace a question's call.
    this.steps.push(...(said[0]?.kind === "answer" ? said : [call, ...said]));
    this.followMode(call);
  }

  private followMode({ tool, input, actions: [action], result, output, endedAt }: CallStep): void {
    if (action?.kind === "write" && result.kind === "ok") {
      // Plan mode can write only Markdown.
      if (action.path.endsWith(".md")) this.written.set(win32.basename(action.path), action.content);
      else this.mode = undefined;
    }
    if (tool === "enter_plan_mode" && result.kind === "ok" && !output.startsWith("User cancelled"))
      this.mode = { name: "plan" };
    if (tool !== "exit_plan_mode" || result.kind === "failed") return;
    const path = asText(asFields(input).plan_filename ?? asFields(input).plan_path);
    const plan = this.written.get(win32.basename(path)) ?? `The plan is in ${path}.`;
    const isApproved = output.startsWith("Plan approved");
    if (isApproved) this.steps.push(injected(endedAt, APPROVED_PLAN, plan));
    this.mode = isApproved ? undefined : { name: "plan", pendingPlan: result.kind === "ok" ? undefined : plan };
  }

  /** Most notices are the output of built-in commands. Some say why a turn ended. */
  private takeNotice({ type, texts, time }: Message): void {
    const text = texts.join("").trim();
    if (text === "Switched to Plan Mode.") this.mode = { name: "plan" };
    else if (STOPPED.test(text)) this.steps.push(interruption(time));
    else if (CUT_SHORT.test(text) || (type === "error" && REQUEST_FAILED.test(text)))
      this.steps.push(interruption(time, text));
  }
}
