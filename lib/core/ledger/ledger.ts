// A session's ledger: what came into it, what it added, and what the user or a writer has since taken out.
import { dayOf } from "../document/opening.ts";
import { type DoneAction, doneLine } from "../document/sections/already-done.ts";
import { cleanAnswer } from "../document/sections/answers.ts";
import { usersWordsIn } from "../document/sections/excerpts.ts";
import type { OpenWork } from "../document/sections/in-progress.ts";
import type { ListedItem } from "../document/sections/items.ts";
import type { EarlierHandoff, Pin, SessionRecord, Step } from "../record/record.ts";
import type { Scrub } from "../text/redact.ts";
import { clipEnd } from "../text/text.ts";
import { type IncomingHandoff, itemsOfCheckpoint } from "./incoming.ts";
import { detailText, type HandoffLookup, holds, itemId, type LedgerItem } from "./items.ts";
import { findQuote, type IndexedMessage, indexMessage, quotedSentence, type UserMessage } from "./quotes.ts";
import { isFairReading, quotedRules, wordsThatMayLift } from "./rules.ts";
import {
  applyVerdicts,
  applyWithdrawal,
  type Change,
  type PlacedItem,
  type Verdict,
  type Withdrawal,
} from "./verdicts.ts";
import { answerItem, newItem, openWorkItem } from "./views.ts";

export const MAX_LIST_ITEMS = 100;

export interface LedgerSources {
  record: SessionRecord;
  arrivals: IncomingHandoff[];
  done: DoneAction[];
  /** Clean already. */
  inProgress: OpenWork[];
  scrub: Scrub;
  /** Also hides the home directory, which a rule keeps as the user wrote it. */
  clean: Scrub;
  lookup?: HandoffLookup;
}

/** What a writer proposes. Its items are clean already. */
export interface Proposals {
  quotes: string[];
  /** The model's reading, by quote. */
  meanings?: Map<string, string>;
  withdrawals: Withdrawal[];
  items?: ListedItem[];
  /** Absent if the writer left that section out. */
  verdicts?: Verdict[];
}

export interface SettledLedger {
  /** Oldest first, with those that have left. */
  items: LedgerItem[];
  /** The ids of the items that come from an earlier session, and that this one has not said again. */
  earlier: Set<string>;
  changes: Change[];
  /** Quotes that introduce more than `MAX_LIST_ITEMS` items. */
  cutLists: string[];
}

export interface Settling {
  /** Absent when no model has written. */
  proposals?: Proposals;
  /** It counts as the user's latest words. */
  goal?: string;
  /** A story is being written, so one that tells the very same steps is replaced rather than carried. */
  replacesStory?: boolean;
}

export function settleLedger(sources: LedgerSources, settling: Settling = {}): SettledLedger {
  return new Ledger(sources, settling.goal ?? "").settle(settling);
}

class Ledger {
  private readonly items = new Map<string, PlacedItem>();
  private readonly earlier = new Set<string>();
  private readonly cutLists: string[] = [];
  private readonly sources: LedgerSources;
  private readonly goal: UserMessage;
  private indexed?: IndexedMessage[];

  constructor(sources: LedgerSources, goal: string) {
    const { steps, pins, earlierHandoffs } = sources.record;
    const at = Math.max(...[steps, pins, earlierHandoffs].map((list) => list.at(-1)?.at ?? 0)) + 1;
    this.sources = sources;
    this.goal = { text: goal, at, date: dayOf(steps.findLast(({ time }) => time)?.time ?? Date.now()) };
  }

  settle({ proposals, replacesStory = proposals !== undefined }: Settling): SettledLedger {
    const { record, arrivals, scrub } = this.sources;
    // Of two handoffs that disagree on an item, the one made later knows more.
    for (const arrival of arrivals.toSorted((a, b) => madeAt(a) - madeAt(b))) this.addArrival(arrival);
    const doubted = new Set(this.all().flatMap(({ id, state }) => (state === "doubted" ? [id] : [])));
    this.addObserved();
    this.addCheckpoints(replacesStory);
    for (const withdrawal of record.earlierHandoffs.at(-1)?.withdrawn ?? [])
      applyWithdrawal(withdrawal, this.all(), this.messages());

    const carried = this.all();
    if (proposals) this.addRules(proposals);
    for (const pin of record.pins) this.applyPin({ ...pin, rule: scrub(pin.rule) });
    const verdicts = proposals?.verdicts?.map(({ subject, reason }) => ({ subject, reason: scrub(reason) }));
    const changes = [
      ...(proposals?.withdrawals ?? []).flatMap(({ rule, words }) =>
        applyWithdrawal({ rule: scrub(rule), words: scrub(words) }, this.all(), this.messages()),
      ),
      ...(verdicts ? applyVerdicts(verdicts, carried, { items: this.earlier, doubted }, () => this.messages()) : []),
    ];
    for (const item of proposals?.items ?? []) this.addWritten(item);
    this.noteLaterWords(proposals !== undefined);
    const items = this.all().map(({ at: _, ...item }) => item);
    return { items, earlier: this.earlier, changes, cutLists: this.cutLists };
  }

