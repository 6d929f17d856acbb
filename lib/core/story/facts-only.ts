import { readStored } from "../document/read.ts";
import type { Story } from "../document/types.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import type { EarlierHandoff, ReplyStep } from "../record/record.ts";
import { isRealRequest, userRequests } from "../record/requests.ts";
import { blockquote, clipMiddle } from "../text/text.ts";
import { lastCalls, unresolvedFailures } from "./call-lists.ts";

const FIRST_REQUESTS = 3;
const LATEST_MESSAGES = 6;
const SHORT_ANSWER = 80;

/** The story that the record tells by itself, for when no model writes one. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function factsOnlyStory(facts: SessionFacts, hasGoal: boolean, checkpoint: EarlierHandoff | undefined): Story {
  const { steps, scrub } = facts;
  const quote = (label: string, text: string, limit: number): string =>
    `${label}\n\n${blockquote(
      clipMiddle(
        scrub(text)
          .replace(/(?<=\S)[ \t]{3,}/g, " ")
          .trim(),
        limit,
      ),
    )}`;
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
  const earlier = earlierAccount(facts, checkpoint);

  const goal = first.map(({ text }, index) => quote(index === 0 ? "The user's first request:" : "Then:", text, 700));
  if (requests.length > FIRST_REQUESTS + LATEST_MESSAGES) {
    goal.push(
      `That is where it began. The user sent ${requests.length} messages in all; the latest, under Status, say what is wanted now.`,
    );
  }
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
        `The assistant's last reply${lastReply.end === "done" ? "" : " (its turn did not finish)"}:`,
        lastReply.text,
        1600,
      ),
    lastCalls(facts, last?.step.at ?? 0),
  ].filter(Boolean);

  const context = [goal.length > 0 && "### Goal", ...goal, status.length > 0 && "### Status", ...status]
    .filter(Boolean)
    .join("\n\n");
  const failing = facts.checks().some((check) => check.result === "failed" && !check.stale);
  const unresolved = last && unresolvedFailures(facts, last.step.at);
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
    unresolved &&
      `After it these calls failed, and none like them succeeded later, so the request looks unfinished:\n\n${unresolved}`,
    !last &&
      facts.arrival &&
      quote("The task of the handoff that the last session began from:", facts.arrival.story.task, 1500),
    `Read Status${failing ? " and the failed checks" : ""}, and look at the files to see what is really done. ${
      hasGoal
        ? "Then work on the goal."
        : "Then finish what the user asked for. If nothing is left, or the last reply asked for the user's decision, wait for the user."
    }`,
  ];
  return { context, task: next.filter(Boolean).join("\n\n") };
}

/** The newest account that a model did write of this work. */
function earlierAccount(
  { steps, arrival }: SessionFacts,
  checkpoint: EarlierHandoff | undefined,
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
      text: told(readStored(checkpoint.text).story),
    },
  ];
  const newest = accounts.filter((account) => !!account).sort((a, b) => b.at - a.at)[0];
  return newest && { ...newest, text: newest.text.replace(/^#+ (.*)/gm, "$1:") };
}
