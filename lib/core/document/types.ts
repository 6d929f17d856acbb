import type { Answer } from "./sections/answers.ts";
import type { Check } from "./sections/checks.ts";
import type { Excerpt } from "./sections/excerpts.ts";
import type { FileFact } from "./sections/files.ts";
import type { OpenWork } from "./sections/in-progress.ts";
import type { ListedItem } from "./sections/items.ts";
import type { Omissions } from "./sections/recall.ts";
import type { Origin, Repository } from "./sections/repository.ts";
import type { Rule } from "./sections/rules.ts";
import type { Skill } from "./sections/skills.ts";

/** Markdown for the two parts that code does not own. The lists of items are not in it. */
export interface Story {
  context: string;
  task: string;
}

export interface Handoff {
  id: string;
  /** The opening lines, and remarks on what is missing. */
  labels: string[];
  story: Story;
  goal: string;
  /** What is already done, decisions, dead ends, Good to know and open questions. */
  items: ListedItem[];
  omissions: Omissions;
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
  extends Pick<
    Handoff,
    "story" | "items" | "omissions" | "rules" | "answers" | "inProgress" | "checks" | "files" | "skills"
  > {
  /** Absent in texts of versions 1 and 2. */
  id?: string;
  /** When its session was last active, as YYYY-MM-DD. */
  date?: string;
  conversation: Excerpt[];
  latestSteps: Excerpt[];
  origin: Origin;
  /** Its text, when it was cut short or has lost so much of its form that facts are missing here. */
  damaged?: string;
}
