// The conversation as a list of entries, with what earlier handoffs and checkpoints add to it.
import { minuteOf } from "../../document/opening.ts";
import { readStored } from "../../document/read.ts";
import { type Excerpt, isUsers, isWithoutStory, ruleLikeExcerpts } from "../../document/sections/excerpts.ts";
import type { ReadHandoff } from "../../document/types.ts";
import type { SessionFacts } from "../../facts/collect-facts.ts";
import { incomingHandoff } from "../../ledger/incoming.ts";
import type { AnswerStep, EarlierHandoff, ReplyStep, Step, SummaryStep, UserStep } from "../../record/record.ts";
import { APPROVED_PLAN, turnsOf } from "../../record/turns.ts";
import { escapeLineStarts, oneLine, plural } from "../../text/text.ts";
import { standingOf, withoutStateBlock } from "../standing.ts";
import { callEntry, type Entry, type EntryKind, INSTRUCTION_FILE } from "./entry.ts";
import { rankRules } from "./rule-like.ts";
import { workInHand } from "./work-in-hand.ts";

export const REPEATED_REQUEST = "The request, repeated from above";
const PLAN = "A plan that the user approved";
const OLDER = "older than what follows";
const UNDELIVERED = "User (queued, not yet seen by the agent)";
/** Older reads are seldom still true, and scanning them takes time. */
const LOOKUPS_SCANNED = 50;

