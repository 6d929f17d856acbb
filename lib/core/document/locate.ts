import { OPENING_LINE } from "./opening.ts";
import { taskLength } from "./task-end.ts";

/** Chat tools escape the angle brackets, and turn two hyphens into a dash. */
const ANY_END_MARK =
  /(?:\\?<|&lt;)\\?![-–—\\]{1,4} end of handoff \\?\(pi\\?-handnote v\d+(?:, id [\da-f]{12})?\\?\) [-–—\\]{1,4}(?:>|&gt;)/g;
const ID = /pi\\?-handnote (?:v\d+|on \d[^\n]{0,160}?)[,.]\s[Ii]d:?\s([\da-f]{12})\b/g;
const STARTS_LIKE_OURS = /^[\s>]*(?:#+ +|\*\*)?(?:goal|status)[*: \t]*$/im;

export interface Located {
  before: string;
  /** Without its end mark, and with its headings, bullets and spaces as we write them. */
  handoff: string;
  /** Absent in texts of versions 1 and 2. */
  id?: string;
  after: string;
}

interface Title {
  start: number;
  end: number;
  /** The quote marks or indentation before it. */
  margin: string;
  /** 0 for a line that is no heading any more. */
  depth: number;
}

/** Closes every handoff. It versions the format and tells the handoff from what a user types after it. */
export function endMark(id: string | undefined): string {
  return `<!-- end of handoff (pi-handnote v3${id ? `, id ${id}` : ""}) -->`;
}

/** A model's text must not open or close a handoff. */
export function withoutMarks(text: string): string {
  return text.replace(ANY_END_MARK, "").replace(OPENING_LINE, "");
}

/** The id in a handoff's opening lines or closing comment. Texts of versions 1 and 2 have none. */
export function handoffIdIn(text: string): string | undefined {
  return handoffIdsIn(text)[0] ?? [...text.matchAll(ID)][0]?.[1];
}

/** The ids of all handoffs in a file or an output, but for those that another handoff quotes. */
export function handoffIdsIn(text: string): string[] {
  const isInQuote = (index: number): boolean => /^[\s\d→|:]*>/.test(lineUpTo(text, index));
  return [...new Set([...text.matchAll(ID)].flatMap(({ 1: id, index }) => (id && !isInQuote(index) ? [id] : [])))];
}

/** Every handoff in a text, each with its end mark, and the words around them. */
export function splitHandoffs(text: string): { handoffs: string[]; words: string } {
  const found = locateHandoff(text);
  if (!found) return { handoffs: [], words: text };
  // A fence or a quote mark that only wrapped the handoff.
  const opened = /(?:^|\n)[ \t]*(`{3,}|~{3,})[\w-]*\s*$/.exec(found.before.slice(-80));
  const isWrapped = opened?.[1] !== undefined && found.after.trimStart().startsWith(opened[1]);
  const before = splitHandoffs(
    isWrapped ? found.before.slice(0, -opened[0].length) : found.before.replace(/(?:^|\n)[ \t>]{1,20}$/, ""),
  );
  const after = splitHandoffs(isWrapped ? found.after.replace(/^\s*[`~]+/, "") : found.after.replace(/^[\s>]*\n/, ""));
  return {
    handoffs: [...before.handoffs, `${found.handoff}\n\n${endMark(found.id)}`, ...after.handoffs],
    words: `${before.words.trim()}\n\n${after.words.trim()}`,
  };
}

/**
 * Finds one of our handoffs in a message or file, even a damaged one, without loading a Markdown parser.
 * It must have our opening line or our closing comment: headings alone are anybody's.
 */
export function locateHandoff(message: string): Located | undefined {
  if (!/pi\\?-handnote|(?:Handoff:\swhat|Facts-only\shandoff,)\s/.test(message)) return undefined;
  const text = message
    .replace(/\r\n?/g, "\n")
    .replace(/[\ufeff\u200b]/g, "")
    .replace(/[\u00a0\u2007\u202f]/g, " ");
  const start = startIn(text);
  if (!start) return undefined;

  const next = openedTitles(text).find((title) => title.start > start.end && quoteDepth(title) <= quoteDepth(start));
  const rest = text.slice(start.start, next?.start);
  const mark = closingMark(rest, start);
  const whole = restored(rest.slice(0, mark?.index), start);
  const length = mark ? whole.length : lengthWithoutMark(whole);
  const handoff = whole.slice(0, length).trimEnd();
  if (!mark && !hasOpeningLine(handoff)) return undefined;
  const after = mark ? rest.slice(mark.index + mark[0].length) : whole.slice(length);
  return {
    before: text.slice(0, start.start),
    handoff: handoff.search(OPENING_LINE) === 0 ? `## Context\n\n${handoff}` : handoff,
    id: handoffIdIn(mark?.[0] ?? "") ?? handoffIdsIn(handoff.slice(0, 1000))[0],
    after: after + text.slice(start.start + rest.length),
  };
}

function hasOpeningLine(handoff: string): boolean {
  return [...handoff.matchAll(OPENING_LINE)].some(([line]) => !line.trimStart().startsWith(">"));
}

/** A goal or a rule may mention the mark, so it is the last one before another handoff begins. */
function closingMark(text: string, { margin }: Title): RegExpExecArray | undefined {
  const marks = [...text.matchAll(ANY_END_MARK)].filter(
    ({ index }) => !lineUpTo(text, index).slice(margin.length).startsWith(">"),
  );
  const task = titlesIn(text, "task")[0]?.start ?? 0;
  return marks.find(({ index }, at) => {
    const following = marks[at + 1];
    return !following || (index > task && titlesIn(text.slice(index, following.index), "files involved").length > 0);
  });
}

