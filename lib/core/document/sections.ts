import type { BlockContent } from "mdast";
import { escapeLineStarts, oneLine } from "../text/text.ts";
import { verbatim } from "./markdown.ts";
import { readAnswers, writeAnswers } from "./sections/answers.ts";
import { readChecks, writeChecks } from "./sections/checks.ts";
import { opensWithNotice, readExcerpts, writeExcerpts } from "./sections/excerpts.ts";
import { type FileState, readFiles, writeFiles } from "./sections/files.ts";
import { readInProgress, writeInProgress } from "./sections/in-progress.ts";
import { DONE_NOTICE, type ListKind, readItems, writeItems } from "./sections/items.ts";
import { isRecallNote, readRecall, writeRecall } from "./sections/recall.ts";
import { readOrigin, writeRepository } from "./sections/repository.ts";
import { readRules, writeRules } from "./sections/rules.ts";
import { readSkills, writeSkills } from "./sections/skills.ts";
import { closedTask } from "./task-end.ts";
import type { Handoff, ReadHandoff } from "./types.ts";

/** What becomes of the text that a model puts under a heading. */
export type ReplyPart = "context" | "task" | "rules" | "withdrawn" | "outdated" | "checks" | "files" | "dropped";

export interface Section {
  title: string;
  /** The second-level section that holds it. Absent for such a section itself. */
  under?: string;
  /** "story" is the model's own prose. Unless it `lists` items, it is written and read with the rest of Context. */
  inReply: ReplyPart | "story";
  /** Without blocks the section is left out, unless it is `required`. */
  write?(handoff: Handoff, roomForReads: number): BlockContent[];
  read?(body: string, soFar: ReadHandoff): Partial<ReadHandoff>;
  required?: true;
  /** For a title that a story may use too: true for a body that code wrote. Any other is read as story. */
  isOurs?(body: string): boolean;
  /** The heading under which a model's own text of this title stays in the story. */
  retitled?: string;
  /** It is a list of items of this kind. */
  lists?: ListKind;
}

const prose = (...texts: string[]): BlockContent[] => texts.filter(Boolean).map(verbatim);
const story = (title: string): Section => ({ title, under: "Context", inReply: "story" });
const items = (title: string, kind: ListKind): Section => ({
  ...story(title),
  lists: kind,
  write: (handoff) => writeItems(handoff.items, kind),
  read: (body, soFar) => ({ items: [...soFar.items, ...readItems(body, kind)] }),
});
const files = (title: string, state: FileState): Section => ({
  title,
  under: "Files involved",
  inReply: "files",
  write: (handoff, roomForReads) => writeFiles(handoff.files, state, roomForReads),
  read: (body, soFar) => ({ files: [...soFar.files, ...readFiles(body, state)] }),
});

const excerpts = (title: string, field: "conversation" | "latestSteps"): Section => ({
  title,
  under: "Context",
  inReply: "dropped",
  isOurs: opensWithNotice,
  write: (handoff) => writeExcerpts(handoff[field]),
  read: (body) => ({ [field]: readExcerpts(body) }),
});

/** Every section of a handoff, in order. It drives writing, reading, and reading the model's reply. */
export const SECTIONS: Section[] = [
  {
    title: "Context",
    required: true,
    inReply: "context",
    write: ({ labels, story }) => prose(...labels, story.context),
  },
  story("Goal"),
  story("Status"),
  {
    ...items("Already done", "done"),
    inReply: "dropped",
    retitled: "Finished so far",
    isOurs: (body) => oneLine(body).startsWith(DONE_NOTICE),
  },
  items("Decisions", "decision"),
  items("Dead ends", "dead end"),
  items("Good to know", "good to know"),
  items("Open questions", "open question"),
  {
    title: "Standing instructions",
    under: "Context",
    inReply: "rules",
    write: ({ rules }) => writeRules(rules),
    read: (body, { rules }) => ({ rules: [...rules, ...readRules(body)] }),
  },
  {
    title: "Answers",
    under: "Context",
    inReply: "dropped",
    isOurs: (body) => readAnswers(body).length > 0,
    write: ({ answers }) => writeAnswers(answers),
    read: (body) => ({ answers: readAnswers(body) }),
  },
  {
    title: "In progress",
    under: "Context",
    inReply: "dropped",
    retitled: "Under way",
    isOurs: (body) => readInProgress(body).length > 0,
    write: ({ inProgress }) => writeInProgress(inProgress),
    read: (body) => ({ inProgress: readInProgress(body) }),
  },
  {
    title: "Checks",
    under: "Context",
    inReply: "checks",
    write: ({ checks }) => writeChecks(checks),
    read: (body) => ({ checks: readChecks(body) }),
  },
  excerpts("Conversation", "conversation"),
  excerpts("Latest steps", "latestSteps"),
  {
    title: "Recall",
    under: "Context",
    inReply: "dropped",
    retitled: "To remember",
    isOurs: isRecallNote,
    write: ({ omissions }) => writeRecall(omissions),
    read: (body) => ({ omissions: readRecall(body) }),
  },
  {
    title: "Repository",
    under: "Context",
    inReply: "dropped",
    write: ({ repository }) => writeRepository(repository),
    read: (body) => ({ origin: readOrigin(body) }),
  },
  {
    title: "Files involved",
    required: true,
    inReply: "files",
    write: (handoff) => (handoff.files.length === 0 ? prose("No files were observed.") : []),
  },
  files("Changed", "changed"),
  files("Deleted", "deleted"),
  files("Attempted", "attempted"),
  files("Read", "read"),
  {
    title: "Task",
    required: true,
    inReply: "task",
    write: ({ goal, story, skills }) =>
      prose(escapeLineStarts(goal), skills.length > 0 ? story.task : closedTask(story.task, goal !== "")),
  },
  {
    title: "Suggested skills",
    inReply: "dropped",
    write: ({ skills }) => writeSkills(skills),
    read: (body) => ({ skills: readSkills(body) }),
  },
];

export function sectionTitled(title: string): Section | undefined {
  return SECTIONS.find((section) => section.title.toLowerCase() === title.toLowerCase());
}