/** The kind of an excerpt that a handoff brought, by its label. */
const INHERITED_KINDS: [RegExp, EntryKind][] = [
  [/^\[…/, "gap"],
  [new RegExp(`${OLDER}\\)$`), "summary"],
  [/^Assistant/, "report"],
  [/^Question/, "question"],
  [/: (?:failed|interrupted|blocked)[^`]*$/, "failure"],
];

/** The whole conversation, oldest first, with the story of `checkpoint` where it was written. */
export function entriesOf(facts: SessionFacts, reader: "writer" | "successor", checkpoint?: EarlierHandoff): Entry[] {
  const { steps } = facts;
  const labels = userLabels(facts);
  const toldAfter = checkpoint && steps.findLast((step) => step.at < checkpoint.at);
  return inTellingOrder(steps).flatMap((step) => {
    const own = step.kind === "call" ? [callEntry(step, reader)] : spokenEntries(step, labels);
    return [
      ...inheritedEntries(step, reader),
      ...own.filter(({ text, subject, kind }) => subject || kind === "user" || text.trim()),
      ...(checkpoint && step === toldAfter
        ? [summary("Story of an earlier checkpoint", checkpointStory(checkpoint, reader), step)]
        : []),
    ];
  });
}

/** Marks the reads and searches that hold the code in hand, and the rules in instruction files. */
export function withWorkInHand(entries: Entry[], { steps }: SessionFacts): Entry[] {
  const work = workInHand(steps);
  const isCode = ({ kind, step }: Entry): boolean =>
    kind === "lookup" &&
    step.kind === "call" &&
    step.actions.some((action) => /^(?:read|search|shell)$/.test(action.kind));
  const scanned = new Set(entries.filter(isCode).slice(-LOOKUPS_SCANNED));
  return entries.map((entry) => {
    const { kind, step } = entry;
    if (kind === "instructions") return { ...entry, rankLines: rankRules };
    if (step.kind !== "call" || !(kind === "change" || scanned.has(entry))) return entry;
    return { ...entry, rankLines: work.rankLines(step), relevance: kind === "lookup" ? work.relevance(step) : 0 };
  });
}

/** A compaction is stored after the turns that it keeps, but tells what came before them. */
function inTellingOrder(steps: Step[]): Step[] {
  const latest = steps.findLast((step) => step.kind === "summary" && step.of === "compaction");
  if (!latest) return steps;
  const others = steps.filter((step) => step !== latest);
  const firstKept = others.findIndex((step) => step.inContext || step.at > latest.at);
  return others.toSpliced(firstKept < 0 ? others.length : firstKept, 0, latest);
}

/** Only what the last turn leaves undone is open. */
function userLabels(facts: SessionFacts): Map<Step | undefined, string> {
  const { state, asked, steers } = standingOf(facts);
  const open = [...(state === "unfinished" ? asked : []), ...steers.filter(({ isOpen }) => isOpen)];
  const past = turnsOf(facts.steps).flatMap((turn) => turn.steers);
  return new Map([
    ...past.map(({ step }) => [step, "User (while the agent worked)"] as const),
    ...open.map(({ step }) => [step, "User (open)"] as const),
  ]);
}

function spokenEntries(step: Exclude<Step, { kind: "call" }>, labels: Map<Step | undefined, string>): Entry[] {
  switch (step.kind) {
    case "user":
      return userEntries(step, labels.get(step) ?? "User");
    case "answer":
      return answerEntries(step);
    case "reply":
      return replyEntries(step);
    case "summary":
      return [summaryEntry(step)];
    case "injected": {
      if (step.from === APPROVED_PLAN) return [summary(PLAN, step.text, step)];
      const kind = INSTRUCTION_FILE.test(step.from) ? "instructions" : "notice";
      return step.handoff ? [] : [{ kind, label: "Text put in by", subject: step.from, text: step.text, step }];
    }
  }
}

function userEntries(step: UserStep, usualLabel: string): Entry[] {
  const { words, attached, images, skill, isAside, command, plan, undelivered } = step;
  const user = (label: string, rest: Partial<Entry>): Entry => ({ kind: "user", label, text: "", step, ...rest });
  const used = command?.match(/^\/[\w:-]+/)?.[0] ?? "a built-in command";
  const label = isAside
    ? `User (only as the argument of ${used}, not a request)`
    : undelivered
      ? UNDELIVERED
      : usualLabel;
  return [
    ...(skill ? [user("The user loaded the skill", { subject: skill.name })] : []),
    ...(plan ? [summary(PLAN, plan, step)] : []),
    ...(words ? [user(label, { text: words })] : []),
    ...(images > 0 ? [user(`The user attached ${plural(images, "image")}, left out here`, {})] : []),
    { kind: "notice", label: "Attached to the message", text: attached, step },
  ];
}

function answerEntries(step: AnswerStep): Entry[] {
  const { question, chosen, typed, result } = step;
  const unanswered = result ? `The tool returned: ${result}` : "No answer was given.";
  const picked = chosen.length > 0 ? `Option picked: ${chosen.join("; ")}` : !typed && unanswered;
  const text = [question, picked].filter(Boolean).join("\n");
  return [
    { kind: "question", label: "Question put to the user", text, step },
    ...(typed ? [{ kind: "user" as const, label: "User (typed as the answer)", text: typed, step }] : []),
  ];
}

function replyEntries(step: ReplyStep): Entry[] {
  const { text, end, error } = step;
  const said: Entry = { kind: end === "done" ? "report" : "remark", label: "Assistant", text, step };
  if (end !== "interrupted") return [said];
  return [said, { kind: "remark", label: "The turn broke off", subject: error ?? "interrupted", text: "", step }];
}

function summaryEntry(step: SummaryStep): Entry {
  const what = step.of === "compaction" ? "the conversation up to here" : "a branch that was left";
  return summary(`Summary of ${what}`, step.text.replace(/<(read|modified)-files>[\s\S]*/, ""), step);
}

function summary(what: string, text: string, step: Step, whose: string = "a model's words"): Entry {
  const when = step.time ? `${minuteOf(step.time)}, ` : "";
  return { kind: "summary", label: `${what} (${whose}, ${when}${OLDER})`, text, headShare: 0.7, step };
}

/** Only what the model wrote: code's state block, and what it put before the numbered steps, are left out. */
function storyOf({ story: { context, task } }: ReadHandoff): string {
  const steps = task.slice(Math.max(0, task.search(/^\d{1,3}[.)] /m)));
  return `${withoutStateBlock(context)}\n\n### Task at that time\n\n${steps}`;
}

/** A writer writes the checkpoint's items anew, while a successor gets them from the ledger. */
function checkpointStory({ text }: EarlierHandoff, reader: "writer" | "successor"): string {
  const read = readStored(text);
  const items = reader === "writer" ? read.items.filter(({ kind, date }) => kind !== "done" && !date) : [];
  return [...items.map(({ kind, text: item }) => `- (${kind}) ${item}`), storyOf(read)].join("\n");
}

/** A handoff's own excerpts are taken up one by one, so that quotes never nest. */
function inheritedEntries(step: Step, reader: "writer" | "successor"): Entry[] {
  const handoff = incomingHandoff(step);
  if (!handoff) return [];
  const { conversation, latestSteps } = handoff;
  const isNew = ({ label, text }: Excerpt): boolean =>
    label !== REPEATED_REQUEST && !conversation.some((other) => text && other.text === text);
  // Version 2 quoted code's own Task as if a model had written it.
  const quoted = [...conversation, ...latestSteps.filter(isNew)].filter(
    ({ text }) => !text.startsWith("### Task at that time"),
  );
  const ruleLike = reader === "writer" ? ruleLikeMissingFrom(quoted, handoff) : [];
  const entries = [...ruleLike, ...quoted].map((excerpt) => inherited(excerpt, step));
  return [...entries, ...ownWordsOf(handoff, step)].map((entry) => ({ ...entry, isInherited: true }));
}

function ruleLikeMissingFrom(quoted: Excerpt[], handoff: ReadHandoff): Excerpt[] {
  const said = oneLine(quoted.flatMap((excerpt) => (isUsers(excerpt) ? [excerpt.text] : [])).join(" "));
  return ruleLikeExcerpts(handoff)
    .map(({ label, text }) => {
      const missing = text.split("\n").filter((line) => !said.includes(line.slice(2)));
      return { label, text: missing.join("\n") };
    })
    .filter(({ text }) => text);
}

/** What a handoff says beside its quoted steps. Code's own Task is never passed on, since each handoff has its own. */
function ownWordsOf(handoff: ReadHandoff, step: Step): Entry[] {
  const { damaged, story, conversation, latestSteps } = handoff;
  if (damaged) return [summary("An earlier handoff that arrived damaged", damaged, step, "as it was pasted")];
  const isFactsOnly =
    isWithoutStory(handoff) || conversation.length > 0 || /^The user sent \d+ messages?, and/m.test(story.context);
  if (!isFactsOnly) return [summary("Story of an earlier handoff", storyOf(handoff), step)];
  if (conversation.length + latestSteps.length > 0) return [];
  const opening = withoutStateBlock(story.context).split(/^### (?!Goal|Status)/m)[0] ?? "";
  return [
    summary("The last turn of an earlier session", opening.replace(/^### .*\n+|^> ?/gm, ""), step, "as code quoted it"),
  ];
}

function inherited(excerpt: Excerpt, step: Step): Entry {
  const { label, text } = excerpt;
  if (isUsers(excerpt)) {
    const keepsLabel = label === UNDELIVERED || label.endsWith("not a request)");
    return { kind: "user", label: keepsLabel ? label : "User (in an earlier session)", text, step };
  }
  const kind = INHERITED_KINDS.find(([pattern]) => pattern.test(label))?.[1] ?? "command";
  return { kind, label: kind === "gap" ? label : escapeLineStarts(label), text, step };
}
