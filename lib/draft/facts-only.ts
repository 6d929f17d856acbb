import { locateHandoff } from "../format/locate.ts";
import { code, list, stringifyMarkdown, verbatim } from "../format/markdown.ts";
import { readHandoff } from "../format/read.ts";
import { blockquote, clipEnd, clipMiddle } from "../format/text.ts";
import type { Story } from "../format/types.ts";
import { readCheckOutput } from "../observe/check-output.ts";
import type { Observed } from "../observe/observe.ts";
import { isRealRequest, userRequests } from "../observe/requests.ts";
import type { Checkpoint } from "../session/entries.ts";
import type { CallStep, ReplyStep } from "../session/transcript.ts";
import { callSubject, OUTCOME_WORDS } from "./call-line.ts";

const FIRST_REQUESTS = 3;
const LATEST_MESSAGES = 6;
const LATEST_CALLS = 5;
const EARLIER_FAILURES = 3;
const SHORT_ANSWER = 80;

/** The story that the record tells by itself, for when no model writes one. */
export function factsOnlyStory(
  observed: Observed,
  hasGoal: boolean,
  checkpoint: (Checkpoint & { at: number }) | undefined,
): Story {
  const { steps, scrub } = observed;
  const quote = (label: string, text: string, limit: number): string =>
    `${label}\n\n${blockquote(clipMiddle(scrub(text).trim(), limit))}`;
  const requests = userRequests(steps);
  const latest = requests.slice(-LATEST_MESSAGES);
  const real = requests.filter(isRealRequest);
  const first = (real.length > 0 ? real : requests).slice(0, FIRST_REQUESTS);
  const replies = steps.filter((step): step is ReplyStep => step.kind === "reply" && step.text.trim() !== "");
  const last = requests.at(-1);
  const lastReply = replies.at(-1);
  // "Yes, do it" means nothing without the proposal that it answers.
  const proposal =
    last && last.text.length < SHORT_ANSWER ? replies.findLast((reply) => reply.at < last.step.at) : undefined;
  const earlier = earlierAccount(observed, checkpoint);

  const goal = first.map(({ text }, index) => quote(index === 0 ? "The user's first request:" : "Then:", text, 700));
  const status = [
    earlier && quote(earlier.label, earlier.text, 3500),
    latest.length > 0 &&
      'The user\'s latest messages, oldest first. "Answered" means that a reply came, not that the work is done.',
    ...latest.flatMap((request) => [
      request === last &&
        proposal &&
        proposal !== lastReply &&
        quote("The assistant, just before the last message:", proposal.text, 900),
      quote(request.answered ? "User (answered):" : "User (open):", request.text, request === last ? 1200 : 450),
    ]),
    lastReply &&
      quote(
        `The assistant's last reply${lastReply.stop === "stop" ? "" : " (its turn did not finish)"}:`,
        lastReply.text,
        1600,
      ),
    callList(observed, last?.step.at ?? 0),
  ].filter(Boolean);

  const context = [goal.length > 0 && "### Goal", ...goal, status.length > 0 && "### Status", ...status]
    .filter(Boolean)
    .join("\n\n");
  const failing = observed.checks().some((check) => check.result === "failed" && !check.stale);
  const next = [
    hasGoal && "That is the user's goal for this session. The rest is where the last one stopped.",
    last &&
      quote(
        last.answered
          ? "The user's last message got a reply, but the work may be unfinished:"
          : "The user's last message is still open:",
        last.text,
        600,
      ),
    !last &&
      observed.arrival &&
      quote("The task of the handoff that the last session began from:", observed.arrival.story.task, 1500),
    `Read Status${failing ? " and the failed checks" : ""}, and look at the files to see what is really done. ${
      hasGoal
        ? "Then work on the goal."
        : "Then finish what the user asked for. If nothing is left, or the last reply asks a question, wait for the user."
    }`,
  ];
  return { context, task: next.filter(Boolean).join("\n\n") };
}

/** The newest account that a model did write of this work. */
function earlierAccount(
  { steps, arrival }: Observed,
  checkpoint: (Checkpoint & { at: number }) | undefined,
): { label: string; text: string } | undefined {
  const told = ({ context, task }: Story): string =>
    `${context}\n\nTask then:\n${task}`.replace(/^(?:> ?)+|^\\(?=[>#*-])/gm, "");
  const compaction = steps.findLast((step) => step.kind === "summary" && step.of === "compaction");
  const accounts = [
    arrival && { at: arrival.at, label: "From the handoff that this work began with:", text: told(arrival.story) },
    compaction?.kind === "summary" && {
      at: compaction.at,
      label: "Pi's summary of the earlier conversation:",
      text: compaction.text.replace(/<(read|modified)-files>[\s\S]*/, ""),
    },
    checkpoint && {
      at: checkpoint.at,
      label: "From an earlier checkpoint:",
      text: told(readHandoff(locateHandoff(checkpoint.text)?.handoff ?? "").story),
    },
  ];
  const newest = accounts.filter((account) => !!account).sort((a, b) => b.at - a.at)[0];
  return newest && { ...newest, text: newest.text.replace(/^#+ (.*)/gm, "$1:") };
}

function callList({ steps, scrub }: Observed, lastRequestAt: number): string | undefined {
  const calls = steps.filter((step): step is CallStep => step.kind === "call");
  const failures = calls.slice(0, -LATEST_CALLS).filter((call) => call.at > lastRequestAt && call.outcome === "error");
  const items = [...failures.slice(0, EARLIER_FAILURES), ...calls.slice(-LATEST_CALLS)].map((call) => {
    const reading = call.outcome === "error" || call.name === "bash" ? readCheckOutput(scrub(call.output)) : undefined;
    const error =
      call.outcome === "error"
        ? (reading?.failure?.line ?? reading?.lastResort)
        : reading?.failedByVerdict && reading.failure?.line;
    const outcome = call.outcome === "ok" && error ? "exit status 0, but it printed" : OUTCOME_WORDS[call.outcome];
    const line = [
      code(`${call.by === "user" ? "!" : scrub(call.name)} ${callSubject(call, scrub, 200)}`),
      verbatim(`: ${outcome}`),
    ];
    return error ? [...line, verbatim(": "), code(clipEnd(error, 200))] : line;
  });
  const label =
    failures.length > 0 ? "Failures since the user's last message, then the last tool calls:" : "The last tool calls:";
  return items.length > 0 ? `${label}\n\n${stringifyMarkdown([list(items)])}` : undefined;
}
