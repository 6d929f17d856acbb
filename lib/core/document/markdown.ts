import type { BlockContent, Heading, Html, InlineCode, List, Nodes, PhrasingContent, Root } from "mdast";
import { toMarkdown } from "mdast-util-to-markdown";
import { remark } from "remark";
import { type Processor, unified } from "unified";

/** The parser's time grows with the square of a line's nesting, and nobody means more than this. */
const DEEP_NESTING = /(?<=^(?:[ \t]{0,8}(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){12}[ \t]{0,8})[^\s\p{L}]/gmu;

export function parseMarkdown(source: string): Root {
  return remark.parse(source.replace(DEEP_NESTING, "x"));
}

function compactStyle(this: Processor): void {
  this.compiler = (tree) => toMarkdown(tree as Nodes, { bullet: "-", listItemIndent: "one" });
}

const writer = unified().use(compactStyle).freeze();

export function stringifyMarkdown(children: BlockContent[]): string {
  const root: Root = { type: "root", children };
  return String(writer.stringify(root)).trimEnd();
}

/** Goes out as it is. The serializer would escape identifiers such as `__init__`. */
export function verbatim(value: string): Html {
  return { type: "html", value };
}

export function code(value: string): InlineCode {
  return { type: "inlineCode", value: value.replaceAll("\n", "\\n") };
}

export function heading(depth: Heading["depth"], title: string): Heading {
  return { type: "heading", depth, children: [{ type: "text", value: title }] };
}

export function list(items: PhrasingContent[][]): List {
  return {
    type: "list",
    spread: false,
    children: items.map((children) => ({ type: "listItem", children: [{ type: "paragraph", children }] })),
  };
}

/** No block at all for no items. */
export function listOf(items: PhrasingContent[][]): BlockContent[] {
  return items.length > 0 ? [list(items)] : [];
}

export function startOf(node: Nodes): number {
  return node.position?.start.offset ?? 0;
}

export function endOf(node: Nodes): number {
  return node.position?.end.offset ?? 0;
}

export function plainText(node: Nodes): string {
  if ("value" in node) return node.value;
  return "children" in node ? node.children.map(plainText).join("") : "";
}

export interface Item {
  /** The item's source without its bullet. */
  source: string;
  /** Its inline code spans, each with the source that follows it. */
  codes: { value: string; after: string }[];
}

/** Every list item in the text, nested ones included. */
export function listItems(markdown: string): Item[] {
  const items: Item[] = [];
  const visit = (node: Nodes): void => {
    if (node.type === "listItem" && node.children[0] && node.children[0].type !== "list") {
      const first = node.children[0];
      const codes = inlineCodes(first).map((span) => ({
        value: span.value,
        after: markdown.slice(endOf(span), endOf(first)),
      }));
      items.push({ source: markdown.slice(startOf(first), endOf(first)), codes });
    }
    if ("children" in node) node.children.forEach(visit);
  };
  visit(parseMarkdown(markdown));
  return items;
}

function inlineCodes(node: Nodes): InlineCode[] {
  if (node.type === "inlineCode") return [node];
  return "children" in node ? node.children.flatMap(inlineCodes) : [];
}
