import type { BlockContent } from "mdast";
import { endMark } from "./locate.ts";
import { heading, parseMarkdown, plainText, stringifyMarkdown, verbatim } from "./markdown.ts";
import { hasPlainHeadings, spanOf } from "./outline.ts";
import type { Section } from "./sections.ts";
import { SECTIONS, sectionTitled } from "./sections.ts";
import type { Handoff } from "./types.ts";

const OUTLINE = SECTIONS.filter((section) => section.required).map((section) => section.title);

export const USUAL_SIZE = { story: 24_000, factsOnly: 40_000, brief: 7000 };
/** Always kept for the files last read, which otherwise get the room that the rest has left. */
const LEAST_FOR_READS = 800;

/** The characters that may still be added before the handoff has its usual size. */
export function roomIn(handoff: Handoff): number {
  const used = stringifyMarkdown(blocksOf(handoff, LEAST_FOR_READS)).length;
  return (handoff.usualSize ?? USUAL_SIZE.story) - used - 300;
}

export function writeHandoff(handoff: Handoff): string {
  const text = stringifyMarkdown(blocksOf(handoff, LEAST_FOR_READS + Math.max(0, roomIn(handoff))));
  const mark = endMark(handoff.id);
  const expected = [...OUTLINE, ...(handoff.skills.length > 0 ? ["Suggested skills"] : []), mark];
  if (plainOutlineOf(text, mark)?.join("\n") === expected.join("\n")) return text;
  const found = outlineOf(text);
  if (found.join("\n") !== expected.join("\n")) {
    throw new Error(`the handoff's outline came out wrong (${found.join(", ")})`);
  }
  return text;
}

/** One section with its heading, as it stands in a handoff. */
export function writeSection(title: string, blocks: BlockContent[]): string {
  const section = sectionTitled(title);
  return section ? stringifyMarkdown(titled(section, blocks)) : "";
}

/** Rewrites one section and nothing else, also in a text that the user has edited. */
export function replaceSection(text: string, title: string, blocks: BlockContent[]): string {
  const section = sectionTitled(title);
  if (!section) return text;
  const { start, end } = spanOf(text, section);
  return [text.slice(0, start).trimEnd(), writeSection(title, blocks), text.slice(end)].filter(Boolean).join("\n\n");
}

/** Spares the parser, which is slow to start. Undefined if only the parser can tell. */
function plainOutlineOf(text: string, mark: string): string[] | undefined {
  const body = text.slice(0, -mark.length);
  if (!hasPlainHeadings(body)) return undefined;
  return [...Array.from(body.matchAll(/^##?(?:[ \t](.*)|$)/gm), ([, title = ""]) => title), mark];
}

function outlineOf(text: string): string[] {
  // Further lines of a file list or a quote cannot touch the outline, and parsing them is most of the cost.
  const blocks = parseMarkdown(text.replace(/^((- `|>).*\n)(?:\2.*\n)+/gm, "$1")).children;
  const titles = blocks.filter((node) => node.type === "heading" && node.depth <= 2);
  return [...titles, ...blocks.slice(-1)].map(plainText);
}

function blocksOf(handoff: Handoff, roomForReads: number): BlockContent[] {
  const sections = SECTIONS.flatMap((section) => titled(section, section.write?.(handoff, roomForReads) ?? []));
  return [...sections, verbatim(endMark(handoff.id))];
}

function titled({ title, under, required }: Section, blocks: BlockContent[]): BlockContent[] {
  return required || blocks.length > 0 ? [heading(under ? 3 : 2, title), ...blocks] : [];
}
