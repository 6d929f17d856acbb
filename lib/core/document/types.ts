import type { Answer } from "./sections/answers.ts";
import type { Check } from "./sections/checks.ts";
import type { Excerpt } from "./sections/excerpts.ts";
import type { FileFact } from "./sections/files.ts";
import type { OpenWork } from "./sections/in-progress.ts";
import type { Origin, Repository } from "./sections/repository.ts";
import type { Rule } from "./sections/rules.ts";
import type { Skill } from "./sections/skills.ts";

/** Markdown for the two parts that code does not own. */
export interface Story {
  context: string;
  task: string;
}

export interface Handoff {
  /** The opening lines, and remarks on what is missing. */
  labels: string[];
  story: Story;
  goal: string;
  rules: Rule[];
  answers: Answer[];
  inProgress: OpenWork[];
  checks: Check[];
  /** In place of a story. */
  conversation?: Excerpt[];
  latestSteps?: Excerpt[];
  repository: Repository;
  /** Oldest first. */
  files: FileFact[];
  skills: Skill[];
  /** The size in characters to stay under, by leaving out what matters least. */
  usualSize?: number;
}

/** The facts in a handoff's text. */
export interface ReadHandoff
  extends Pick<Handoff, "story" | "rules" | "answers" | "inProgress" | "checks" | "files" | "skills"> {
  conversation: Excerpt[];
  latestSteps: Excerpt[];
  origin: Origin;
  /** Its text, when it was cut short or has lost so much of its form that facts are missing here. */
  damaged?: string;
}
