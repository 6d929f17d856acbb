// What every reader needs: it builds unplaced steps with these functions, and passes them to `inOrder`.
import { shellOf } from "../core/record/calls.ts";
import type { Action, CallStep, InjectedStep, Step, StepBase, Todo, UserStep } from "../core/record/record.ts";
import { splitTyped } from "../core/record/user-message.ts";
import type { Fields } from "../core/text/fields.ts";
import { asText } from "../core/text/fields.ts";
import { clipEnd, oneLine, plural, printable } from "../core/text/text.ts";

const NAMED_TYPES = 3;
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

/** A call of a tool that we know only by its shape. `details` is its structured result, and empty without one. */
export interface ToolCall {
  name: string;
  args: Fields;
  details: Fields;
}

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

export function injected(time: number | undefined, from: string, text: string): InjectedStep {
  return { kind: "injected", ...unplaced(time), from, text };
}

/** The user's approval of a plan that a model wrote. `typed` is what they added. */
export function planApproval(time: number | undefined, plan: string, typed: string = ""): UserStep {
  return { ...userStep(time, typed), plan: plan.trim() };
}

/** For text from a hook or plugin that may be ours: a step if it holds a handoff, else none. */
export function deliveredHandoff(time: number | undefined, from: string, text: string): InjectedStep[] {
  const { handoff } = splitTyped(text);
  return handoff ? [{ ...injected(time, from, text), handoff }] : [];
}