function startIn(text: string): Title | undefined {
  const byHeadings = startByHeadings(text);
  const [opened] = openedTitles(text);
  if (!opened) return byHeadings;
  // An opening line that is quoted more deeply than a closing comment after it is inside that handoff.
  const isInside = [...text.matchAll(ANY_END_MARK)].some(
    ({ index }) => index > opened.start && quoteDepth({ margin: marginAt(text, index) }) < quoteDepth(opened),
  );
  if (isInside && byHeadings && byHeadings.start < opened.start) return byHeadings;
  const [files] = titlesIn(text, "files involved")
    .filter(({ start }) => start > opened.start)
    .sort((a, b) => a.margin.length - b.margin.length);
  return withLayout(opened, files);
}

/** The start of each handoff that has its opening line: its Context heading or, without one, that line. */
function openedTitles(text: string): Title[] {
  const contexts = titlesIn(text, "context");
  const lines = [...text.matchAll(OPENING_LINE)];
  return lines.flatMap(({ index }, at) => {
    const follows = (end: number): boolean =>
      end <= index && index - end < 200 && !/[^\s>]/.test(text.slice(end, index));
    const previous = lines[at - 1];
    if (previous && follows(previous.index + previous[0].length)) return [];
    const context = contexts.find(({ end }) => follows(end));
    if (context) return [context];
    // Under a Context heading that it does not follow directly, the user has added words of their own.
    const isBare = !contexts.some(({ end }) => end <= index) && titlesIn(text.slice(index), "task").length > 0;
    return isBare ? [{ start: index, end: index, margin: marginAt(text, index), depth: 2 }] : [];
  });
}

/** The user may have written a Context heading of their own above ours. */
function startByHeadings(text: string): Title | undefined {
  const [files] = titlesIn(text, "files involved").sort((a, b) => a.margin.length - b.margin.length);
  const contexts = titlesIn(text, "context").filter(({ start }) => start < (files?.start ?? text.length));
  const outermost = contexts.filter(({ margin }) => margin.length <= (files?.margin.length ?? 0));
  const startsLikeOurs = ({ end }: Title): boolean =>
    text
      .slice(end, end + 200)
      .trim()
      .search(STARTS_LIKE_OURS) === 0;
  const context = outermost.findLast(startsLikeOurs) ?? outermost.at(-1);
  if (context) return withLayout(context, files);
  // Its start was lost. The mark shows that what is left is ours.
  return files && text.search(ANY_END_MARK) > files.start ? { ...files, start: 0 } : undefined;
}

/** The user's own words may stand before the first heading on its line, so its margin is not to be trusted. */
function withLayout(context: Title, files: Title | undefined): Title {
  const isBetter =
    files && files.margin.length <= context.margin.length + 4 && !/>/.test(files.margin.slice(context.margin.length));
  return isBetter ? { ...files, start: context.start, end: context.end } : context;
}

function titlesIn(text: string, title: string): Title[] {
  const words = title.replace(" ", " +");
  const lead = String.raw`(?:(?<![#\\])(#{1,4}) +|(?<=^[ \t>]{0,12}))(?:\*\*)?`;
  // The words come first, so that the lead is not tried at every character.
  const pattern = new RegExp(String.raw`${words}(?<=(${lead})${words})[*: \t]{0,12}$`, "gim");
  return [...text.matchAll(pattern)].map(({ 0: rest, 1: before = "", 2: hashes = "", index }) => ({
    start: index - before.length,
    end: index + rest.length,
    margin: /^[ \t>]*/.exec(lineUpTo(text, index - before.length))?.[0] ?? "",
    depth: hashes.length,
  }));
}

function lineUpTo(text: string, index: number): string {
  return index === 0 ? "" : text.slice(text.lastIndexOf("\n", index - 1) + 1, index);
}

function marginAt(text: string, index: number): string {
  return /^[ \t>]*/.exec(lineUpTo(text, index) + text.slice(index, index + 20))?.[0] ?? "";
}

function quoteDepth({ margin }: Pick<Title, "margin">): number {
  return margin.split(">").length - 1;
}

/** Undoes what chat tools and editors do to a paste: a margin, other bullets, headings on another level or none. */
function restored(text: string, { margin, depth }: Title): string {
  const withoutMargin = (line: string): string =>
    margin && line.startsWith(margin.trimEnd() || margin) ? line.slice(margin.length) : line;
  const level = (hashes: string): string =>
    "#".repeat(depth > 0 ? Math.max(1, hashes.length + 2 - depth) : hashes.length);
  return text
    .split("\n")
    .map(withoutMargin)
    .join("\n")
    .replace(/^\t?([ \t]*)[•◦▪‣●○■·][ \t]+/gm, "$1- ")
    .replace(/^#{1,6}(?= )/gm, level)
    .replace(
      depth > 0
        ? /^## +\**([\w ]{4,16}?)[*: \t]*$/gm
        : /^\**(context|files involved|task|suggested skills)[*: \t]*$/gim,
      "## $1",
    );
}

/** Without its mark, a handoff ends with its list of skills, or else with its task. */
function lengthWithoutMark(handoff: string): number {
  const skills = /^## suggested skills\n+(?:[-*+] .*(?:\n+|$)(?=[-*+] `))*(?:[-*+] .*)?/im.exec(handoff);
  const task = /^## task\n/im.exec(handoff);
  if (skills) return skills.index + skills[0].length;
  const start = task ? task.index + task[0].length : handoff.length;
  return start + taskLength(handoff.slice(start));
}
