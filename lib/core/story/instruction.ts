import type { SessionFacts } from "../facts/collect-facts.ts";
import { holds, type LedgerItem } from "../ledger/items.ts";
import { textsOf } from "../record/texts.ts";
import { clipBytes, clipEnd, oneLine } from "../text/text.ts";
import { defuseTags, listUserMessages } from "./excerpts.ts";
import { listFacts } from "./facts-list.ts";
import { storyPrompt } from "./prompt.ts";

const FEWEST_WORDS = 400;
const BRIEF_WORDS = 650;
const MOST_WORDS = 1800;
/** Of the session's text, for each word of the reply. */
const CHARACTERS_PER_WORD = 100;
/** In characters, of a carried item in the request. */
const SHORTEST_ITEM = 70;
const LABEL_LENGTH = 30;

export interface InstructionOptions {
  goal: string;
  brief: boolean;
  /** In bytes, for the user's messages and the facts together. */
  budget: number;
  /** True when no excerpts come with it, since those have the user's messages already. */
  listsMessages: boolean;
}

export function writeInstruction(facts: SessionFacts, options: InstructionOptions): string {
  const { goal, brief, budget, listsMessages } = options;
  const items = facts.ledger({ replacesStory: true }).items.filter((item) => holds(item) && item.kind !== "done");
  // With the whole conversation before it, a writer has the incoming handoff's own text.
  const hasText = listsMessages && facts.steps.every((step) => step.inContext || !("handoff" in step && step.handoff));
  const inView = new Set(
    facts.arrivals.flatMap(({ ledger }) => ledger.flatMap(({ id, hidden }) => (hasText && !hidden ? [id] : []))),
  );
  const isCarried = items.some(({ kind, pinned }) => !pinned && (facts.arrivals.length > 0 || kind !== "open work"));
  return [
    "<handoff-request>",
    storyPrompt(`Use up to ${brief ? BRIEF_WORDS : storyWords(facts)} words in all.`, isCarried),
    ...block(
      "next-goal",
      "The user's goal for the next session. Code puts it first under Task; make your steps serve it.",
      clipBytes(goal, budget / 4),
    ),
    ...block(
      "facts",
      "Observed by code. Where the conversation claims otherwise, these are right. A stale check ran before the last change to a file.",
      listFacts(facts, budget * 0.35),
    ),
    ...block(
      "carried-items",
      "Items that code keeps word for word, each after its id.",
      listItems(isCarried ? items : items.filter(({ pinned }) => pinned), inView, budget),
    ),
    ...block(
      "user-messages",
      "The user's own messages, oldest first: the only source of standing instructions.",
      listsMessages ? listUserMessages(facts, budget * 0.65) : "",
    ),
    "Now write the handoff, starting with `## Context`.\n</handoff-request>",
  ].join("\n\n");
}

/** The length follows the session. The goal and status of a handoff that came into it must find room again. */
function storyWords({ steps, arrivals }: SessionFacts): number {
  const size = [...textsOf(steps)].reduce((sum, text) => sum + text.length, 0);
  const retold = arrivals.reduce(
    (sum, { story, conversation }) => sum + story.context.length + (conversation.length > 0 ? 8000 : 0),
    0,
  );
  const words = size / CHARACTERS_PER_WORD + retold / 6;
  return Math.min(MOST_WORDS, Math.max(FEWEST_WORDS, Math.ceil(words / 100) * 100));
}

/** The rules and what the last handoff showed come first. An item that the writer has in view needs only its start. */
function listItems(items: LedgerItem[], inView: Set<string>, budget: number): string {
  const rank = ({ kind, hidden, author }: LedgerItem): number =>
    kind === "rule" ? 0 : !hidden ? 1 : author === "user" ? 2 : 3;
  const share = budget / Math.max(1, items.filter(({ hidden }) => !hidden).length) - LABEL_LENGTH;
  const lines = new Map<LedgerItem, string>();
  let left = budget;
  for (const item of items.toSorted((a, b) => rank(a) - rank(b))) {
    const length =
      item.kind === "rule"
        ? 600
        : Math.max(SHORTEST_ITEM, Math.min(600, inView.has(item.id) ? share / 2 : share * 1.5));
    const marks = [
      item.kind,
      item.pinned ? "pinned" : item.author === "user" && item.kind !== "rule" && "the user's",
      item.state === "doubted" && "called spent once",
    ];
    const line = `- ${item.id} (${marks.filter(Boolean).join(", ")}): ${clipEnd(oneLine(item.text), Math.floor(length))}`;
    left -= Buffer.byteLength(line) + 1;
    if (left < 0) break;
    lines.set(item, line);
  }
  return items.flatMap((item) => lines.get(item) ?? []).join("\n");
}

function block(tag: string, intro: string, body: string): string[] {
  return body ? [`${intro}\n<${tag}>\n${defuseTags(body)}\n</${tag}>`] : [];
}
