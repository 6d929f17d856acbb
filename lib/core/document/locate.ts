import { OPENING_LINE } from "./opening.ts";
import { taskLength } from "./task-end.ts";

/** Closes every handoff. It versions the format and tells the handoff from what a user types after it. */
export const END_MARK = "<!-- end of handoff (pi-handnote v2) -->";

/** Chat tools escape the angle brackets, and turn two hyphens into a dash. */
const ANY_END_MARK =
  /(?:\\?<|&lt;)\\?![-–—\\]{1,4} end of handoff \\?\(pi\\?-handnote v\d+\\?\) [-–—\\]{1,4}(?:>|&gt;)/g;
const CODE_OWNED_TITLE = /^[ \t>#*]*(?:repository|standing instructions|changed|deleted|attempted|read)[*: \t]*$/im;
const STARTS_LIKE_OURS = /^[\s>]*(?:#+ +|\*\*)?(?:goal|status)[*: \t]*$/im;

export interface Located {
  before: string;
  /** Without its end mark, and with its headings, bullets and spaces as we write them. */
  handoff: string;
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

/** Finds one of our handoffs in a message or file, even a damaged one, without loading a Markdown parser. */
export function locateHandoff(message: string): Located | undefined {
  if (!/files\sinvolved|pi\\?-handnote/i.test(message)) return undefined;
  const text = message
    .replace(/\r\n?/g, "\n")
    .replace(/[\ufeff\u200b]/g, "")
    .replace(/[\u00a0\u2007\u202f]/g, " ");
  const start = startIn(text);
  if (!start) return undefined;

  const rest = text.slice(start.start);
  const mark = [...rest.matchAll(ANY_END_MARK)].findLast(({ index }) => !isQuoted(rest, index, start.margin));
  const whole = restored(rest.slice(0, mark?.index), start);
  const length = mark ? whole.length : lengthWithoutMark(whole);
  const handoff = whole.slice(0, length).trimEnd();
  const hasOutline = /^## files involved$/im.test(handoff) && /^## task$/im.test(handoff);
  const isOurs = mark || handoff.search(OPENING_LINE) >= 0 || (hasOutline && CODE_OWNED_TITLE.test(handoff));
  if (!isOurs) return undefined;
  const after = mark ? rest.slice(mark.index + mark[0].length) : whole.slice(length);
  return { before: text.slice(0, start.start), handoff, after };
}

/** The user may have written a Context heading of their own above ours. */
function startIn(text: string): Title | undefined {
  const [files] = titlesIn(text, "files involved").sort((a, b) => a.margin.length - b.margin.length);
  const contexts = titlesIn(text, "context").filter(({ start }) => start < (files?.start ?? text.length));
  const isFollowedBy = (pattern: RegExp) => (title: Title) =>
    text
      .slice(title.end, title.end + 200)
      .trim()
      .search(pattern) === 0;
  const outermost = contexts.filter(({ margin }) => margin.length <= (files?.margin.length ?? 0));
  const context =
    contexts.find(isFollowedBy(OPENING_LINE)) ?? outermost.findLast(isFollowedBy(STARTS_LIKE_OURS)) ?? outermost.at(-1);
  // The user's own words may stand before the first heading on its line, so its margin is not to be trusted.
  const layout =
    files &&
    files.margin.length <= (context?.margin.length ?? 0) + 4 &&
    !/>/.test(files.margin.slice(context?.margin.length))
      ? files
      : context;
  if (context && layout) return { ...layout, start: context.start };
  // Its start was lost. The mark shows that what is left is ours.
  return files && text.search(ANY_END_MARK) > files.start ? { ...files, start: 0 } : undefined;
}

function titlesIn(text: string, title: string): Title[] {
  const words = title.replace(" ", " +");
  const pattern = new RegExp(`(?:(?<![#\\\\])(#{1,4}) +|(?<=^[ \\t>]{0,12}))(?:\\*\\*)?${words}[*: \\t]{0,12}$`, "gim");
  return [...text.matchAll(pattern)].map(({ 0: line, 1: hashes = "", index }) => {
    const before = text.slice(text.lastIndexOf("\n", index - 1) + 1, index);
    return { start: index, end: index + line.length, margin: /^[ \t>]*/.exec(before)?.[0] ?? "", depth: hashes.length };
  });
}

function isQuoted(text: string, index: number, margin: string): boolean {
  const line = text.slice(text.lastIndexOf("\n", index) + 1, index);
  return line.slice(margin.length).startsWith(">");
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

/** The id in a handoff's opening lines or closing comment. Texts of versions 1 and 2 have none. */
export function handoffIdIn(text: string): string | undefined {
  return /pi\\?-handnote (?:v\d+|on \d[^\n]{0,160}?)[,.] [Ii]d:? ([\da-f]{12})\b/.exec(text)?.[1];
}
