import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { IncomingHandoff } from "../../ledger/incoming.ts";
import type { CallStep, Step, Todo } from "../../record/record.ts";
import { stringsIn } from "../../record/texts.ts";
import { oneLine } from "../../text/text.ts";
import { runningJobs, shellJobs } from "./jobs.ts";

const HAS_ENDED = /\b(?:completed?|finished|failed|stopped|killed|exited|cancell?ed)\b/i;

/** What was begun and is not known to have ended, with what the latest handoff left open. */
export function workInProgress(steps: Step[], arrival: IncomingHandoff | undefined): OpenWork[] {
  const calls = steps.filter((step) => step.kind === "call");
  const since = arrival?.at ?? 0;
  const later = steps.filter(({ at }) => at > since);
  const carried = (arrival?.inProgress ?? [])
    .filter((work) => !work.endsWithSession && !later.some((step) => tellsEndOf(step, work)))
    .map((work): OpenWork => ({ ...work, fromBefore: true }));
  const carriedOf = (kind: OpenWork["kind"]): OpenWork[] => carried.filter((work) => work.kind === kind);

  const all = [
    ...openTodos("plan", calls, carriedOf("plan"), since),
    ...openTodos("todo", calls, carriedOf("todo"), since),
    ...shellJobs(calls, carriedOf("job"), since),
    ...calls.flatMap(runningJobs),
    ...carriedOf("subagent"),
    ...calls.flatMap(awaitedSubagents),
  ];
  return [...new Map(all.map((work) => [`${work.kind} ${work.id ?? ""} ${work.text}`, work])).values()];
}

function awaitedSubagents({ actions, result }: CallStep): OpenWork[] {
  if (result.kind !== "running" && result.kind !== "unanswered") return [];
  const id = result.kind === "running" ? result.jobId : undefined;
  return actions.flatMap((action) => (action.kind === "delegate" ? [{ kind: "subagent", text: action.task, id }] : []));
}

/** The call that began it is in another log, so all that is left to go by is a notice or a result that names its id. */
function tellsEndOf(step: Step, { id }: OpenWork): boolean {
  if (!id) return false;
  if (step.kind === "injected") return !step.handoff && step.text.split(/[^\w-]+/).includes(id) && saysEnded(step.text);
  return (
    step.kind === "call" && step.result.kind === "ok" && stringsIn(step.input).includes(id) && saysEnded(step.output)
  );
}

function saysEnded(text: string): boolean {
  return HAS_ENDED.test(text) && !/\brunning\b/i.test(text);
}

/**
 * The open items of the latest list. A new session's list starts empty, so an item that was `carried` in at `since`
 * stays open until a list names it or is cleared.
 */
export function openTodos(kind: "todo" | "plan", calls: CallStep[], carried: OpenWork[], since: number): OpenWork[] {
  const lists = calls.flatMap(({ by, result, actions, at }) => {
    // A sub-agent's list is its own, and ends with it.
    if (by === "subagent" || (result.kind !== "ok" && result.kind !== "unknown")) return [];
    return actions.flatMap((action) => (action.kind === "todos" && action.list === kind ? [{ ...action, at }] : []));
  });
  const later = carried.length > 0 ? lists.filter(({ at }) => at > since) : [];
  const named = new Set(later.flatMap(({ items }) => items.map(keyOf)));
  const isCleared = later.some(({ items }) => items.length === 0);
  const open = (lists.at(-1)?.items ?? []).filter(({ state }) => state !== "done");
  return [
    ...(isCleared ? [] : carried.filter((work) => !named.has(keyOf(work)))),
    ...open.map(({ text, state }): OpenWork => ({ kind, text, isActive: state === "active" || undefined })),
  ];
}

function keyOf({ text }: Pick<Todo, "text">): string {
  return oneLine(text.toLowerCase().replace(/[`"'.]/g, ""));
}
