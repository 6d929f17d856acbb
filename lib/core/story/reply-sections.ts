import { endOf, parseMarkdown, plainText, startOf } from "../document/markdown.ts";
import type { ReplyPart } from "../document/sections.ts";
import { SECTIONS, sectionTitled } from "../document/sections.ts";
import { oneLine } from "../text/text.ts";
import { withoutStrayBlocks, withoutWrapping } from "./reply-cleanup.ts";

export interface ReplySection {
  part: ReplyPart;
  /** Its third-level heading in the handoff, or "" for a part's opening text. */
  title: string;
  /** A slice of the model's own text. */
  body: string;
}

export const STORY_TITLES = SECTIONS.filter(({ inReply }) => inReply === "story").map(({ title }) => title);

/** Headings that only a reply has, and other names that models give to ours. */
const REPLY_TITLES: [ReplyPart, string[]][] = [
  ["withdrawn", ["withdrawn instructions"]],
  ["outdated", ["outdated items"]],
  ["task", ["tasks"]],
  ["dropped", ["skills"]],
  ["files", ["files", "files changed", "files modified", "files touched"]],
  ["files", ["changed files", "modified files", "key files", "relevant files"]],
];

const PARTS = new Map<string, ReplyPart>([
  ...SECTIONS.flatMap(({ title, inReply, retitled }) =>
    inReply === "story" || retitled ? [] : [[title.toLowerCase(), inReply] as const],
  ),
  ...REPLY_TITLES.flatMap(([part, titles]) => titles.map((title) => [title, part] as const)),
]);

const BOLD_LINE = /^(?:\*\*|__)([^\n]{1,40}?)(?:\*\*|__):?[ \t]*$|^(context|task):[ \t]*$/gim;
const BOLD_LABEL = /^\*\*(context|task)(?::\*\*|\*\*:)[ \t]+/gim;
const BOLD_DEPTH = 7;

interface Title {
  name: string;
  depth: number;
  start: number;
  end: number;
}

interface Outline {
  sections: ReplySection[];
  /** The part that deeper headings belong to. */
  outer?: { part: ReplyPart; depth: number };
}

function nameOf(title: string): string {
  return oneLine(title)
    .replace(/(?<=\p{L}) ?[(（][^()（）]{1,60}[)）](?=[:*]*$)/u, "")
    .replace(/^[^\p{L}]+|[\s:：*_]+$/gu, "")
    .toLowerCase();
}

function storyTitle(name: string): string | undefined {
  return STORY_TITLES.find((title) => title.toLowerCase() === name.replaceAll("-", " "));
}

function isKnown(name: string): boolean {
  return PARTS.has(name) || storyTitle(name) !== undefined;
}

function opensReply(line: string): boolean {
  return (
    /^ {0,3}(?:#|\*\*|__)|:\s*$/.test(line) && (PARTS.has(nameOf(line.slice(0, 60))) || line.search(BOLD_LABEL) === 0)
  );
}

/** Cuts a reply at its headings, however the model chose to write them. */
export function replySections(reply: string): ReplySection[] {
  const text = withoutStrayBlocks(withoutWrapping(reply, opensReply), (title) => isKnown(nameOf(title)));
  const strict = titlesIn(text, BOLD_LINE);
  const titles = strict.some(({ name }) => name === "task")
    ? strict
    : [...strict, ...titlesIn(text, BOLD_LABEL).filter(({ depth }) => depth === BOLD_DEPTH)].sort(
        (a, b) => a.start - b.start,
      );
  const outline: Outline = { sections: [] };
  for (const [index, title] of titles.entries()) {
    const body = text
      .slice(title.end, titles[index + 1]?.start)
      .trimEnd()
      .replace(/^\s*\n|\n\n-{3,}$/g, "");
    const part = PARTS.get(title.name);
    if (part) addPart(outline, part, title.depth, body);
    else addSubsection(outline, title, text.slice(title.start, title.end), body);
  }
  return outline.sections;
}

function addPart(outline: Outline, part: ReplyPart, depth: number, body: string): void {
  const { sections, outer } = outline;
  const isInner = outer !== undefined && depth > outer.depth;
  const enclosing = sections.at(-1);
  if (isInner && depth === BOLD_DEPTH && enclosing?.part === "context" && part !== "task") {
    // A bold line amid real headings labels one block, and the section around it then goes on.
    const [own = "", rest = ""] = body.split(/\n\n+(?![-*+\s]|\d+[.)])(.*)/s);
    enclosing.body = `${enclosing.body}\n\n${rest}`.trim();
    sections.splice(-1, 0, { part, title: "", body: own });
    return;
  }
  if (!isInner || part === "context" || part === "task") outline.outer = { part, depth };
  sections.push({ part, title: "", body });
}

function addSubsection({ sections, outer }: Outline, { name, depth }: Title, source: string, body: string): void {
  if (!outer) return;
  const known = storyTitle(name);
  const written = oneLine(source.replace(/^\s*#+|\s#+\s*$|\n[-=\s]+$/g, ""));
  const part = depth > outer.depth || (outer.part === "task" && !known) ? outer.part : "context";
  sections.push({ part, title: known ?? sectionTitled(name)?.retitled ?? written, body });
}

function titlesIn(text: string, bold: RegExp): Title[] {
  return parseMarkdown(text).children.flatMap((node): Title[] => {
    const start = startOf(node);
    if (node.type === "heading") {
      const name = nameOf(plainText(node));
      const isOutline = node.depth <= 3 || isKnown(name);
      return isOutline ? [{ name, depth: node.depth, start, end: endOf(node) }] : [];
    }
    if (node.type !== "paragraph" && node.type !== "list") return [];
    return [...text.slice(start, endOf(node)).matchAll(bold)].flatMap((match) => {
      const name = nameOf(match[1] ?? match[2] ?? "");
      const isTitle =
        (PARTS.has(name) && !["changed", "deleted", "attempted", "read", "files", "tasks"].includes(name)) ||
        storyTitle(name);
      return isTitle
        ? [{ name, depth: BOLD_DEPTH, start: start + match.index, end: start + match.index + match[0].length }]
        : [];
    });
  });
}