  private all(): PlacedItem[] {
    return [...this.items.values()];
  }

  private messages(): IndexedMessage[] {
    const { record, arrivals, scrub } = this.sources;
    this.indexed ??= [...arrivals.flatMap(quotedMessages), ...ownMessages(record.steps, this.goal.date), this.goal]
      .sort((a, b) => a.at - b.at)
      .map((message) => indexMessage({ ...message, text: scrub(message.text), date: message.date || this.goal.date }));
    return this.indexed;
  }

  private addArrival({ ledger, at }: IncomingHandoff): void {
    for (const item of ledger) {
      const known = this.items.get(item.id);
      const isPinned = holds(item) && (item.pinned || (known && holds(known) && known.pinned));
      const date = known && known.date < item.date ? known.date : item.date;
      // An item that has left is placed after the messages that the handoff quotes, so those cannot bring it back.
      this.items.set(item.id, { ...item, date, pinned: isPinned || undefined, at: holds(item) ? at : at + 0.45 });
      this.earlier.add(item.id);
    }
  }

  /** Adds an item of this session. One that left after it was said stays out. */
  private add(item: LedgerItem, at: number): PlacedItem {
    const known = this.items.get(item.id);
    if (known && known.at > at && !holds(known)) return known;
    const isQuoted = this.sources.arrivals.some((arrival) => at > arrival.at && at < arrival.at + 0.5);
    if (!isQuoted) this.earlier.delete(item.id);
    if (known && holds(known)) {
      const isRenewed = !isQuoted && at > known.at && item.author === "user";
      if (isRenewed) Object.assign(known, { state: "active", reason: undefined });
      return Object.assign(known, { at: Math.max(at, known.at) });
    }
    const placed = { ...item, at };
    this.items.set(item.id, placed);
    return placed;
  }

  /** What code saw for itself: answers, what is done, and open work. */
  private addObserved(): void {
    const { record, done, inProgress, clean } = this.sources;
    const dateOf = (time?: number): string => (time ? dayOf(time) : this.goal.date);
    for (const step of record.steps.filter((step) => step.kind === "answer")) {
      const answer = answerItem(cleanAnswer(step, clean), dateOf(step.time));
      // The same reply, given again, counts at its later place: it may overturn one in between.
      this.items.delete(answer.id);
      this.add(answer, step.at);
    }
    const answers = this.all().filter(({ kind }) => kind === "answer");
    const answered = new Set(answers.filter(({ author }) => author === "user").map((a) => detailText(a, "question")));
    for (const item of answers)
      if (item.author !== "user" && answered.has(detailText(item, "question"))) leave(item, "It was answered.");

    for (const action of done)
      this.add(newItem("done", doneLine(action, clean), "code", dateOf(action.time)), action.at);
    const open = new Map(inProgress.map((work) => [itemId("open work", work.text), work]));
    for (const item of this.all())
      if (item.kind === "open work" && !open.has(item.id)) leave(item, "It is no longer open.");
    for (const [id, work] of open)
      if (!work.fromBefore || !this.items.has(id)) this.add(openWorkItem(work, this.goal.date), this.goal.at);
  }

  /** What this session's own handoffs found outlives a writer that forgets it. */
  private addCheckpoints(replacesStory: boolean): void {
    const { record, lookup } = this.sources;
    const lastStep = record.steps.at(-1)?.at ?? 0;
    const isCarried = ({ edited, hasStory, at }: EarlierHandoff): boolean =>
      edited || (hasStory && !(replacesStory && at > lastStep));
    const carried = record.earlierHandoffs.findLast(isCarried);
    for (const checkpoint of new Set([carried, record.earlierHandoffs.at(-1)])) {
      if (!checkpoint) continue;
      for (const item of itemsOfCheckpoint(checkpoint, this.goal.date, lookup)) {
        const isNewRule = item.kind === "rule" && holds(item) && !this.items.has(item.id);
        if (item.kind !== "open work" && (checkpoint === carried || isNewRule)) this.addFound(item, checkpoint);
      }
    }
  }

