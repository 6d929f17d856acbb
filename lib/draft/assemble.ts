import type { Scrub } from "../format/redact.ts";
import { clipEnd, clipMiddle, oneLine } from "../format/text.ts";
import type { Handoff, Repository, Rule, Story } from "../format/types.ts";
import type { Observed } from "../observe/observe.ts";
import type { Reply } from "./reply.ts";

export const CUT_SHORT =
  "The session file is damaged and its history starts late, so earlier files and instructions may be missing.";

export interface Parts {
  story: Story;
  /** Absent when no model wrote the story. */
  reply?: Reply;
  goal: string;
  rules: Rule[];
  repository: Repository;
}

/** Puts facts and story together. Every piece passes the scrubber before anything is shortened or escaped. */
export function assemble(observed: Observed, { story, reply, goal, rules, repository }: Parts): Handoff {
  const { paths, scrub } = observed;
  const clean = (text: string): string => paths.hideHome(scrub(text));
  const notes = new Map([...(reply?.notes ?? [])].map(([name, note]) => [paths.resolve(name), note]));
  return {
    labels: [
      ...(reply
        ? []
        : ["Facts-only handoff, written without a model: it quotes the session and does not interpret it."]),
      ...(observed.cutShort ? [CUT_SHORT] : []),
    ],
    story: { context: clean(story.context), task: clean(story.task) },
    goal,
    rules,
    checks: observed.checks(reply?.checks).map((check) => ({
      ...check,
      command: clipMiddle(clean(check.command), 240),
      errorLine: check.errorLine && clipEnd(clean(check.errorLine), 240),
    })),
    repository: scrubRepository(repository, scrub),
    files: observed.files.map((file) => {
      const note = notes.get(paths.resolve(file.path)) || file.note;
      return { ...file, path: scrub(file.path), note: note && clipEnd(oneLine(clean(note)), 200) };
    }),
    skills: observed.skills.map(({ name, path }) => ({ name: scrub(name), path: path && scrub(path) })),
  };
}

export function scrubRepository(repository: Repository, scrub: Scrub): Repository {
  const { directory, sessionId, branch, uncommitted } = repository;
  return {
    ...repository,
    directory: scrub(directory),
    sessionId: scrub(sessionId),
    branch: branch && scrub(branch),
    uncommitted: uncommitted?.map((file) => ({ ...file, path: scrub(file.path) })),
  };
}
