// The sections that are plain lists of items: Already done, Decisions, Dead ends, Good to know and Open questions.
import type { BlockContent, Nodes } from "mdast";
import { groupBy } from "../../text/group.ts";
import { oneLine } from "../../text/text.ts";
import { endOf, parseMarkdown, plainText, startOf, verbatim } from "../markdown.ts";

export type ListKind = "done" | "decision" | "dead end" | "good to know" | "open question";

/** One statement that can be kept or dropped alone. */
export interface ListedItem {
  kind: ListKind;
  /** Markdown, without a bullet. */
  text: string;
  /** The day of the earlier session that it comes from. Absent for one of the handoff's own session. */
  date?: string;
  /** Code found its quotation in the user's own words, or the user wrote it into a handoff. */
  isUsers?: true;
  /** One writer has called it spent. */
  doubted?: true;
}

export const DONE_NOTICE = "These took effect outside the working tree. Do not repeat them.";

/** One line that opens no other kind of block. */
const PLAIN_BULLET = /^- (?:[\p{L}"]|`[^`]).*\S$/u;
const DATE_LINE = /^From (?:earlier sessions, and not confirmed since ?)?(\d{4}-\d\d-\d\d)?:$/;
const USERS_MARK = /\(the\suser['’]s\sown\)/;
const DOUBT_MARK = /\(may\sbe\sspent\)/;
const MARKS = new RegExp(`(?:\\s(?:${USERS_MARK.source}|${DOUBT_MARK.source}))+$`);
const INTRODUCES = /[:：][*_]*$/;
/** A longer line that introduces a list is a statement of its own, and keeps the list with it. */
const MAX_LEAD = 60;

/** The session's own items, then the earlier ones by day, the newest first. */
export function writeItems(items: ListedItem[], kind: ListKind): BlockContent[] {
  const byDate = groupBy(
    items.filter((item) => item.kind === kind),
    ({ date = "" }) => date,
  );
  const dates = [...byDate.keys()].filter(Boolean).sort().reverse();
  const bullets = (date: string): string => byDate.get(date)?.map(itemLine).join("\n") ?? "";
  const blocks = [
    kind === "done" && byDate.size > 0 ? DONE_NOTICE : "",
    bullets(""),
    ...dates.flatMap((date, at) => [
      at === 0 && kind !== "done" ? `From earlier sessions, and not confirmed since ${date}:` : `From ${date}:`,
      bullets(date),
    ]),
  ];
  return blocks.filter(Boolean).map(verbatim);
}

function itemLine({ text, isUsers, doubted }: ListedItem): string {
  const marks = [isUsers && "(the user's own)", doubted && "(may be spent)"].filter(Boolean).join(" ");
  // After a code block, the marks need a line of their own.
  const marked = marks ? `${text}${/(?:```|~~~)$/.test(text) ? "\n" : " "}${marks}` : text;
  return `- ${marked.replace(/\n(?=.)/g, "\n  ")}`;
}

/** Reads a section as code, a model or a person wrote it. */
export function readItems(markdown: string, kind: ListKind): ListedItem[] {
  return (plainItems(markdown) ?? parsedItems(markdown)).flatMap(({ written, date }) => {
    const marks = MARKS.exec(written)?.[0] ?? "";
    const text = written.slice(0, written.length - marks.length).trimEnd();
    const [isUsers, doubted] = [USERS_MARK, DOUBT_MARK].map((mark) => mark.test(marks) || undefined);
    return text ? [{ kind, text, date, isUsers, doubted }] : [];
  });
}

interface WrittenItem {
  written: string;
  date?: string;
}

/** Spares the parser, which takes long over a full section. Undefined unless all is date lines and plain bullets. */
function plainItems(markdown: string): WrittenItem[] | undefined {
  const items: WrittenItem[] = [];
  let date: string | undefined;
  for (const block of markdown.split("\n\n")) {
    const [dateLine, lines] = [DATE_LINE.exec(block), block.split("\n")];
    if (dateLine) date = dateLine[1];
    else if (!lines.every((line) => PLAIN_BULLET.test(line))) return undefined;
    else items.push(...lines.map((line) => ({ written: line.slice(2), date })));
  }
  return items;
}

function parsedItems(markdown: string): WrittenItem[] {
  const items: WrittenItem[] = [];
  let date: string | undefined;
  let lead = "";
  const add = (written: string): number => items.push({ written, date });
  for (const [first, ...rest] of statementsIn(markdown)) {
    const text = sourceOf(markdown, first, rest.at(-1));
    const dateLine = DATE_LINE.exec(oneLine(text));
    if (dateLine) [date, lead] = [dateLine[1], ""];
    else if (first.type === "heading") lead = `${oneLine(plainText(first)).replace(/:$/, "")}: `;
    else if (first.type === "list") for (const bullet of bulletsOf(markdown, first, lead)) add(bullet);
    else if (isLead(text)) lead = `${oneLine(text)} `;
    else if (oneLine(text) !== DONE_NOTICE) add(lead + text);
  }
  return items;
}

function isLead(text: string): boolean {
  return text.length <= MAX_LEAD && INTRODUCES.test(text);
}

/** The top-level blocks. A paragraph keeps the code, quote or list that it introduces. */
function statementsIn(markdown: string): [Nodes, ...Nodes[]][] {
  const statements: [Nodes, ...Nodes[]][] = [];
  for (const node of parseMarkdown(markdown).children) {
    const last = statements.at(-1);
    const before = last?.length === 1 && last[0].type === "paragraph" ? sourceOf(markdown, last[0]) : "";
    const isIntroduced =
      node.type === "list" && INTRODUCES.test(before) && !isLead(before) && !DATE_LINE.test(oneLine(before));
    if (isIntroduced || (before && (node.type === "code" || node.type === "blockquote"))) last?.push(node);
    else if (node.type !== "thematicBreak") statements.push([node]);
  }
  return statements;
}

/** A bullet that only introduces a list, such as "By the user:", goes in front of each of that list's items. */
function bulletsOf(markdown: string, list: Nodes, lead: string): string[] {
  if (list.type !== "list") return [];
  return list.children.flatMap(({ children }) => {
    const [first, second, third] = children;
    if (!first) return [];
    const opening = sourceOf(markdown, first);
    if (second?.type === "list" && !third && isLead(opening))
      return bulletsOf(markdown, second, `${lead}${oneLine(opening)} `);
    return [lead + sourceOf(markdown, first, children.at(-1))];
  });
}

function sourceOf(markdown: string, first: Nodes, last: Nodes = first): string {
  const indent = new RegExp(`\n {0,${(first.position?.start.column ?? 1) - 1}}`, "g");
  return markdown.slice(startOf(first), endOf(last)).replace(indent, "\n");
}
