import { handoffIdsIn, splitHandoffs, withoutMarks } from "./locate.ts";
import { dayInOpening } from "./opening.ts";
import { type Passage, passagesOf } from "./outline.ts";
import { SECTIONS, sectionTitled } from "./sections.ts";
import type { ReadHandoff } from "./types.ts";

/** Far above any handoff that we write. Parsing more would take seconds. */
const MAX_LENGTH = 300_000;

export const DAMAGED_PASTE =
  "A handoff that was pasted here is cut short or has lost its formatting, so some of its rules and files cannot be carried on. Paste it again as plain Markdown.";

/** The facts in a handoff, also after a person has edited it. */
export function readHandoff(pasted: string): ReadHandoff {
  const text = pasted.length > MAX_LENGTH ? "" : withHeadings(withoutMarks(pasted));
  const passages = passagesOf(text);
  const proseOf = (title: string): string =>
    passages
      .filter(({ part, section }) => part?.title === title && !section?.read)
      .map(({ part, section, start, end, body }) => (section === part ? body : text.slice(start, end).trim()))
      .join("\n\n");
  const read: ReadHandoff = {
    id: handoffIdsIn(pasted).at(-1),
    date: dayInOpening(pasted),
    story: { context: proseOf("Context").trim(), task: proseOf("Task").trim() },
    items: [],
    omissions: { leftOut: 0, stayedBehind: 0 },
    rules: [],
    answers: [],
    inProgress: [],
    checks: [],
    conversation: [],
    latestSteps: [],
    files: [],
    skills: [],
    origin: { inGit: false, uncommitted: [] },
  };
  for (const { section, body } of passages) Object.assign(read, section?.read?.(body, read));
  return isWhole(passages, read) ? read : { ...read, damaged: pasted };
}

/** The same for a stored text, which has its end mark and may have the user's words around it. */
export function readStored(text: string): ReadHandoff {
  return readHandoff(splitHandoffs(text).handoffs[0] ?? text);
}

/** A copy of a rendered page has its headings as plain or bold lines. */
function withHeadings(text: string): string {
  if (/^### /m.test(text)) return text;
  return text.replace(/^\**([\w ]{4,24}?)[*: \t]*$/gm, (line, title: string) =>
    sectionTitled(title)?.under ? `### ${title}` : line,
  );
}

function isWhole(passages: Passage[], { rules, files }: ReadHandoff): boolean {
  const has = (title: string): boolean => passages.some(({ section, body }) => section?.title === title && body);
  const hasOutline = SECTIONS.every((wanted) => !wanted.required || passages.some(({ section }) => section === wanted));
  const lostRules = has("Standing instructions") && rules.length === 0;
  const lostFiles = (has("Changed") || has("Deleted")) && files.length === 0;
  return hasOutline && !lostRules && !lostFiles;
}
