import { withoutMarks } from "../document/locate.ts";
import { type Item, listItems, parseMarkdown } from "../document/markdown.ts";
import { readItems } from "../document/sections/items.ts";
import { sectionTitled } from "../document/sections.ts";
import type { Story } from "../document/types.ts";
import type { Proposals } from "../ledger/ledger.ts";
import type { Verdict } from "../ledger/verdicts.ts";
import { oneLine, printable, unquote } from "../text/text.ts";
import { type ReplySection, replySections, STORY_TITLES } from "./reply-sections.ts";

export interface Reply extends Proposals {
  story: Story;
  checks: string[];
  notes: Map<string, string>;
}

export interface ModelReply {
  text: string;
  end: "done" | "cutOff" | "toolCall";
}

const MAX_REPLY = 100_000;
const QUOTE_AND_MEANING = /^(.*?["“„«「].+?["”“»」]\**(?: \(pinned\))?) ?(?:=>|→|⇒|->) ?(.+)$/;
const EMPTY = /^[-*\s_(]*(?:none|n\/a|nothing)?(?: so far| yet)?[.\s*_)]*$/i;

/** The reply's parts, or why it cannot be used. */
export function readReply({ text: raw, end }: ModelReply): Reply | { fault: string } {
  const text = withoutMarks(printable(raw));
  if (end === "cutOff") return { fault: "the reply was cut off at the model's output limit" };
  if (end === "toolCall") return { fault: "the model replied with a tool call" };
  if (!text.trim()) return { fault: "the model's reply was empty" };
  if (text.length > MAX_REPLY) return { fault: `the reply was over ${MAX_REPLY} characters long` };

  const written = replySections(text);
  const sections = written.filter(({ part, body }) => !isEmpty(body) || (part === "task" && body));
  const of = (part: ReplySection["part"]): ReplySection[] => sections.filter((section) => section.part === part);
  const context = of("context").sort((a, b) => rank(a) - rank(b));
  const story = { context: join(context.filter(({ title }) => !sectionTitled(title)?.lists)), task: join(of("task")) };
  const missing = [context.length === 0 && "Context", !story.task && "Task"].filter(Boolean);
  if (missing.length > 0) return { fault: `the reply was not a handoff (it had no ${missing.join(" or ")} section)` };
  if (!isClosed(join(context)) || !isClosed(story.task)) return { fault: "the reply was cut off inside a code block" };

  const lines = (part: ReplySection["part"]): string[] => of(part).flatMap(({ body }) => itemsOrLines(body));
  const items = (part: ReplySection["part"]): Item[] => of(part).flatMap(({ body }) => listItems(body));
  const rules = lines("rules").flatMap(quotesWithMeanings);
  return {
    story,
    quotes: rules.map(([quote]) => quote),
    meanings: new Map(rules.filter(([, meaning]) => meaning)),
    withdrawals: lines("withdrawn").flatMap(withdrawalsIn),
    checks: items("checks").map((item) => item.codes[0]?.value ?? item.source),
    notes: new Map(items("files").flatMap(notesIn)),
    items: context.flatMap(({ title, body }) => {
      const kind = sectionTitled(title)?.lists;
      return kind ? readItems(body, kind).filter((item) => !isEmpty(item.text)) : [];
    }),
    verdicts: written.some(({ part }) => part === "outdated") ? lines("outdated").map(verdictIn) : undefined,
  };
}

function isEmpty(text: string): boolean {
  return text.length <= 40 && EMPTY.test(text);
}

/** `id => spent: why`. Writers also leave out the arrow, or name an item by its opening words. */
function verdictIn(item: string): Verdict {
  const line = oneLine(item);
  const [, subject = line, reason = ""] =
    QUOTE_AND_MEANING.exec(/^\W{0,3}["“„«「]/.test(line) ? line : "") ??
    /^(.+?) ?(?:=>|→|⇒|->) ?(.*)$/.exec(line) ??
    /^(\W{0,3}[a-z][\da-z]{7}\b)\W*?((?:wrong|spent)\b.*|\s\w.*)$/i.exec(line) ??
    [];
  return { subject: bareQuote(subject), reason: reason.trim() };
}

/** One note may stand behind several names. */
function notesIn({ codes }: Item): [name: string, note: string][] {
  const last = codes.findIndex(({ after }) => !/^(?:,| and|, and| &| \/)? `/.test(after));
  const note = oneLine(codes[last]?.after ?? "").replace(/^[*\s:—–-]+/, "");
  return codes.slice(0, last + 1).map(({ value }) => [value, note]);
}

function rank({ title }: ReplySection): number {
  if (!title) return -1;
  return STORY_TITLES.includes(title) ? STORY_TITLES.indexOf(title) : STORY_TITLES.length;
}

function join(sections: ReplySection[]): string {
  return sections.map(({ title, body }) => (title ? `### ${title}\n\n${body}` : body)).join("\n\n");
}

/** An open fence or comment would swallow whatever code writes next. */
function isClosed(markdown: string): boolean {
  return parseMarkdown(`${markdown}\n\n## end`).children.at(-1)?.type === "heading";
}

function itemsOrLines(body: string): string[] {
  const items = listItems(body).map((item) => item.source);
  return items.length > 0 ? items : body.split("\n").filter(Boolean);
}

/** Without quote marks, an arrow may be part of the user's words, so the line is proposed whole too. */
function quotesWithMeanings(item: string): [quote: string, meaning: string][] {
  const line = oneLine(item);
  const [, quoted, reading] = QUOTE_AND_MEANING.exec(line) ?? [];
  if (quoted && reading) return [[bareQuote(quoted), reading]];
  const [, words, rest] = /^(.+?) ?(?:=>|⇒) ?(.+)$/.exec(line) ?? [];
  return words && rest
    ? [
        [bareQuote(line), ""],
        [bareQuote(words), rest],
      ]
    : [[bareQuote(line), ""]];
}

/** The rule may hold an arrow itself, so each is tried. Only real words withdraw anything. */
function withdrawalsIn(line: string): Proposals["withdrawals"] {
  return [...line.matchAll(/=>|→|⇒|->/g)].slice(0, 5).map(({ 0: arrow, index }) => ({
    rule: bareQuote(line.slice(0, index)),
    words: bareQuote(line.slice(index + arrow.length)),
  }));
}

/** Without what models put around a quote: a message number, a label, quote marks, a remark after them. */
function bareQuote(item: string): string {
  const line = oneLine(item).replace(/^(?:> ?|\[\d+\] )+| \(pinned\)$/g, "");
  return (
    /^(?:\*\*[^*]{1,40}\*\*:? )?\**["“]([^"”]+)["”]\**(?: [(—–[-].*|\.)?$/.exec(line)?.[1] ??
    unquote(line).replace(/^"(.*".*)"$/, "$1")
  );
}
