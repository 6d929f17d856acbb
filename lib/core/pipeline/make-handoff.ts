import { writeRepository } from "../document/sections/repository.ts";
import type { Handoff } from "../document/types.ts";
import { writeHandoff, writeSection } from "../document/write.ts";
import { collectFacts } from "../facts/collect-facts.ts";
import type { Disk } from "../facts/disk.ts";
import type { Withdrawal } from "../facts/rules/rules.ts";
import { witness } from "../facts/witness/witness.ts";
import { earlierStory } from "../record/earlier-story.ts";
import type { SessionRecord } from "../record/record.ts";
import type { Draft } from "../story/draft.ts";
import { factsOnlyStory } from "../story/facts-only.ts";
import type { Commission } from "../story/requests.ts";
import { UserFacingError } from "../text/errors.ts";
import { assemble } from "./assemble.ts";
import type { Refreshable } from "./refresh.ts";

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
      "Nothing to hand off: this session is empty. Do some work first, or open another with /resume.",
    );
  }
  const logged = collectFacts(record, disk.home);
  const facts = await witness(logged, disk);
  const goal = facts.scrub(input.goal);
  const draft = await input.writeStory({ facts, goal, brief });

  const reply = draft.kind === "written" ? draft.reply : undefined;
  const earlier = earlierStory(record, goal);
  const story = reply?.story ?? factsOnlyStory(facts, goal !== "", earlier);
  const { rules, withdrawn } = facts.rules(reply, goal);
  // A model takes its time, and the user may have edited meanwhile.
  const isOld = draft.kind !== "skipped" && !facts.repository.unavailable;
  const latest = isOld ? await witness(logged, disk, logged.checks(reply?.checks)) : facts;
  const handoff = assemble(latest, { story, reply, goal, rules });

  const reported = new Set(record.earlierHandoffs.at(-1)?.withdrawn.map(({ rule }) => rule));
  return {
    text: writeHandoff(handoff),
    repository: writeSection("Repository", writeRepository(handoff.repository)),
    handoff,
    draft: draft.kind === "failed" ? { ...draft, cause: facts.scrub(draft.cause) } : draft,
    withdrawn,
    warnings: [...record.problems, ...withdrawn.filter(({ rule }) => !reported.has(rule)).map(withdrawalWarning)],
  };
}

function withdrawalWarning({ rule, words }: Withdrawal): string {
  return `Withdrawn instruction: "${rule}", because you later wrote "${words}" Use /handoff pin to keep it.`;
}
