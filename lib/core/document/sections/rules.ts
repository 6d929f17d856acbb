import type { BlockContent, ListItem } from "mdast";
import { groupBy } from "../../text/group.ts";
import { escapeLineStarts, oneLine, unescapeLineStart } from "../../text/text.ts";
import { listItems, listOf, verbatim } from "../markdown.ts";

export interface Rule {
  text: string;
  pinned: boolean;
  /** What a model took it to mean. */
  meaning?: string;
  /** The day when the user said it. A handoff gives days once it has a rule from an earlier session. */
  date?: string;
  /** Why one writer has called it spent. */
  doubt?: string;
  /** Later words of the user's that may lift it, where no model has judged that. */
  later?: string;
}

/** The lines that may stand beneath a rule. */
const REMARKS = [
  ["meaning", "Model's reading: "],
  ["doubt", "Model's reason: "],
  ["later", "The user wrote later: "],
] as const;
const WORDS_WIN = "The rules are the user's own words. A model's reading of one is no order, and adds nothing to it.";
const DOUBTED = "Perhaps spent. Follow these too, unless the reason holds:";
const DATE_LINE = /^From\s(\d{4}-\d\d-\d\d):[ \t]*$/m;
/** Formatters take these for emphasis and rewrite them: `__init__.py`, or a glob. */
const FRAGILE = /(?<![\p{L}\d])_+[\p{L}\d]|\/\*|\*\/|\*\.\w/u;

export function writeRules(rules: Rule[]): BlockContent[] {
  const listed = (lead: string, group: Rule[]): BlockContent[] => [
    ...(lead ? [verbatim(lead)] : []),
    { type: "list", spread: false, children: group.map(ruleItem) },
  ];
  const leadOf = ({ doubt, date }: Rule): string => (doubt ? DOUBTED : date ? `From ${date}:` : "");
  // As text, the leads sort into no day, each day, and then the doubted rules.
  const groups = [...groupBy(rules, leadOf)].sort(([a], [b]) => (a < b ? -1 : 1));
  const note = rules.some(({ meaning }) => meaning) ? [verbatim(WORDS_WIN)] : [];
  return [...groups.flatMap(([lead, group]) => listed(lead, group)), ...note];
}

export function readRules(body: string): Rule[] {
  const rules: Rule[] = [];
  let from = 0;
  let date: string | undefined;
  for (const { source } of listItems(body)) {
    const at = Math.max(from, body.indexOf(source, from));
    date = DATE_LINE.exec(body.slice(from, at))?.[1] ?? date;
    from = at + source.length;
    const line = unprotected(oneLine(source));
    const last = rules.at(-1);
    const remark = REMARKS.find(([, label]) => line.replace("’", "'").startsWith(label));
    if (last && remark) last[remark[0]] = line.slice(remark[1].length);
    else rules.push({ ...readRule(line), ...(date && { date }) });
  }
  return rules;
}

function ruleItem(rule: Rule): ListItem {
  // A rule that happens to end in "(pinned)" must not be read back as a pin.
  const line = escapeLineStarts(protectedNames(oneLine(rule.text))).replace(/\(pinned\\*(?=\)$)/i, "$&\\");
  const remarks = REMARKS.flatMap(([key, label]) =>
    rule[key] ? [[verbatim(label + protectedNames(oneLine(rule[key])))]] : [],
  );
  return {
    type: "listItem",
    spread: false,
    children: [
      { type: "paragraph", children: [verbatim(rule.pinned ? `${line} (pinned)` : line)] },
      ...listOf(remarks),
    ],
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
