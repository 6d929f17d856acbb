import type { Action, AnswerStep, CallStep, Step, StepBase, Todo, UserStep } from "../core/record/record.ts";
import { splitTyped } from "../core/record/user-message.ts";
import type { Fields } from "../core/text/fields.ts";
import { asList, asText } from "../core/text/fields.ts";
import { plural } from "../core/text/text.ts";

const TODO_STATES: Record<string, Todo["state"]> = { completed: "done", in_progress: "active" };
const SUBJECT_KEYS = [
  "command",
  "cmd",
  "file_path",
  "notebook_path",
  "path",
  "skill",
  "subject",
  "description",
  "task_name",
];

/** For a step whose place is not yet known. `inOrder` gives it one. */
export function unplaced(time: number | undefined): StepBase {
  return { at: 0, inContext: true, time };
}

/** A call that has no result yet. */
export function newCall(time: number | undefined, tool: string, input: Fields, actions: Action[] = []): CallStep {
  const subject = SUBJECT_KEYS.map((key) => asText(input[key])).find(Boolean) ?? JSON.stringify(input);
  const result = { kind: "unanswered" } as const;
  return { kind: "call", ...unplaced(time), by: "agent", tool, subject, input, output: "", actions, result };
}

export function userStep(time: number | undefined, typed: string, attached: string = "", images: number = 0): UserStep {
  return { kind: "user", ...unplaced(time), ...splitTyped(typed), attached, images };
}

export function injected(time: number | undefined, from: string, text: string): Step {
  return { kind: "injected", ...unplaced(time), from, text };
}

export function interruption(time: number | undefined, error: string = "stopped by the user"): Step {
  return { kind: "reply", ...unplaced(time), text: "", end: "interrupted", error };
}

export function compaction(time: number | undefined, text: string): Step {
  return { kind: "summary", ...unplaced(time), of: "compaction", text, read: [], changed: [] };
}

/** Whatever is not the label of one of the question's options was typed. */
export function answerStep(time: number | undefined, question: Fields, given: string[]): AnswerStep {
  const labels = optionLabels(question);
  const chosen = given.filter((answer) => labels.includes(answer));
  const typed = given.filter((answer) => answer && !labels.includes(answer)).join("\n") || undefined;
  return { kind: "answer", ...unplaced(time), question: asText(question.question), chosen, typed };
}

export function optionLabels(question: Fields): string[] {
  return asList(question.options).map((option) => asText(option.label));
}

export function todoOf(text: unknown, status: unknown): Todo {
  return { text: asText(text), state: TODO_STATES[asText(status)] ?? "open" };
}

/** The text from the first `<name>` to the last `</name>`. */
export function tagged(text: string, name: string): string | undefined {
  const [from, to] = [text.indexOf(`<${name}>`), text.lastIndexOf(`</${name}>`)];
  return from >= 0 && to > from ? text.slice(from + name.length + 2, to) : undefined;
}

/** A sub-agent's calls, as its parent's record holds them. */
export function delegatedCalls(steps: Step[], task: CallStep): CallStep[] {
  const calls = steps.filter((step) => step.kind === "call");
  const isOver = task.result.kind !== "running" && task.result.kind !== "unanswered";
  for (const call of calls) {
    call.by = "subagent";
    call.time = Math.max(call.time ?? 0, task.time ?? 0) || undefined;
    if (isOver && call.result.kind === "running") call.result = { kind: "unknown" };
  }
  return calls;
}

export function missingSubagents(count: number): string[] {
  return count > 0 ? [`Found no log for ${plural(count, "sub-agent")}, so files changed there may be missing.`] : [];
}

/** Numbers the steps. Sub-agents work beside their parent, so their calls go in by time. */
export function inOrder(own: Step[], delegated: CallStep[]): Step[] {
  const timeOf = (step: Step | undefined): number => step?.time ?? Number.MAX_SAFE_INTEGER;
  const waiting = delegated.toSorted((a, b) => timeOf(a) - timeOf(b)).reverse();
  const steps: Step[] = [];
  for (const step of own) {
    while (timeOf(waiting.at(-1)) < (step.time ?? 0)) steps.push(...waiting.splice(-1));
    steps.push(step);
  }
  const all = steps.concat(waiting.reverse());
  // Without a summary that we can read, the steps themselves are all that tells of the time before.
  const contextFrom = all.findLastIndex((step) => step.kind === "summary");
  return all.map((step, at) => Object.assign(step, { at, inContext: at >= contextFrom }));
}
