import type { CallStep, Mode, Step, Todo } from "../../core/record/record.ts";
import { asFields, asList, asTime, contentText, type Fields } from "../../core/text/fields.ts";
import type { Entry } from "./log.ts";
import { todoOf } from "./tools.ts";

/** The entry in which Pi's plan-mode example keeps its state. */
export const PLAN_MODE = "plan-mode";

const APPROVAL = "plan-mode-execute";
const NUMBERED = /^(\d+)\. (.+)$/gm;
const PLAN_HEADING = /^[#* ]*Plan:?[*: ]*\n\s*\**\d+[.)]/im;
const DONE_MARK = /\[DONE\s*:?\s*(\d+)\]/gi;

export function isPlanState(entry: Entry): boolean {
  return entry.type === "custom" && entry.customType === PLAN_MODE;
}

/** Plan mode, while the extension's last state has it on. A plan waits until the user says something after it. */
export function planMode(branch: Entry[], steps: Step[]): Mode | undefined {
  const stateAt = branch.findLastIndex(isPlanState);
  const state = asFields(branch[stateAt]?.data);
  if (!state.enabled || branch.slice(stateAt).some((entry) => entry.customType === APPROVAL)) return undefined;
  const last = steps.findLast((step) => step.kind === "reply" || step.kind === "user");
  if (last?.kind === "reply" && last.end === "done" && PLAN_HEADING.test(last.text))
    return { name: "plan", pendingPlan: last.text };
  const listed = stateAt > (last?.at ?? -1) ? asList(state.todos) : [];
  return { name: "plan", pendingPlan: listed.map(({ text }, at) => `${at + 1}. ${text}`).join("\n") || undefined };
}

/** The plan that the user approved, as it stands at the end of the branch. It has no tool, so this is no real call. */
export function planStep(branch: Entry[], steps: Step[]): CallStep | undefined {
  const isApproval = (entry: Entry): boolean =>
    entry.customType === APPROVAL || (isPlanState(entry) && asFields(entry.data).executing === true);
  if (!branch.some(isApproval)) return undefined;
  const stateAt = branch.findLastIndex(isPlanState);
  const approvalAt = branch.findLastIndex((entry) => entry.customType === APPROVAL);
  const state = asFields(branch[stateAt]?.data);
  const at = Math.max(stateAt, approvalAt);
  const listed = approvalAt > stateAt && !state.executing ? stepsIn(branch[approvalAt]) : undefined;

  const replies = steps.flatMap((step) => (step.kind === "reply" && step.at > at ? [step.text] : []));
  const done = new Set([...replies.join("\n").matchAll(DONE_MARK)].map(([, step]) => Number(step)));
  const items: Todo[] = (listed ?? (state.executing ? asList(state.todos) : [])).flatMap((item) =>
    todoOf(typeof item.step === "number" && done.has(item.step) ? { ...item, completed: true } : item),
  );
  return {
    kind: "call",
    at,
    // The model never saw it.
    inContext: false,
    time: asTime(branch[at]?.timestamp),
    by: "tool",
    tool: PLAN_MODE,
    subject: "the approved plan",
    input: {},
    output: "",
    actions: [{ kind: "todos", list: "plan", items }],
    result: { kind: "ok" },
  };
}

function stepsIn(approval: Entry | undefined): Fields[] {
  return [...contentText(asFields(approval).content).matchAll(NUMBERED)].map(([, step, text]) => ({
    step: Number(step),
    text,
  }));
}
