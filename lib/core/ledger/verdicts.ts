// An item leaves the ledger only by a verdict. A writer's word is enough for a model's items, never for the user's.
import { lettersOf } from "../text/sentences.ts";
import { clipEnd, oneLine } from "../text/text.ts";
import { holds, ITEM_ID, type LedgerItem } from "./items.ts";
import { type IndexedMessage, quotationsIn, wholeSentence } from "./quotes.ts";
import { isAbout, rulesNamed, withdrawingWords } from "./rules.ts";

/** An item with its place in the session: when it was last said, or when it left. */
export interface PlacedItem extends LedgerItem {
  at: number;
}

/** One line under "Outdated items". */
export interface Verdict {
  /** Its id, or else its opening words. */
  subject: string;
  reason: string;
}

export interface Withdrawal {
  rule: string;
  words: string;
}

/** A change to an item of the user's, which they are told of. */
export interface Change {
  item: LedgerItem;
  /** For an item that is wrong now, what the user wrote. */
  words?: string;
}

/** In letters. A shorter quote could name anything. */
const SHORTEST_QUOTE = 6;
/** A writer that calls nearly all items outdated, or very many, has not judged them. A model's few notes may all be. */
const SWEEPING = { fewest: 3, fewestOfModels: 8, share: 0.9, most: 60 };
const SAYS_WRONG = /^\W*wrong\b/i;
const VERDICT_WORD = /^\W*(?:wrong(?: now)?|spent)\b[*_]*[\s:,;.—–-]*/i;

/** Pins leave by `unpin` alone, and what is done stays done. */
export function takesVerdicts(item: LedgerItem): boolean {
  return holds(item) && !item.pinned && item.kind !== "done";
}

/**
 * Applies one writer's verdicts to the items that it was shown.
 * `before` has the ids of those from earlier sessions, and of those that a writer there called spent.
 */
export function applyVerdicts(
  verdicts: Verdict[],
  items: PlacedItem[],
  before: { items: Set<string>; doubted: Set<string> },
  messages: () => IndexedMessage[],
): Change[] {
  const open = items.filter(takesVerdicts);
  const byId = new Map(open.map((item) => [item.id, item]));
  const named = new Map(
    verdicts.flatMap(({ subject, reason }) => itemsNamed(subject, byId).map((item) => [item, reason])),
  );
  const shown = open.filter(({ hidden, kind }) => !hidden && kind !== "open work");
  const isSweeping = [shown, shown.filter(({ id }) => before.items.has(id))].some((group) => {
    const called = group.filter((item) => named.has(item));
    const fewest = called.some(({ author }) => author === "user") ? SWEEPING.fewest : SWEEPING.fewestOfModels;
    return called.length > SWEEPING.most || called.length >= Math.max(fewest, group.length * SWEEPING.share);
  });

  for (const item of shown) {
    // The next writer did not agree.
    if (item.state === "doubted" && !named.has(item)) Object.assign(item, { state: "active", reason: undefined });
  }
  return [...named].flatMap(([item, verdict]) => {
    const withdrawn = item.author === "user" ? withdrawIfQuoted(item, verdict, messages()) : [];
    if (withdrawn.length > 0 || isSweeping) return withdrawn;
    return judge(item, verdict, before.doubted.has(item.id) && before.items.has(item.id));
  });
}

function withdrawIfQuoted(item: PlacedItem, verdict: string, messages: IndexedMessage[]): Change[] {
  const quotes = /^\W*spent\b/i.test(verdict) ? [] : [...quotationsIn(verdict), verdict.replace(VERDICT_WORD, "")];
  return quotes.flatMap((words) => (holds(item) ? withdraw(item, words, messages) : []));
}

/** A verdict on the writer's word alone. */
function judge(item: PlacedItem, verdict: string, isSecond: boolean): Change[] {
  const reason = clipEnd(oneLine(verdict.replace(VERDICT_WORD, "")), 200);
  const isWrong = SAYS_WRONG.test(verdict);
  if (item.author !== "user") {
    Object.assign(item, { state: isWrong ? "wrong" : "spent", reason });
    return [];
  }
  if (isWrong || (item.state === "doubted" && !isSecond)) return [];
  Object.assign(item, { state: isSecond ? "spent" : "doubted", reason });
  return [{ item }];
}

/** Applies one line under "Withdrawn instructions", which names a rule by its id or its words. */
export function applyWithdrawal(
  { rule, words }: Withdrawal,
  items: PlacedItem[],
  messages: IndexedMessage[],
): Change[] {
  const rules = items.filter((item) => item.kind === "rule" && holds(item));
  const ids: string[] = rule.toLowerCase().match(ITEM_ID) ?? [];
  const byId = rules.filter(({ id }) => ids.includes(id));
  return (byId.length > 0 ? byId : rulesNamed(rule, rules)).flatMap((item) =>
    item.pinned ? [] : withdraw(item, words, messages),
  );
}

function withdraw(item: PlacedItem, quote: string, messages: IndexedMessage[]): Change[] {
  const later = withdrawingWords(item, quote, messages);
  if (!later || !isAbout(item.text, later.text, item.kind !== "rule")) return [];
  const words = wholeSentence(later, quote);
  Object.assign(item, { state: "wrong", reason: `You later wrote: ${words}`, at: later.at });
  return [{ item, words }];
}

/** Words name an item only if they open it, or stand in no other. */
function itemsNamed(subject: string, byId: Map<string, PlacedItem>): PlacedItem[] {
  const named = (subject.toLowerCase().match(ITEM_ID) ?? []).flatMap((id) => byId.get(id) ?? []);
  const letters = lettersOf(subject);
  if (named.length > 0 || letters.length < SHORTEST_QUOTE) return named;
  const holding = [...byId.values()].filter(({ text, hidden }) => !hidden && lettersOf(text).includes(letters));
  const opened = holding.length > 1 ? holding.filter(({ text }) => lettersOf(text).startsWith(letters)) : holding;
  return opened.length === 1 ? opened : [];
}