  private addFound(item: LedgerItem, { at, edited }: EarlierHandoff): void {
    const known = this.items.get(item.id);
    if (known && known.at > at) return;
    if (known || !holds(item)) {
      const placed = holds(item) && known ? known.at : at;
      this.items.set(item.id, { ...item, date: known?.date ?? item.date, at: placed });
      return;
    }
    const said =
      item.kind === "rule"
        ? findQuote(item.text.replace(/^…|…$/g, ""), this.messages()).at(-1)
        : item.author === "user" && quotedSentence(item.text, this.messages());
    // A rule whose message was edited out of the session goes with it, unless the user typed it into the handoff.
    if (item.kind === "rule" && !said && !edited) return;
    this.items.set(item.id, { ...item, pinned: (edited && item.pinned) || undefined, at: said ? said.at : at });
  }

  private addRules({ quotes, meanings }: Proposals): void {
    const { scrub } = this.sources;
    for (const quote of quotes) {
      const found = quotedRules(scrub(quote), this.messages());
      if (found.length > MAX_LIST_ITEMS) this.cutLists.push(scrub(quote));
      for (const { text, said } of found.slice(0, MAX_LIST_ITEMS))
        this.add(newItem("rule", text, "user", said.message.date), said.at);
      const last = found.at(-1);
      const rule = this.items.get(itemId("rule", last?.text ?? scrub(quote)));
      const meaning = scrub(meanings?.get(quote) ?? "");
      if (rule && meaning && isFairReading(meaning, rule.text, last?.said))
        rule.detail = { ...rule.detail, meaning: clipEnd(meaning, 300) };
    }
  }

  private addWritten({ kind, text }: ListedItem): void {
    const id = itemId(kind, text);
    const known = this.items.get(id);
    if (known?.state === "removed" || (known?.author === "user" && !holds(known))) return;
    if (this.sources.record.pins.some(({ action, rule }) => action === "unpin" && rule === id)) return;
    const said = kind === "decision" && !known ? quotedSentence(text, this.messages()) : undefined;
    this.add(newItem(kind, text, said ? "user" : "model", said?.message.date ?? this.goal.date), this.goal.at);
  }

  /** An unpin names a rule by its words, or any item by its id. */
  private applyPin({ action, rule, at }: Pin): void {
    const date = this.sources.record.steps.findLast((step) => step.at <= at && step.time)?.time;
    if (action === "pin") {
      const item = this.add(newItem("rule", rule, "user", date ? dayOf(date) : this.goal.date), at);
      if (holds(item)) Object.assign(item, { pinned: true, state: "active", reason: undefined });
      return;
    }
    const item = this.items.get(rule) ?? this.items.get(itemId("rule", rule));
    if (!item || !holds(item)) return;
    item.pinned = undefined;
    const isSaidAgain = item.at > at && item.author === "user";
    if (!isSaidAgain) Object.assign(item, { state: "removed", reason: "You unpinned it.", at });
  }

  /** A writer has judged the later words. Without one, they stand beside the rule that they may lift. */
  private noteLaterWords(hasWriter: boolean): void {
    for (const rule of this.all()) {
      if (rule.kind !== "rule" || !holds(rule)) continue;
      const found = hasWriter || rule.pinned ? undefined : wordsThatMayLift(rule.text, rule.at, this.messages());
      const later = found ? clipEnd(found.text, 300) : hasWriter ? undefined : detailText(rule, "later");
      rule.detail = { ...rule.detail, later };
    }
  }
}

function leave(item: LedgerItem, reason: string): void {
  if (holds(item)) Object.assign(item, { state: "spent", reason });
}

function madeAt({ stored, date }: IncomingHandoff): number {
  return stored?.createdAt ?? (Date.parse(date ?? "") || 0);
}

/** A model wrote the options of a question, so only a typed answer is the user's. */
function ownMessages(steps: Step[], usualDate: string): UserMessage[] {
  let inReplyTo = "";
  return steps.flatMap((step) => {
    if (step.kind === "reply" && step.text) inReplyTo = step.text.slice(-3000);
    if (step.kind === "answer") inReplyTo = step.question;
    const text = step.kind === "user" ? step.words : step.kind === "answer" && step.typed;
    return text ? [{ text, at: step.at, date: step.time ? dayOf(step.time) : usualDate, inReplyTo }] : [];
  });
}

/** The user's words that a handoff quotes. They are placed after its rules, and before the message that brought it. */
function quotedMessages(handoff: IncomingHandoff): UserMessage[] {
  const { rules, at, date = "" } = handoff;
  const quoted = [...usersWordsIn(handoff), ...rules.flatMap(({ later }) => later ?? [])];
  const span = 0.4 / (quoted.length + 1);
  return quoted.map((text, index) => ({ text, at: at + span * (index + 1), span, date }));
}
