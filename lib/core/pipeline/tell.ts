import type { Story } from "../document/types.ts";
import { factsOnlyStory } from "../story/facts-only.ts";
import { quotationMarker } from "../story/quotations.ts";
import type { Reply } from "../story/reply.ts";
import type { StoryInput } from "../story/requests.ts";

/** What a handoff tells, beside the facts that it lists. */
export interface Telling {
  story: Story;
  /** The model's notes, by the name that it gave the file. */
  notes: Map<string, string>;
}

/** Checks the model's story against the session, or else lets the session speak for itself. */
export function tell(storyInput: StoryInput, reply: Reply | undefined): Telling {
  const { facts, goal } = storyInput;
  if (!reply) return { story: factsOnlyStory(storyInput), notes: new Map() };

  const mark = quotationMarker(facts, goal);
  const checked = (text: string): string => mark(facts.clean(text));
  return {
    story: { context: checked(reply.story.context), task: checked(reply.story.task) },
    notes: new Map([...reply.notes].map(([name, note]) => [name, checked(note)])),
  };
}
