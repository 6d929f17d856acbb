import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { IncomingHandoff } from "../../ledger/incoming.ts";
import type { CallStep, Step } from "../../record/record.ts";
import { stringsIn } from "../../record/texts.ts";
import { runningJobs } from "./running-jobs.ts";
import { shellJobs } from "./shell-jobs.ts";
import { openTodos } from "./todos.ts";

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
