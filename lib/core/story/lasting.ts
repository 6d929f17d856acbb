import type { Nodes } from "mdast";
import { endOf, parseMarkdown, startOf } from "../document/markdown.ts";
import { passagesOf, spanOf } from "../document/outline.ts";
import { SECTIONS } from "../document/sections.ts";
import { oneLine } from "../text/text.ts";

const FROM_BEFORE = " (from an earlier session; not confirmed since)";
/** The new story and what is added to it stay within this, but some room is always left. */
const STORY_LENGTH = 14_000;
const LEAST_ROOM = 1500;
/** With this share of its words in one item of the new story, an item was kept, reworded or overruled. */
const TRACE = 0.4;
const HEAD = "## Context\n\n";

/**
 * Puts back what an earlier handoff's lasting sections held and the new story has no trace of,
 * so that it does not depend on every writer in a chain copying it.
 */
export function withLastingItems(context: string, earlierContext: string): string {
  const present = itemsOf(context).map(wordsOf);
  const isLost = (item: string): boolean => {
    const words = [...wordsOf(item)];
    return !present.some((other) => words.filter((word) => other.has(word)).length >= words.length * TRACE);
  };
  const lost = passagesOf(HEAD + earlierContext.replace(/^##? /gm, "### ")).flatMap(({ section, body }) =>
    section?.lasts
      ? itemsOf(body)
          .filter(isLost)
          .map((item, rank) => ({ section, item, rank }))
      : [],
  );

  // What was put back before stands last in its section, so the oldest is the first to go.
  let room = Math.max(LEAST_ROOM, STORY_LENGTH - context.length);
  const kept = lost
    .sort((a, b) => a.rank - b.rank)
    .filter(({ item }) => {
      room -= item.length + FROM_BEFORE.length + 3;
      return room >= 0;
    });

  let text = HEAD + context;
  for (const section of SECTIONS) {
    const items = kept.filter((one) => one.section === section).map(({ item }) => `- ${item}${FROM_BEFORE}`);
    if (items.length === 0) continue;
    const { start, end } = spanOf(text, section);
    const title = start === end ? `### ${section.title}` : "";
    text = [text.slice(0, end).trimEnd(), title, items.join("\n"), text.slice(end)].filter(Boolean).join("\n\n");
  }
  return text.slice(HEAD.length);
}

/** Each list item and paragraph, on one line. */
function itemsOf(markdown: string): string[] {
  return parseMarkdown(markdown)
    .children.flatMap((node): Nodes[] =>
      node.type === "list" ? node.children : node.type === "paragraph" ? [node] : [],
    )
    .map((node) => oneLine(markdown.slice(startOf(node), endOf(node)).replace(/^(?:[-*+]|\d+[.)])\s/, "")))
    .map((item) => item.replace(FROM_BEFORE, ""));
}

/** Short words say little. Scripts without spaces are compared by pairs of characters. */
function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{2}|[\p{L}_]{4,}|\d+/gu));
}
