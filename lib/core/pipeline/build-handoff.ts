import { randomBytes } from "node:crypto";
import { writeRepository } from "../document/sections/repository.ts";
import type { Handoff } from "../document/types.ts";
import { writeHandoff, writeSection } from "../document/write.ts";
import { collectFacts } from "../facts/collect-facts.ts";
import { verifyOnDisk } from "../facts/disk/verify.ts";
import type { Disk } from "../facts/disk.ts";
import type { Withdrawal } from "../facts/rules/rules.ts";
import type { HandoffData, HandoffLookup } from "../ledger/items.ts";
import type { SessionRecord } from "../record/record.ts";
import type { Draft } from "../story/attempts.ts";
import type { StoryInput } from "../story/requests.ts";
import { UserFacingError } from "../text/errors.ts";
import { assemble } from "./assemble.ts";
import type { Refreshable } from "./refresh.ts";
import { warningsOf } from "./warnings.ts";

export interface HandoffInput {
  record: SessionRecord;
  disk: Disk;
  /** Absent where there is no store. */
  lookup?: HandoffLookup;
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
  draft: Draft;
  withdrawn: Withdrawal[];
  warnings: string[];
}

/** record → facts → story → text. Delivering it is the caller's job. */
export async function buildHandoff({ record, disk, brief, ...input }: HandoffInput): Promise<HandoffResult> {
  if (record.steps.every((step) => step.kind === "injected" && !step.handoff)) {
    throw new UserFacingError(
      "Nothing to hand off: this session is empty. Do some work first, or open another session.",
    );
  }
  const logged = collectFacts(record, disk.home);
  const facts = await verifyOnDisk(logged, disk);
  const storyInput = { facts, goal: facts.scrub(input.goal), brief };
  const draft = await input.writeStory(storyInput);

  const reply = draft.kind === "written" ? draft.reply : undefined;
  const settled = facts.rules(reply, storyInput.goal);
  // A model takes its time, and the user may have edited meanwhile.
  const isOld = draft.kind !== "skipped" && !facts.repository.unavailable;
  const latest = isOld ? await verifyOnDisk(logged, disk, logged.checks(reply?.checks)) : facts;
  const handoff = assemble({ ...storyInput, facts: latest }, { reply, rules: settled.rules });
  const text = writeHandoff(handoff);
  const { agent, id, directory, logPath } = record.source;
  const data: HandoffData = {
    id: randomBytes(6).toString("hex"),
    createdAt: Date.now(),
    session: { agent, id, directory, logPath },
    branch: handoff.repository.branch,
    parents: [],
    goal: handoff.goal,
    hasStory: reply !== undefined,
    brief,
    text,
    items: [],
  };
  return {
    text,
    data,
    repository: writeSection("Repository", writeRepository(handoff.repository)),
    handoff,
    draft: draft.kind === "failed" ? { ...draft, cause: facts.scrub(draft.cause) } : draft,
    withdrawn: settled.withdrawn,
    warnings: warningsOf(facts, settled, draft),
  };
}
