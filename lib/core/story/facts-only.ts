import { isWithoutStory, quoteExcerpt } from "../document/sections/excerpts.ts";
import type { Story } from "../document/types.ts";
import { clipMiddle, clipStart } from "../text/text.ts";
import { ruleLikeSection } from "./conversation/rule-like.ts";
import type { StoryInput } from "./requests.ts";
import { askedExcerpts, cautions, LABELS, type Standing, standingOf, stateBlock } from "./standing.ts";

/** The state, the request and the end of the last reply stand within this many characters. */
const TOP = 2000;
/** Kept free in it for the opening lines and the headings. */
const OPENING = 360;
const LEAST_FOR_REPLY = 450;
const MAX_STEERS = 4;
/** In characters. */
const BRIEF_REQUEST = 2500;
const SIZES = {
  full: { steer: 600, plan: 6000, ruleLike: 3600 },
  brief: { steer: 300, plan: 1500, ruleLike: 1500 },
};

/** What stands in for a story: the last turn, and the user's sentences that sound like rules. */
export function factsOnlyStory(input: StoryInput): Story {
  const { facts, goal, brief } = input;
  const standing = standingOf(facts);
  const sizes = SIZES[brief ? "brief" : "full"];
  const block = stateBlock(input, false);
  const room = TOP - OPENING - block.length - facts.record.problems.join("\n\n").length;
  const quote = (label: string, text: string, limit: number): string =>
    quoteExcerpt({ label, text: clipMiddle(facts.clean(text), limit) });

  const { asked, state, steers, undelivered, mode, others = [] } = standing;
  const [first] = asked;
  const reply = facts.clean(standing.reply ?? "");
  const request = within(room - Math.min(LEAST_FOR_REPLY, reply.length + 60), (limit) =>
    askedExcerpts(asked, facts, limit).map(quoteExcerpt).join("\n\n"),
  );
  const label = state === "answered" ? LABELS.reply : LABELS.remark;
  const status = [
    reply && within(room - request.length, (limit) => quoteExcerpt({ label, text: clipStart(reply, limit) })),
    ...steers
      .slice(-MAX_STEERS)
      .map(({ text, isOpen }) => quote(isOpen ? LABELS.openSteer : LABELS.pastSteer, text, sizes.steer)),
    ...undelivered.slice(-MAX_STEERS).map((text) => quote(LABELS.undelivered, text, sizes.steer * 2)),
    // The short form quotes no steps, which would have the rest of a long request.
    brief &&
      first &&
      !request.includes(lastLine(facts.clean(first.text))) &&
      quote(LABELS.whole, first.text, BRIEF_REQUEST),
    mode?.pendingPlan && quote(LABELS.pendingPlan, mode.pendingPlan, sizes.plan),
    ...others.map((other) => quote(LABELS[other.state], other.request, sizes.steer)),
  ].filter(Boolean);

  const context = [
    block,
    ...(request ? ["### Goal", request] : []),
    "### Status",
    status.join("\n\n") || "The agent has said nothing in this turn.",
    ...ruleLikeSection(facts, sizes.ruleLike),
  ];
  const steps = [...cautions(standing, facts, goal !== ""), ...nextSteps(standing, input)];
  return { context: context.join("\n\n"), task: steps.map((step, index) => `${index + 1}. ${step}`).join("\n") };
}

function lastLine(text: string): string {
  return text.trim().split("\n").at(-1) ?? "";
}

/** The longest rendering that fits. Labels and quote marks take room that only rendering shows. */
function within(room: number, render: (limit: number) => string): string {
  const least = 200;
  for (let limit = Math.max(room, least); ; ) {
    const text = render(limit);
    if (text.length <= room || limit === least) return text;
    limit = Math.max(least, limit - Math.max(20, Math.ceil((text.length - room) / 2)));
  }
}

function nextSteps(
  { state, asked, mode, undelivered, others = [] }: Standing,
  { facts, goal, brief }: StoryInput,
): string[] {
  if (goal) return ["Work on that goal of the user's. The rest of this handoff is where the last session stopped."];
  if (undelivered.length > 0 && state === "answered") return ["Then wait for the user."];
  if (state === "answered")
    return ["Wait for the user: the last request was answered. Repeat nothing, and take up no offer unless they ask."];

  const failing = facts.checks().some((check) => check.result === "failed" && !check.stale);
  const isInherited = asked.every(({ step }) => !step);
  const hasSteps =
    isInherited && facts.arrivals.some((handoff) => !isWithoutStory(handoff) && handoff.conversation.length === 0);
  const what = asked.some(({ role }) => role === "offer") ? "the accepted offer" : "the request";
  return [
    `See what is already done, in the record above${failing ? ", the failed checks" : ""} and the files. Do not repeat it.`,
    asked.length > 0
      ? `Go on ${mode ? "planning for" : "with"} ${what} under Goal, from where the agent stopped.`
      : "The log holds no request, so ask the user what to do.",
    ...(asked.some(({ role }) => role === "broken off")
      ? ["Then finish what it broke in on, unless it replaced that."]
      : []),
    ...(hasSteps && !brief
      ? ["The steps that the earlier handoff planned stand with its story, under Conversation."]
      : []),
    ...(others.some((other) => other.state === "unfinished")
      ? ["Then go on with the other unfinished work under Status."]
      : []),
  ];
}
