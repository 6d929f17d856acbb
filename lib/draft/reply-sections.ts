import { endOf, parseMarkdown, plainText, startOf } from "../format/markdown.ts";
import { oneLine } from "../format/text.ts";

type Part = "context" | "task" | "rules" | "withdrawn" | "checks" | "files" | "dropped";

export interface ReplySection {
  part: Part;
  /** Its third-level heading in the handoff, or "" for a part's opening text. */
  title: string;
  /** A slice of the model's own text. */
  body: string;
}

export const STORY_TITLES = ["Goal", "Status", "Decisions", "Dead ends", "Open questions"];

const PARTS = new Map<string, Part>([
  ["context", "context"],
  ["task", "task"],
  ["tasks", "task"],
  ["standing instructions", "rules"],
  ["withdrawn instructions", "withdrawn"],
  ["checks", "checks"],
  ["files involved", "files"],
  ["files", "files"],
  ["changed", "files"],
  ["deleted", "files"],
  ["attempted", "files"],
  ["read", "files"],
  ["repository", "dropped"],
  ["suggested skills", "dropped"],
  ["skills", "dropped"],
]);

const BOLD_LINE = /^(?:\*\*|__)([^\n]{1,40}?)(?:\*\*|__):?[ \t]*$|^(context|task):[ \t]*$/gim;
const FENCE = /^ {0,3}(`{3,}|~{3,})[\w-]*[ \t]*$/;
const BOLD_DEPTH = 7;

interface Title {
  name: string;
  depth: number;
  start: number;
  end: number;
}

function nameOf(title: string): string {
  return oneLine(title)
    .replace(/^[^\p{L}]+|[\s:：*_]+$/gu, "")
    .toLowerCase();
}

function storyTitle(name: string): string | undefined {
  return STORY_TITLES.find((title) => title.toLowerCase() === name.replace("-", " "));
}

/** Cuts a reply at its headings, however the model chose to write them. */
export function replySections(reply: string): ReplySection[] {
  const text = withoutWrapping(reply);
  const titles = titlesIn(text);
  const sections: ReplySection[] = [];
  let outer: { part: Part; depth: number } | undefined;

  titles.forEach(({ name, depth, start, end }, index) => {
    const body = text
      .slice(end, titles[index + 1]?.start)
      .trimEnd()
      .replace(/^\s*\n|\n\n-{3,}$/g, "");
    const part = PARTS.get(name);
    const isInner = outer !== undefined && depth > outer.depth;
    if (part) {
      if (!isInner || part === "context" || part === "task") outer = { part, depth };
      sections.push({ part, title: "", body });
    } else if (outer) {
      const known = storyTitle(name);
      const written = oneLine(text.slice(start, end).replace(/^\s*#+|\s#+\s*$|\n[-=\s]+$/g, ""));
      const home = isInner || (outer.part === "task" && !known) ? outer.part : "context";
      sections.push({ part: home, title: known ?? written, body });
    }
  });
  return sections;
}

function titlesIn(text: string): Title[] {
  return parseMarkdown(text).children.flatMap((node): Title[] => {
    const start = startOf(node);
    if (node.type === "heading") {
      const name = nameOf(plainText(node));
      const isOutline = node.depth <= 3 || PARTS.has(name) || storyTitle(name) !== undefined;
      return isOutline ? [{ name, depth: node.depth, start, end: endOf(node) }] : [];
    }
    if (node.type !== "paragraph" && node.type !== "list") return [];
    return [...text.slice(start, endOf(node)).matchAll(BOLD_LINE)].flatMap((match) => {
      const name = nameOf(match[1] ?? match[2] ?? "");
      const isKnown =
        (PARTS.has(name) && !["changed", "deleted", "attempted", "read", "files", "tasks"].includes(name)) ||
        storyTitle(name);
      return isKnown
        ? [{ name, depth: BOLD_DEPTH, start: start + match.index, end: start + match.index + match[0].length }]
        : [];
    });
  });
}

/** Drops visible reasoning, a preamble, and a code fence around the whole answer with what follows it. */
function withoutWrapping(reply: string): string {
  const lines = reply
    .replace(/^\s*<(think|thinking)>[\s\S]*?<\/\1>/, "")
    .replace(/^<\/?handoff[\w-]*>$|<!-- end of handoff.*?-->/gm, "")
    .split("\n");
  const first = lines.findIndex(
    (line) => /^ {0,3}(?:#|\*\*|__)|:\s*$/.test(line) && PARTS.has(nameOf(line.slice(0, 60))),
  );
  if (first < 0) return lines.join("\n");
  const opened = lines.slice(0, first).filter((line) => FENCE.test(line));
  const marker = opened.length % 2 === 1 ? FENCE.exec(opened.at(-1) ?? "")?.[1] : undefined;
  const rest = lines.slice(first);
  // Inner fences come in pairs, so an odd one out closes the outer fence.
  const fences = marker ? rest.flatMap((line, at) => (line.trimStart().startsWith(marker) ? [at] : [])) : [];
  return rest.slice(0, fences.length % 2 === 1 ? fences.at(-1) : undefined).join("\n");
}
