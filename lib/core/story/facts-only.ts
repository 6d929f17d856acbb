import { quoteExcerpt } from "../document/sections/excerpts.ts";
import type { Story } from "../document/types.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import type { Step } from "../record/record.ts";
import { isRealRequest, latestRequest, type UserRequest, userRequests } from "../record/requests.ts";
import { plural } from "../text/text.ts";
import { callEntry } from "./conversation/call-entry.ts";
import { excerptMaker } from "./conversation/fit.ts";
import { openFailures } from "./open-failures.ts";
import type { StoryInput } from "./requests.ts";

const SHORT_ANSWER = 80;
const MAX_FAILURES = 3;

type Quote = (label: string, text: string, step: Step) => string;

/** The little that the record can say by itself. The conversation is quoted in a section of its own. */
export function factsOnlyStory({ facts, goal, brief }: StoryInput): Story {
  const hasGoal = goal !== "";
  const excerptOf = excerptMaker(facts);
  const quote: Quote = (label, text, step) =>
    quoteExcerpt(excerptOf({ kind: "report", label, text, step }, brief ? 350 : 700));
  const requests = userRequests(facts.steps);
  const failures = openFailures(facts.steps, latestRequest(facts.steps)?.step.at ?? 0)
    .slice(-MAX_FAILURES)
    .map((call) => quoteExcerpt(excerptOf(callEntry(call), 200)));
  const task = [
    hasGoal && "That is the user's goal for this session. The rest is where the last one stopped.",
    ...whatWasAsked(facts, requests, quote),
    failures.length > 0 && "These calls failed, and none like them succeeded later, so the work looks unfinished:",
    ...failures,
    nextSteps(facts, hasGoal),
  ];
  const context = [...goalOf(facts, requests, quote), "### Status", statusOf(facts.steps, requests)];
  return { context: context.join("\n\n"), task: task.filter(Boolean).join("\n\n") };
}

function goalOf({ arrival, steps: [step] }: SessionFacts, requests: UserRequest[], quote: Quote): string[] {
  const first = requests.find(isRealRequest) ?? requests[0];
  const inherited = arrival?.story.context.split(/^### Goal\s*$/m)[1]?.split(/^### /m)[0];
  const beganWithIt = arrival && arrival.at < (first?.step.at ?? Number.POSITIVE_INFINITY);
  if (step && inherited && beganWithIt) {
    const unquoted = inherited.replace(/^.*:\n+(?=>)|^>(?: `{3,}$| ?)/gm, "").trim();
    return ["### Goal", quote("From the handoff that this session began with", unquoted, step)];
  }
  return first ? ["### Goal", quote("The user's first request", first.text, first.step)] : [];
}

function statusOf(steps: Step[], requests: UserRequest[]): string {
  const last = steps.findLast((step) => step.kind === "reply" || (step.kind === "user" && !step.isAside));
  const isOver = last?.kind === "reply" && last.end === "done";
  return [
    `The user sent ${plural(requests.length, "message")}, and the last turn ${isOver ? "ended with a reply" : "did not finish"}.`,
    'In the record below, later messages outrank earlier ones. One marked "open" got no full reply; a reply does not prove that the work is done.',
  ].join(" ");
}

function whatWasAsked({ steps, arrival }: SessionFacts, requests: UserRequest[], quote: Quote): string[] {
  const [request, last] = [latestRequest(steps), requests.at(-1)];
  const handedTask = arrival?.story.task;
  const handed = steps[0] && handedTask && (!request || !isRealRequest(request));
  const quotes =
    handed && steps[0] ? [quote("The task of the handoff that the last session began from", handedTask, steps[0])] : [];
  if (!request || !last) return quotes;

  const state = last.answered ? "got a reply, but the work may be unfinished" : "is still open";
  // "Yes, do it" means nothing without the proposal that it answers.
  const before = steps.findLast((step) => step.kind === "reply" && step.text.trim() && step.at < last.step.at);
  const proposal = before?.kind === "reply" && last.text.length < SHORT_ANSWER ? before : undefined;
  return [
    ...quotes,
    ...(request.step === last.step ? [] : [quote("The user's latest request", request.text, request.step)]),
    ...(proposal ? [quote("The assistant, just before the last message", proposal.text, proposal)] : []),
    quote(`The user's last message ${state}`, last.text, last.step),
  ];
}

function nextSteps(facts: SessionFacts, hasGoal: boolean): string {
  const failing = facts.checks().some((check) => check.result === "failed" && !check.stale);
  const then = hasGoal
    ? "Work on the goal."
    : "Finish what the user asked for. If nothing is left, or the last reply asked for the user's decision, wait for the user.";
  return `1. Read the record above${failing ? " and the failed checks" : ""}, and look at the files to see what is really done.\n2. ${then}`;
}
