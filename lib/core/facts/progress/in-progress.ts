import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { IncomingHandoff } from "../../ledger/incoming.ts";
import type { CallStep, Step, Todo } from "../../record/record.ts";
import { stringsIn } from "../../record/texts.ts";
import { oneLine } from "../../text/text.ts";
import { type CarriedWork, liveJobs } from "./jobs.ts";

const HAS_ENDED = /\b(?:completed?|finished|failed|stopped|killed|exited|cancell?ed)\b/i;

/** What was begun and is not known to have ended, with what the incoming handoffs left open. */
export function workInProgress(steps: Step[], incoming: IncomingHandoff[]): OpenWork[] {
  const calls = steps.filter((step) => step.kind === "call");
  const carried = incoming.flatMap((handoff) => carriedWork(handoff, incoming, steps));
  const carriedOf = (kind: OpenWork["kind"]): CarriedWork[] => carried.filter(({ work }) => work.kind === kind);
  const all = [
    ...openTodos("plan", steps, carriedOf("plan")),
    ...openTodos("todo", steps, carriedOf("todo")),
    ...liveJobs(calls, carriedOf("job"), steps.findLast(({ time }) => time)?.time),
    ...carriedOf("subagent").map(({ work }) => work),
    ...calls.flatMap(awaitedSubagents),
  ];
  return [...new Map(all.map((work) => [`${work.kind} ${work.id ?? ""} ${work.text}`, work])).values()];
}

/** A job or a sub-agent is carried for one handoff only, since nobody has seen it since. */
function carriedWork(handoff: IncomingHandoff, all: IncomingHandoff[], steps: Step[]): CarriedWork[] {
  const { inProgress, origin, date, at: since } = handoff;
  const isOutdated = all
    .slice(all.indexOf(handoff) + 1)
    .some((newer) => origin.sessionId && newer.origin.sessionId === origin.sessionId);
  return (isOutdated ? [] : inProgress).flatMap((work): CarriedWork[] => {
    const isProcess = work.kind === "job" || work.kind === "subagent";
    if (work.endsWithSession || (isProcess && work.fromBefore)) return [];
    if (steps.some((step) => step.at > since && tellsEndOf(step, work))) return [];
    return [{ since, work: { ...work, fromBefore: true, ...(isProcess && { lastSeen: work.lastSeen ?? date }) } }];
  });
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

/** The open items of the latest list. A new session's list starts empty, so a carried item stays until a list names it. */
function openTodos(kind: "todo" | "plan", steps: Step[], carried: CarriedWork[]): OpenWork[] {
  const lists = steps.flatMap((call) => {
    // A sub-agent's list is its own, and ends with it.
    if (call.kind !== "call" || call.by === "subagent" || !["ok", "unknown"].includes(call.result.kind)) return [];
    return call.actions.flatMap((action) =>
      action.kind === "todos" && action.list === kind ? [{ ...action, call }] : [],
    );
  });
  const isSettled = ({ work, since }: CarriedWork): boolean =>
    lists.some(
      ({ call, items }) => call.at > since && (items.length === 0 || items.some((item) => keyOf(item) === keyOf(work))),
    );
  const open = (lists.at(-1)?.items ?? []).filter(({ state }) => state !== "done");
  return [
    ...carried.filter((item) => !isSettled(item)).map(({ work }) => work),
    ...open.map(({ text, state }): OpenWork => ({ kind, text, isActive: state === "active" || undefined })),
  ];
}

function keyOf({ text }: Pick<Todo, "text">): string {
  return oneLine(text.toLowerCase().replace(/[`"'.]/g, ""));
}
