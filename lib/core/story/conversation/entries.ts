import { minuteOf } from "../../document/opening.ts";
import { readStored } from "../../document/read.ts";
import { type Excerpt, isUsers } from "../../document/sections/excerpts.ts";
import type { Story } from "../../document/types.ts";
import type { SessionFacts } from "../../facts/collect-facts.ts";
import { incomingHandoff } from "../../ledger/incoming.ts";
import type { AnswerStep, EarlierHandoff, ReplyStep, Step, SummaryStep, UserStep } from "../../record/record.ts";
import { userRequests } from "../../record/turns.ts";
import { escapeLineStarts, plural } from "../../text/text.ts";
import { callEntry, INSTRUCTION_FILE } from "./call-entry.ts";
import type { Entry, EntryKind } from "./entry.ts";

const OLDER = "older than what follows";

/** The kind of an excerpt that a handoff brought, by its label. */
const INHERITED_KINDS: [RegExp, EntryKind][] = [
  [/^Assistant/, "report"],
  [/^Question/, "question"],
  [/: (?:failed|interrupted|blocked)[^`]*$/, "failure"],
];

/** The whole conversation, oldest first, with the story of `checkpoint` where it was written. */
export function entriesOf({ steps }: SessionFacts, checkpoint?: EarlierHandoff): Entry[] {
  const open = new Set<Step>(userRequests(steps).flatMap(({ step, answered }) => (answered ? [] : [step])));
  const toldAfter = checkpoint && steps.findLast((step) => step.at < checkpoint.at);
  return inTellingOrder(steps).flatMap((step) => [
    ...inheritedEntries(step),
    ...ownEntries(step, open.has(step)).filter(({ text, subject, kind }) => subject || kind === "user" || text.trim()),
    ...(checkpoint && step === toldAfter
      ? [account("Story of an earlier checkpoint", told(readStored(checkpoint.text).story), step)]
      : []),
  ]);
}

/** A compaction is stored after the turns that it keeps, but tells what came before them. */
function inTellingOrder(steps: Step[]): Step[] {
  const latest = steps.findLast((step) => step.kind === "summary" && step.of === "compaction");
  if (!latest) return steps;
  const others = steps.filter((step) => step !== latest);
  const firstKept = others.findIndex((step) => step.inContext || step.at > latest.at);
  return others.toSpliced(firstKept < 0 ? others.length : firstKept, 0, latest);
}

function ownEntries(step: Step, isOpen: boolean): Entry[] {
  switch (step.kind) {
    case "user":
      return userEntries(step, isOpen);
    case "answer":
      return answerEntries(step);
    case "reply":
      return replyEntries(step);
    case "call":
      return [callEntry(step)];
    case "summary":
      return [summaryEntry(step)];
    case "injected": {
      const kind = INSTRUCTION_FILE.test(step.from) ? "instructions" : "notice";
      return step.handoff ? [] : [{ kind, label: "Text put in by", subject: step.from, text: step.text, step }];
    }
  }
}

function userEntries(step: UserStep, isOpen: boolean): Entry[] {
  const { words, attached, images, skill, isAside } = step;
  const user = (label: string, rest: Partial<Entry>): Entry => ({ kind: "user", label, text: "", step, ...rest });
  return [
    ...(skill ? [user("The user loaded the skill", { subject: skill.name })] : []),
    ...(words
      ? [user(isAside ? "User (after a command of the agent)" : isOpen ? "User (open)" : "User", { text: words })]
      : []),
    ...(images > 0 ? [user(`The user attached ${plural(images, "image")}, left out here`, {})] : []),
    { kind: "notice", label: "Attached to the message", text: attached, step },
  ];
}

function answerEntries(step: AnswerStep): Entry[] {
  const { question, chosen, typed } = step;
  const picked = chosen.length > 0 ? `Option picked: ${chosen.join("; ")}` : !typed && "No answer was given.";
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
  return account(`Summary of ${what}`, step.text.replace(/<(read|modified)-files>[\s\S]*/, ""), step);
}

function account(what: string, text: string, step: Step): Entry {
  const when = step.time ? `${minuteOf(step.time)}, ` : "";
  return { kind: "account", label: `${what} (a model's words, ${when}${OLDER})`, text, headShare: 0.8, step };
}

function told({ context, task }: Story): string {
  return `${context}\n\n### Task at that time\n\n${task}`;
}

/** A handoff's own excerpts are taken up one by one, so that quotes never nest. */
function inheritedEntries(step: Step): Entry[] {
  const arrival = incomingHandoff(step);
  if (!arrival) return [];
  const { story, conversation, latestSteps, damaged } = arrival;
  const excerpts = [...conversation, ...latestSteps.filter(({ text }) => !conversation.some((e) => e.text === text))];
  const whole = conversation.length > 0 ? `### Task at that time\n\n${story.task}` : told(story);
  const entries = [
    ...excerpts.filter(({ label }) => !label.startsWith("[…")).map((excerpt) => inherited(excerpt, step)),
    account("From the handoff that this session began with", damaged ?? whole, step),
  ];
  return entries.map((entry) => ({ ...entry, isInherited: true }));
}

function inherited(excerpt: Excerpt, step: Step): Entry {
  const { label, text } = excerpt;
  if (isUsers(excerpt)) return { kind: "user", label: "User (in an earlier session)", text, step };
  const kind = isAccount(excerpt)
    ? "account"
    : (INHERITED_KINDS.find(([pattern]) => pattern.test(label))?.[1] ?? "command");
  return { kind, label: escapeLineStarts(label), text, step };
}

export function isAccount({ label }: Excerpt): boolean {
  return label.endsWith(`${OLDER})`);
}
