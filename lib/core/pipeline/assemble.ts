import { cleanAnswer } from "../document/sections/answers.ts";
import { cleanOpenWork } from "../document/sections/in-progress.ts";
import { scrubRepository } from "../document/sections/repository.ts";
import type { Rule } from "../document/sections/rules.ts";
import type { Handoff, Story } from "../document/types.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import type { Reply } from "../story/reply.ts";
import { clipEnd, clipMiddle, oneLine } from "../text/text.ts";

export interface Parts {
  story: Story;
  /** Absent when no model wrote the story. */
  reply?: Reply;
  goal: string;
  rules: Rule[];
}

/** Puts facts and story together. Every piece passes the scrubber before anything is shortened or escaped. */
export function assemble(facts: SessionFacts, { story, reply, goal, rules }: Parts): Handoff {
  const { paths, scrub } = facts;
  const clean = (text: string): string => paths.hideHome(scrub(text));
  const notes = new Map([...(reply?.notes ?? [])].map(([name, note]) => [paths.resolve(name), note]));
  return {
    labels: [
      ...(reply
        ? []
        : ["Facts-only handoff, written without a model: it quotes the session and does not interpret it."]),
      ...facts.record.problems.map(clean),
    ],
    story: { context: clean(story.context), task: clean(story.task) },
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
    repository: scrubRepository(facts.repository, scrub),
    files: facts.files.map((file) => {
      const note = notes.get(paths.resolve(file.path)) || file.note;
      return { ...file, path: scrub(file.path), note: note && clipEnd(oneLine(clean(note)), 200) };
    }),
    skills: facts.skills.map(({ name, path }) => ({ name: scrub(name), path: path && scrub(path) })),
  };
}
