import type { BlockContent, PhrasingContent } from "mdast";
import { escapeLineStarts, oneLine, unescapeLineStart } from "../../text/text.ts";
import type { Item } from "../markdown.ts";
import { listItems, listOf, verbatim } from "../markdown.ts";

export interface Rule {
  text: string;
  pinned: boolean;
}

export function writeRules(rules: Rule[]): BlockContent[] {
  return listOf(rules.map(ruleItem));
}

export function readRules(body: string): Rule[] {
  return listItems(body).map(readRule);
}

function ruleItem({ text, pinned }: Rule): PhrasingContent[] {
  // A rule that happens to end in "(pinned)" must not be read back as a pin.
  const line = escapeLineStarts(oneLine(text)).replace(/\(pinned\\*(?=\)$)/i, "$&\\");
  return [verbatim(pinned ? `${line} (pinned)` : line)];
}

function readRule({ source }: Item): Rule {
  const line = oneLine(source);
  const pinned = / \(pinned\)$/i.test(line);
  const escaped = pinned ? line.slice(0, -" (pinned)".length) : line;
  return { text: unescapeLineStart(escaped.replace(/(\(pinned\\*)\\\)$/i, "$1)")), pinned };
}
