import type { EarlierHandoff, SessionRecord } from "./record.ts";

/**
 * The earlier story to build on. One that was written for another goal may tell a side task,
 * so it serves only where nothing else tells the main work.
 */
export function earlierStory({ earlierHandoffs, steps }: SessionRecord, goal: string): EarlierHandoff | undefined {
  const stories = earlierHandoffs.filter(({ hasStory }) => hasStory);
  const fitting = stories.findLast((story) => story.goal === "" || story.goal === goal);
  const isTold = steps.some((step) =>
    step.kind === "summary" ? step.of === "compaction" : "handoff" in step && step.handoff,
  );
  return fitting ?? (isTold ? undefined : stories.at(-1));
}
