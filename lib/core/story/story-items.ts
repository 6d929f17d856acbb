import type { Nodes } from "mdast";
import { endOf, parseMarkdown, startOf } from "../document/markdown.ts";

/** One statement of a story, which can be kept or dropped alone. */
export interface StoryItem {
  /** The lines that introduce it, outermost first: a parent bullet, or a paragraph that ends in a colon. */
  leads: string[];
  text: string;
}

const INTRODUCES = /[:：][*_]*$/;

export function storyItems(markdown: string): StoryItem[] {
  const source = (first: Nodes, last: Nodes = first): string => {
    const indent = new RegExp(`\n {0,${(first.position?.start.column ?? 1) - 1}}`, "g");
    return markdown.slice(startOf(first), endOf(last)).replace(indent, "\n");
  };
  const inBullet = (blocks: Nodes[], leads: string[]): StoryItem[] => {
    const [first, last, beforeLast] = [blocks[0], blocks.at(-1), blocks.at(-2)];
    if (!first || !last) return [];
    if (last.type !== "list") return [{ leads, text: source(first, last) }];
    return inBlock(last, beforeLast ? [...leads, source(first, beforeLast)] : leads);
  };
  const inBlock = (node: Nodes, leads: string[]): StoryItem[] =>
    node.type === "list"
      ? node.children.flatMap(({ children }) => inBullet(children, leads))
      : [{ leads, text: source(node) }];

  const blocks = parseMarkdown(markdown).children.filter(({ type }) => type !== "heading" && type !== "thematicBreak");
  const leadAt = (at: number): string[] => {
    const [node, next] = [blocks[at], blocks[at + 1]];
    const isLead = node?.type === "paragraph" && next && next.type !== "paragraph" && INTRODUCES.test(source(node));
    return isLead ? [source(node)] : [];
  };
  return blocks.flatMap((node, at) => (leadAt(at).length > 0 ? [] : inBlock(node, leadAt(at - 1))));
}

/** As one list, in which neighbours share the leads that they have in common. */
export function writeStoryItems(items: StoryItem[]): string {
  const bullet = (text: string, depth: number): string => {
    const indent = "  ".repeat(depth);
    return `${indent}- ${text.replace(/\n(?=.)/g, `\n${indent}  `)}`;
  };
  return items
    .flatMap(({ leads, text }, at) => {
      const fresh = leads.findIndex((lead, depth) => items[at - 1]?.leads[depth] !== lead);
      return [...leads, text].map(bullet).slice(fresh < 0 ? -1 : fresh);
    })
    .join("\n");
}
