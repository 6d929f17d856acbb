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

export function passagesOf(text: string): Passage[] {
  const headings = parseMarkdown(text).children.flatMap((node) =>
    node.type === "heading" && node.depth <= 3 ? [node] : [],
  );
  let part: Section | undefined;
  return headings.map((node, index) => {
    const next = headings[index + 1];
    const end = next ? startOf(next) : text.length;
    const named = sectionTitled(oneLine(plainText(node)));
    if (node.depth < 3) part = named?.under ? undefined : named;
    const isInPlace = node.depth < 3 ? named === part : part !== undefined && named?.under === part.title;
    const body = text.slice(endOf(node), end).trim();
    return { part, section: isInPlace && isOwnBody(named, body) ? named : undefined, start: startOf(node), end, body };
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
