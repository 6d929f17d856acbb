import { randomBytes } from "node:crypto";
import { DAMAGED_PASTE } from "../document/read.ts";
import { writeRepository } from "../document/sections/repository.ts";
import type { Handoff } from "../document/types.ts";
import { writeHandoff, writeSection } from "../document/write.ts";
import { collectFacts, type SessionFacts } from "../facts/collect-facts.ts";
import { verifyOnDisk } from "../facts/disk/verify.ts";
import type { Disk } from "../facts/disk.ts";
import type { HandoffData, HandoffLookup } from "../ledger/items.ts";
import { MAX_LIST_ITEMS, type SettledLedger } from "../ledger/ledger.ts";
import type { Change, Withdrawal } from "../ledger/verdicts.ts";
import type { SessionRecord } from "../record/record.ts";
import type { Draft } from "../story/attempts.ts";
import { quotationMarker } from "../story/quotations.ts";
import type { Reply } from "../story/reply.ts";
import type { StoryInput } from "../story/requests.ts";
import { type TurnSummary, turnSummary } from "../story/standing.ts";
import { UserFacingError } from "../text/errors.ts";
import { clipEnd, oneLine } from "../text/text.ts";
import { assemble } from "./assemble.ts";
import type { Refreshable } from "./refresh.ts";

export interface HandoffInput {
  record: SessionRecord;
  disk: Disk;
  /** Absent where there is no store. */
  lookup?: HandoffLookup;
  /** False if the caller reads the store but will not put this handoff into it. */
  isStored?: boolean;
  goal: string;
  /** The short form. */
  brief: boolean;
  writeStory(storyInput: StoryInput): Promise<Draft>;
}

export interface HandoffResult extends Refreshable {
  /** What `text` was written from. */
  handoff: Handoff;
  /** For the store. */
  data: HandoffData;
  turn: TurnSummary;
  draft: Draft;
  withdrawn: Withdrawal[];
  warnings: string[];
}

/** record → facts → story → text. Delivering it is the caller's job. */
export async function buildHandoff({ disk, brief, lookup, ...input }: HandoffInput): Promise<HandoffResult> {
  if (input.record.steps.every((step) => step.kind === "injected" && !step.handoff)) {
    throw new UserFacingError(
      "Nothing to hand off: this session is empty. Do some work first, or open another session.",
    );
  }
  const logged = collectFacts(input.record, disk.home, lookup);
  const facts = await verifyOnDisk(logged, disk);
  const goal = facts.scrub(input.goal);
  const draft = await input.writeStory({ facts, goal, brief });

  const reply = draft.kind === "written" ? checkedReply(draft.reply, facts, goal) : undefined;
  const ledger = facts.ledger({ proposals: reply, goal });
  // A model takes its time, and the user may have edited meanwhile.
  const isOld = draft.kind !== "skipped" && !facts.repository.unavailable;
  const latest = isOld ? await verifyOnDisk(logged, disk, logged.checks(reply?.checks)) : facts;
  const id = randomBytes(6).toString("hex");
  const isStored = input.isStored ?? lookup !== undefined;
  const { handoff, items } = assemble({ facts: latest, goal, brief }, { id, reply, ledger, isStored });
  const text = writeHandoff(handoff);

  const { agent, id: sessionId, directory, logPath } = facts.record.source;
  const data: HandoffData = {
    id,
    createdAt: Date.now(),
    session: { agent, id: sessionId, directory, logPath },
    branch: handoff.repository.branch,
    parents: [...new Set(facts.arrivals.flatMap((arrival) => arrival.id ?? []))],
    goal,
    hasStory: reply !== undefined,
    brief,
    text,
    items,
  };
  const withdrawn = ledger.changes.flatMap(({ item, words }) =>
    item.kind === "rule" && words ? [{ rule: item.text, words }] : [],
  );
  return {
    text,
    data,
    repository: writeSection("Repository", writeRepository(handoff.repository)),
    handoff,
    turn: turnSummary(latest),
    draft: draft.kind === "failed" ? { ...draft, cause: facts.scrub(draft.cause) } : draft,
    withdrawn: [...(facts.record.earlierHandoffs.at(-1)?.withdrawn ?? []), ...withdrawn],
    warnings: warningsAbout(facts, ledger, draft),
  };
}

/** Redacts a model's text, and marks each quotation in it that the session does not have. */
function checkedReply(reply: Reply, facts: SessionFacts, goal: string): Reply {
  const mark = quotationMarker(facts, goal);
  const checked = (text: string): string => mark(facts.clean(text));
  return {
    ...reply,
    story: { context: checked(reply.story.context), task: checked(reply.story.task) },
    items: reply.items?.map(({ kind, text }) => ({ kind, text: checked(text) })),
    notes: new Map([...reply.notes].map(([name, note]) => [name, checked(note)])),
  };
}

/** What the user should know about a handoff, in their words. */
function warningsAbout(
  { record, arrivals }: SessionFacts,
  { changes, cutLists }: SettledLedger,
  draft: Draft,
): string[] {
  const seenShare = (draft.kind === "written" ? draft.seenShare : undefined) ?? 1;
  const percent = Math.max(1, Math.floor(seenShare * 100));
  const sawPart = `The model saw only part of this long session (${percent}% of its text), with your messages and the latest work first. Check the story for gaps.`;
  return [
    ...record.problems,
    ...(arrivals.some(({ damaged }) => damaged) ? [DAMAGED_PASTE] : []),
    ...(seenShare < 1 ? [sawPart] : []),
    ...cutLists.map((quote) => `Only the first ${MAX_LIST_ITEMS} items under "${quote}" became rules. Pin the others.`),
    ...changes.map(describeChange),
  ];
}

function describeChange({ item, words }: Change): string {
  const what = `${item.kind === "rule" ? "instruction" : item.kind}: "${clipEnd(oneLine(item.text), 200)}"`;
  if (words) return `Withdrawn ${what}, because you later wrote "${words}" Pin it to keep it.`;
  const reason = item.reason ? ` (${item.reason})` : "";
  return item.state === "doubted"
    ? `Perhaps spent ${what}${reason}. It leaves if the next handoff's writer agrees. Pin it to keep it.`
    : `Spent ${what}${reason}. Two writers agreed, so it has left. Pin it to bring it back.`;
}
