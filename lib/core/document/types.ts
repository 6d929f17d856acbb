import type { Answer } from "./sections/answers.ts";
import type { Check } from "./sections/checks.ts";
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
  /** Lines above the story, such as "written without a model". */
  labels: string[];
  story: Story;
  goal: string;
  rules: Rule[];
  answers: Answer[];
  inProgress: OpenWork[];
  checks: Check[];
  repository: Repository;
  /** Oldest first. */
  files: FileFact[];
  skills: Skill[];
}

/** The facts in a handoff's text. */
export interface ReadHandoff
  extends Pick<Handoff, "story" | "rules" | "answers" | "inProgress" | "checks" | "files" | "skills"> {
  origin: Origin;
}
