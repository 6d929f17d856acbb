import { oneLine } from "../text/text.ts";
import { endOf, parseMarkdown, plainText, startOf } from "./markdown.ts";
import { SECTIONS, type Section, sectionTitled } from "./sections.ts";

/** One heading of a handoff's text, with what stands under it up to the next. */
export interface Passage {
  /** The second-level section that it is, or falls under. */
  part?: Section;
  /** Absent for a heading that is not one of ours, or not in its place. */
  section?: Section;
  start: number;
  end: number;
  body: string;
}

/** False if a line could hide a heading, or be one that does not start with `#`. */
export function hasPlainHeadings(text: string): boolean {
  return !/^ {0,3}(?:```|~~~|<|[-=]+[ \t]*$)|^ {1,3}#|[\r\u2028\u2029\ufeff]/m.test(text);
}

/** The parser is slow, so it gets the heading lines alone where the rest cannot matter. */
function headingsOf(text: string): { depth: number; title: string; start: number; end: number }[] {
  const lines = hasPlainHeadings(text) ? [...text.matchAll(/^#{1,3}(?:[ \t].*)?$/gm)] : undefined;
  return parseMarkdown(lines?.map(([line]) => line).join("\n") ?? text).children.flatMap((node, index) => {
    if (node.type !== "heading" || node.depth > 3) return [];
    const start = lines?.[index]?.index ?? startOf(node);
    return [{ depth: node.depth, title: oneLine(plainText(node)), start, end: start + endOf(node) - startOf(node) }];
  });
}

export function passagesOf(text: string): Passage[] {
  const headings = headingsOf(text);
  let part: Section | undefined;
  return headings.map(({ depth, title, start, end: bodyStart }, index) => {
    const end = headings[index + 1]?.start ?? text.length;
    const named = sectionTitled(title);
    if (depth < 3) part = named?.under ? undefined : named;
    const isInPlace = depth < 3 ? named === part : part !== undefined && named?.under === part.title;
    const body = text.slice(bodyStart, end).trim();
    return { part, section: isInPlace && isOwnBody(named, body) ? named : undefined, start, end, body };
  });
}

function isOwnBody(section: Section | undefined, body: string): boolean {
  return section?.isOurs?.(body) ?? true;
}

/** Where a section stands in a text, or else the place where it belongs. */
export function spanOf(text: string, section: Section): { start: number; end: number } {
  const passages = passagesOf(text);
  const later = SECTIONS.slice(SECTIONS.indexOf(section) + 1);
  const place = passages.find((passage) => passage.section && later.includes(passage.section))?.start ?? text.length;
  return passages.find((passage) => passage.section === section) ?? { start: place, end: place };
}
