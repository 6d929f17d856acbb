import type { BlockContent, ListItem } from "mdast";
import { escapeLineStarts, oneLine, unescapeLineStart } from "../../text/text.ts";
import { list, listItems, verbatim } from "../markdown.ts";

export interface Rule {
  text: string;
  pinned: boolean;
  /** What a model took it to mean. */
  meaning?: string;
}

const READING = "Model's reading: ";
const READING_LABEL = /^Model['’]s reading: /;
const WORDS_WIN = "The rules are the user's own words, which win over the model's reading of them.";
/** Formatters take these for emphasis and rewrite them: `__init__.py`, or a glob. */
const FRAGILE = /(?<![\p{L}\d])_+[\p{L}\d]|\/\*|\*\/|\*\.\w/u;

export function writeRules(rules: Rule[]): BlockContent[] {
  if (rules.length === 0) return [];
  const note = rules.some(({ meaning }) => meaning) ? [verbatim(WORDS_WIN)] : [];
  return [{ type: "list", spread: false, children: rules.map(ruleItem) }, ...note];
}

export function readRules(body: string): Rule[] {
  const rules: Rule[] = [];
  for (const { source } of listItems(body)) {
    const line = unprotected(oneLine(source));
    const last = rules.at(-1);
    if (last && READING_LABEL.test(line)) last.meaning = line.replace(READING_LABEL, "");
    else rules.push(readRule(line));
  }
  return rules;
}

function ruleItem({ text, pinned, meaning }: Rule): ListItem {
  // A rule that happens to end in "(pinned)" must not be read back as a pin.
  const line = escapeLineStarts(protectedNames(oneLine(text))).replace(/\(pinned\\*(?=\)$)/i, "$&\\");
  const reading = meaning ? [list([[verbatim(READING + protectedNames(oneLine(meaning)))]])] : [];
  return {
    type: "listItem",
    spread: false,
    children: [{ type: "paragraph", children: [verbatim(pinned ? `${line} (pinned)` : line)] }, ...reading],
  };
}

function readRule(line: string): Rule {
  const pinned = / \(pinned\)$/i.test(line);
  const escaped = pinned ? line.slice(0, -" (pinned)".length) : line;
  return { text: unescapeLineStart(escaped.replace(/(\(pinned\\*)\\\)$/i, "$1)")), pinned };
}

/** Code spans are the one thing that every formatter leaves alone. */
function protectedNames(line: string): string {
  return line.replace(/(`+)[^`]*\1|`.*|[^\s`"'(),;!?]*[^\s`"'(),;!?.:]/g, (word) =>
    !word.startsWith("`") && FRAGILE.test(word) ? `\`${word}\`` : word,
  );
}

function unprotected(line: string): string {
  const bare = line.replace(/`([^\s`]+)`/g, (span, name: string) => (FRAGILE.test(name) ? name : span));
  return protectedNames(bare) === line ? bare : line;
}
