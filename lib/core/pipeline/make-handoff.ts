import { writeRepository } from "../document/sections/repository.ts";
import type { Handoff } from "../document/types.ts";
import { writeHandoff, writeSection } from "../document/write.ts";
import { collectFacts } from "../facts/collect-facts.ts";
import type { Disk } from "../facts/disk.ts";
import type { Withdrawal } from "../facts/rules/rules.ts";
import { witness } from "../facts/witness/witness.ts";
import type { SessionRecord } from "../record/record.ts";
import type { Draft } from "../story/draft.ts";
import type { Commission } from "../story/requests.ts";
import { UserFacingError } from "../text/errors.ts";
import { assemble } from "./assemble.ts";
import type { Refreshable } from "./refresh.ts";
import { warningsOf } from "./warnings.ts";

export interface HandoffInput {
  record: SessionRecord;
  disk: Disk;
  goal: string;
  /** The short form. */
  brief: boolean;
  writeStory(commission: Commission): Promise<Draft>;
}

export interface HandoffResult extends Refreshable {
  /** What `text` was written from. */
  handoff: Handoff;
  draft: Draft;
  withdrawn: Withdrawal[];
  warnings: string[];
}

/** record → facts → story → text. Delivering it is the caller's job. */
export async function makeHandoff({ record, disk, brief, ...input }: HandoffInput): Promise<HandoffResult> {
  if (record.steps.every((step) => step.kind === "injected" && !step.handoff)) {
    throw new UserFacingError(
      "Nothing to hand off: this session is empty. Do some work first, or open another session.",
    );
  }
  const logged = collectFacts(record, disk.home);
  const facts = await witness(logged, disk);
  const commission = { facts, goal: facts.scrub(input.goal), brief };
  const draft = await input.writeStory(commission);

  const reply = draft.kind === "written" ? draft.reply : undefined;
  const settled = facts.rules(reply, commission.goal);
  // A model takes its time, and the user may have edited meanwhile.
  const isOld = draft.kind !== "skipped" && !facts.repository.unavailable;
  const latest = isOld ? await witness(logged, disk, logged.checks(reply?.checks)) : facts;
  const handoff = assemble({ ...commission, facts: latest }, { reply, rules: settled.rules });
  return {
    text: writeHandoff(handoff),
    repository: writeSection("Repository", writeRepository(handoff.repository)),
    handoff,
    draft: draft.kind === "failed" ? { ...draft, cause: facts.scrub(draft.cause) } : draft,
    withdrawn: settled.withdrawn,
    warnings: warningsOf(facts, settled, draft),
  };
}
