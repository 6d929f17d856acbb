import { writeOpening } from "../document/opening.ts";
import { cleanAnswer } from "../document/sections/answers.ts";
import { cleanOpenWork } from "../document/sections/in-progress.ts";
import { scrubRepository } from "../document/sections/repository.ts";
import type { Rule } from "../document/sections/rules.ts";
import type { Handoff } from "../document/types.ts";
import { roomIn, USUAL_SIZE } from "../document/write.ts";
import { unfinishedImages } from "../record/requests.ts";
import { excerptsOf } from "../story/excerpts.ts";
import { lastingItems, stillHolding, withLastingItems } from "../story/lasting.ts";
import type { Reply } from "../story/reply.ts";
import type { StoryInput } from "../story/requests.ts";
import { clipEnd, clipMiddle, plural } from "../text/text.ts";
import { notedFiles } from "./noted-files.ts";
import { tell } from "./tell.ts";

export interface Parts {
  /** Absent when no model wrote the story. */
  reply?: Reply;
  rules: Rule[];
}

/** Puts facts and story together. Every piece passes the scrubber before anything is shortened or escaped. */
export function assemble(storyInput: StoryInput, { reply, rules }: Parts): Handoff {
  const { facts, goal, brief } = storyInput;
  const { clean, scrub, record } = facts;
  const { story, notes } = tell(storyInput, reply);
  const opening = writeOpening({
    hasStory: reply !== undefined,
    agentName: record.source.agentName,
    madeAt: Date.now(),
    lastActive: record.steps.findLast(({ time }) => time)?.time,
  });
  const handoff: Handoff = {
    labels: [opening, ...record.problems.map(clean), ...imagesLabel(unfinishedImages(record.steps))],
    story,
    usualSize: USUAL_SIZE[brief ? "brief" : reply ? "story" : "factsOnly"],
    goal,
    rules,
    answers: facts.answers.map((answer) => cleanAnswer(answer, clean)),
    inProgress: facts.inProgress.map((work) => cleanOpenWork(work, clean)),
    checks: facts.checks(reply?.checks).map((check) => ({
      ...check,
      command: clipMiddle(clean(check.command), 240),
      errorLine: check.errorLine && clipEnd(clean(check.errorLine), 240),
      failures: check.failures?.map(({ name, place, message }) => ({
        name: clipMiddle(clean(name), 200),
        place: place && clipMiddle(clean(place), 200),
        message: message && clipEnd(clean(message), 240),
      })),
    })),
    repository: scrubRepository(facts.repository, clean),
    files: notedFiles(facts, notes),
    skills: facts.skills.map(({ name, path }) => ({ name: scrub(name), path: path && scrub(path) })),
  };
  const told = reply ? withEarlierItems(handoff, storyInput, reply) : handoff;
  return { ...told, ...excerptsOf(storyInput, reply !== undefined, roomIn(told)) };
}

/** An item that is left out is gone for good, so the quoted steps keep only their least. */
function withEarlierItems(handoff: Handoff, storyInput: StoryInput, { outdated }: Reply): Handoff {
  const { story } = handoff;
  const earlier = lastingItems(storyInput.facts, storyInput.brief);
  if (earlier.length === 0) return handoff;
  const holding = stillHolding(earlier, story.context, outdated);
  const room = roomIn({ ...handoff, ...excerptsOf(storyInput, true, 0) });
  return { ...handoff, story: { ...story, context: withLastingItems(story.context, holding, room) } };
}

/** The same text is copied, and given to a new Pi session together with the images. */
function imagesLabel(count: number): string[] {
  const label = `The unfinished request had ${plural(count, "image")}, left behind unless attached to this conversation. Ask the user for what is missing.`;
  return count > 0 ? [label] : [];
}