/** `/handoff …`, `/handoff:copy …` or `$handoff:copy …`. It is addressed to us, so it is no request to the agent. */
export function isOwnCommand(typed: string): boolean {
  return /^\s*(?:\/handoff(?::[\w-]+)?(?:\s|$)|\[?\$handoff:[\w-])/i.test(typed);
}

/** A tag such as `ci-monitor-event` or `system_notification`, whose name says that a program sent it. */
const HARNESS_TAG = String.raw`(?:(?:system|harness|hook)[-_][\w-]+|[a-z][\w-]*[-_](?:events?|notifications?|notice|reminder|hook|wakeup))`;
const HARNESS_BLOCK = new RegExp(String.raw`^<(${HARNESS_TAG})(?:\s[^<>]*)?>[\s\S]*?(?:<\/\1>|$(?![\s\S]))`, "gm");
const ONE_ELEMENT = /^<([a-z][a-z\d]*(?:-[a-z\d]+)+)(?:\s[^<>]*)?>[\s\S]*<\/\1>$/;

/**
 * Separates what a person typed from the tagged blocks that an agent's harness put in the same message.
 * A message that is one hyphenated element is taken for such a block too, unless the log marks it as `isTyped`.
 */
export function splitInjected(
  message: string,
  isTyped: boolean = false,
): { typed: string; blocks: { from: string; text: string }[] } {
  const text = message.trim();
  const from = isTyped ? undefined : ONE_ELEMENT.exec(text)?.[1];
  if (from) return { typed: "", blocks: [{ from, text }] };
  const blocks: { from: string; text: string }[] = [];
  const typed = text.replace(HARNESS_BLOCK, (block: string, tag: string, at: number) => {
    const isFenced = (text.slice(0, at).match(/^```/gm)?.length ?? 0) % 2 === 1;
    if (isFenced || (at > 0 && !block.endsWith(`</${tag}>`))) return block;
    blocks.push({ from: tag, text: block });
    return "";
  });
  return { typed: typed.trim(), blocks };
}

export function interruption(time: number | undefined, error: string = "stopped by the user"): Step {
  return { kind: "reply", ...unplaced(time), text: "", end: "interrupted", error };
}

/** With no text, it only marks where the model's context starts. */
export function compaction(time: number | undefined, text: string): Step {
  return { kind: "summary", ...unplaced(time), of: "compaction", text, read: [], changed: [] };
}

export function todoOf(text: unknown, status: unknown): Todo {
  return { text: asText(text), state: TODO_STATES[asText(status)] ?? "open" };
}

/** An edit as a diff's removed and added lines. */
export function replacementDiff(removed: unknown, added: unknown): string {
  const marked = (sign: string, text: string): string[] => (text ? [text.replace(/^/gm, sign)] : []);
  return [...marked("-", asText(removed)), ...marked("+", asText(added))].join("\n");
}

/** A command that was given as a list of words, as one line for a shell. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** `mcp__fs__readFile` as ` mcp fs read file `, so that a pattern can ask for whole words. */
export function nameWords(name: string): string {
  return ` ${name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase()} `;
}

/** The first of the values that is a string with something in it. */
export function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === "string" && value !== "");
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

/** The warning for skipped lines that may hold a message. `types` has the type of each. */
export function unknownLines(types: string[]): string[] {
  if (types.length === 0) return [];
  const names = [...new Set(types)]
    .slice(0, NAMED_TYPES + 1)
    .map((type, place) => (place < NAMED_TYPES ? clipEnd(oneLine(printable(type)), 40) : "…"));
  const lines = plural(types.length, "line");
  return [`Skipped ${lines} of an unknown type (${names.join(", ")}), perhaps from a newer version of the agent.`];
}

/** Finishes a reader's steps, and numbers them. Sub-agents work beside their parent, so their calls go in by time. */
export function inOrder(own: Step[], delegated: CallStep[]): Step[] {
  const timeOf = (step: Step | undefined): number => step?.time ?? Number.MAX_SAFE_INTEGER;
  const waiting = delegated.toSorted((a, b) => timeOf(a) - timeOf(b)).reverse();
  const steps: Step[] = [];
  for (const step of withoutRepeatedHandoffs(own)) {
    while (timeOf(waiting.at(-1)) < (step.time ?? 0)) steps.push(...waiting.splice(-1));
    steps.push(step);
  }
  const all = steps.concat(waiting.reverse());
  closeFinishedPlan(all);
  for (const step of all) if (step.kind === "call" && shellOf(step)) step.output = withWholeLines(step.output);
  const contextFrom = all.findLastIndex((step) => step.kind === "summary");
  return all
    .map((step, at) => Object.assign(step, { at, inContext: at >= contextFrom }))
    .filter((step) => step.kind !== "summary" || step.text);
}

/** An agent may log one delivery twice. */
function withoutRepeatedHandoffs(steps: Step[]): Step[] {
  const seen = new Set<string>();
  return steps.filter((step) => {
    if (!("handoff" in step) || !step.handoff) return true;
    const isRepeat = step.kind === "injected" && seen.has(step.handoff);
    seen.add(step.handoff);
    return !isRepeat;
  });
}

/** A plan tool's steps belong to one turn. Models often leave the last ones unticked when they give their reply. */
export function closeFinishedPlan(steps: Step[]): void {
  const end = steps.findLastIndex((step) => step.kind === "reply" && step.end === "done");
  for (const step of steps.slice(0, end + 1))
    for (const action of step.kind === "call" ? step.actions : [])
      if (action.kind === "todos" && action.list === "plan")
        action.items = action.items.filter(({ state }) => state === "done");
}

const CUT_MARK = /\n{0,2}(?:…|\.\.\. \[)(\d+ (?:tokens|chars|characters) truncated)(?:…|\] \.\.\.)\n{0,2}/;
const MAX_CUT_LINE = 300;

/** Agents cut a long output at any character. This drops the broken line on each side of the cut. */
function withWholeLines(output: string): string {
  if (!output.includes(" truncated")) return output;
  const parts = output.split(CUT_MARK);
  const whole = parts.map((part, index) => {
    if (index % 2 === 1) return `[${part}]`;
    const start = index > 0 ? withoutBrokenStart(part) : part;
    return index < parts.length - 1 ? withoutBrokenEnd(start) : start;
  });
  return whole.filter(Boolean).join("\n");
}

/** Without its last line, or only without the last word if that line is long. */
export function withoutBrokenEnd(text: string): string {
  const line = text.lastIndexOf("\n");
  return text.slice(0, Math.max(0, text.length - line <= MAX_CUT_LINE ? line : Math.max(line, text.lastIndexOf(" "))));
}

function withoutBrokenStart(text: string): string {
  const line = text.indexOf("\n");
  return text.slice(line >= 0 && line <= MAX_CUT_LINE ? line + 1 : text.search(/\s|$/)).trimStart();
}

/** Undoes the escaping of text that an agent put between its own tags. */
export function withoutEntities(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
