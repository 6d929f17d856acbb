import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { assemble, CUT_SHORT } from "./draft/assemble.ts";
import type { Draft } from "./draft/attempts.ts";
import { factsOnlyStory } from "./draft/facts-only.ts";
import { Failure } from "./failure.ts";
import type { Repository } from "./format/types.ts";
import { writeHandoff, writeRepository } from "./format/write.ts";
import { type Observed, observe } from "./observe/observe.ts";
import type { Paths } from "./observe/paths.ts";
import { contextMark } from "./session/branch.ts";
import { checkpointsOn, pinChanges } from "./session/checkpoints.ts";
import type { Checkpoint } from "./session/entries.ts";

export interface Job {
  branch: SessionEntry[];
  paths: Paths;
  goal: string;
  trigger: Checkpoint["trigger"];
  draft(observed: Observed, goal: string): Promise<Draft>;
  repository(): Promise<Repository>;
}

export interface Made {
  checkpoint: Checkpoint;
  /** Why no model wrote it, when one was wanted. */
  cause?: string;
  warnings: string[];
}

/** session → observe → draft → format. The commands deliver. */
export async function makeHandoff({ branch, paths, trigger, ...job }: Job): Promise<Made> {
  const observed = observe(branch, paths);
  if (observed.steps.every((step) => step.kind === "note" && !step.handoff)) {
    throw new Failure("Nothing to hand off: this session is empty. Do some work first, or open another with /resume.");
  }
  const goal = observed.scrub(job.goal);
  const draft = await job.draft(observed, goal);

  const reply = draft.route === "facts" ? undefined : draft.reply;
  const stored = checkpointsOn(branch);
  // An edit to the context may have removed what an earlier checkpoint tells.
  const lastEdit = branch.findLastIndex((entry) => entry.type === "context_edit");
  const earlier = stored.findLast(({ route, at }) => route !== "facts" && at > lastEdit);
  const story = reply?.story ?? factsOnlyStory(observed, goal !== "", earlier);
  const { rules, withdrawn } = observed.rules(reply, goal);
  const handoff = assemble(observed, { story, reply, goal, rules, repository: await job.repository() });

  const reported = new Set(stored.at(-1)?.withdrawn.map(({ rule }) => rule));
  return {
    checkpoint: {
      version: 1,
      text: writeHandoff(handoff),
      repository: writeRepository(handoff.repository),
      files: handoff.files.reduce((sum, file) => sum + (file.count ?? 1), 0),
      route: draft.route,
      trigger,
      createdAt: Date.now(),
      basis: contextMark(branch),
      goal,
      pins: pinChanges(branch),
      withdrawn,
      edited: false,
    },
    cause: draft.route === "facts" && draft.cause ? observed.scrub(draft.cause) : undefined,
    warnings: [
      ...(observed.cutShort ? [CUT_SHORT] : []),
      ...withdrawn
        .filter(({ rule }) => !reported.has(rule))
        .map(
          ({ rule, words }) =>
            `Withdrawn instruction: "${rule}", because you later wrote "${words}" Use /handoff pin to keep it.`,
        ),
    ],
  };
}
