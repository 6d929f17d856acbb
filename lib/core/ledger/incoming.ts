// Which handoffs came into a session, and what each one carries.
import { glanceAt } from "../document/glance.ts";
import { handoffIdIn, handoffIdsIn, splitHandoffs } from "../document/locate.ts";
import { dayOf, isFactsOnly } from "../document/opening.ts";
import { readHandoff, readStored } from "../document/read.ts";
import type { ReadHandoff } from "../document/types.ts";
import type { EarlierHandoff, SessionRecord, Step } from "../record/record.ts";
import type { Paths } from "../text/paths.ts";
import { type HandoffData, type HandoffLookup, holds, itemId, type LedgerItem } from "./items.ts";
import { shownItems } from "./views.ts";

/** A handoff that came into this session. */
export interface IncomingHandoff extends ReadHandoff {
  at: number;
  /** Its record, if this machine's store has it. */
  stored?: HandoffData;
  /** All that it carries: what its text shows, and what the store has beside that. */
  ledger: LedgerItem[];
}

/** A word that could name a file, or such a name with spaces in quotes. */
const FILE_NAME =
  /["'`“‘]([^"'`”’\n]{1,240}\.\w{1,8})["'`”’]|[^\s"'`“”‘’()<>[\],;，。]{1,240}\.(?:md|markdown|txt)\b/gi;
const MAX_NAMED_FILES = 20;

/** Several parts of the pipeline ask, and parsing is slow. */
const incoming = new WeakMap<Step, IncomingHandoff>();

export function incomingHandoff(step: Step): IncomingHandoff | undefined {
  if (!("handoff" in step) || !step.handoff) return undefined;
  if (!incoming.has(step)) incoming.set(step, readIncoming(step.handoff, step, true));
  return incoming.get(step);
}

/**
 * Gives the record one step for each handoff that counts. Typed or delivered text counts by our marks.
 * A file, or the output of the user's command, counts only by an id that the store has, and gives the stored text.
 */
export function withIncomingHandoffs(record: SessionRecord, paths: Paths, lookup?: HandoffLookup): SessionRecord {
  const { source } = record;
  const own: EarlierHandoff[] = [];
  const seen = new Set<string | undefined>();
  const firstReply = record.steps.find(({ kind }) => kind === "reply")?.at ?? Number.POSITIVE_INFINITY;
  const isOwn = ({ session }: HandoffData): boolean => session.id === source.id && session.logPath === source.logPath;
  const isOfThisSession = (from: string, text: string): boolean =>
    from === "compaction" || glanceAt(text).sessionId === source.id;
  const carrying = (step: Step, handoff: string): Step => {
    const carrier = { ...step, handoff };
    const read = readIncoming(handoff, step, step.at <= firstReply, lookup);
    incoming.set(carrier, read);
    seen.add(read.id);
    return carrier;
  };
  const delivered = ({ at, time }: Step, inContext: boolean): Step => ({
    kind: "injected",
    from: "pi-handnote",
    text: "",
    at,
    time,
    inContext,
  });

  const steps = record.steps.flatMap((step, index): Step[] => {
    const written = "handoff" in step ? step.handoff : undefined;
    if (written && step.kind === "injected" && step.at > firstReply && isOfThisSession(step.from, written)) {
      // Our handoff as a compaction's summary tells this very session.
      own.push({ at: step.at, text: written, goal: "", hasStory: !isFactsOnly(written), edited: false, withdrawn: [] });
      return [];
    }
    const found = written ? handoffsIn(written) : [];
    const last = found.pop();
    const pasted = found.map((text) => carrying(delivered(step, step.inContext), text));
    const itself = last ? carrying(step, last) : step;
    const stored = (lookup ? idsBroughtBy(record.steps, index, paths, lookup) : []).flatMap((id) => {
      const data = seen.has(id) ? undefined : lookup?.byId(id);
      return data && !isOwn(data) ? [carrying(delivered(step, false), data.text)] : [];
    });
    return [...pasted, ...stored, stored.length > 0 && !last ? withoutHandoffText(step) : itself];
  });
  return { ...record, steps, earlierHandoffs: [...record.earlierHandoffs, ...own].sort((a, b) => a.at - b.at) };
}

/** The texts of the handoffs that came into a session, without the work of reading them. */
export function broughtHandoffs({ steps }: SessionRecord, paths: Paths, lookup: HandoffLookup): string[] {
  return steps.flatMap((step, index) => [
    ...("handoff" in step && step.handoff ? handoffsIn(step.handoff) : []),
    ...idsBroughtBy(steps, index, paths, lookup).flatMap((id) => lookup.byId(id)?.text ?? []),
  ]);
}

/** What a host delivered counts as one handoff even if it has lost our marks. */
function handoffsIn(text: string): string[] {
  const { handoffs } = splitHandoffs(text);
  return handoffs.length > 0 ? handoffs : [text];
}

/** The ids in what the user attached, named, or had a command print. */
function idsBroughtBy(steps: Step[], index: number, paths: Paths, lookup: HandoffLookup): string[] {
  const step = steps[index];
  if (step?.kind === "call" && step.by === "user") return handoffIdsIn(step.output);
  if (step?.kind !== "user") return [];
  const names = [...step.words.slice(0, 20_000).matchAll(FILE_NAME)].map(([word, quoted]) => quoted ?? word);
  const named = [...new Set(names)].slice(0, MAX_NAMED_FILES).flatMap((name) => {
    const path = paths.resolve(name.replace(/^@/, ""));
    if (!path) return [];
    // The file may have changed since the agent read it.
    const read = steps.find(
      (later) =>
        later.at > step.at &&
        later.kind === "call" &&
        later.actions.some((action) => action.kind === "read" && paths.resolve(action.path) === path),
    );
    const ids = read?.kind === "call" ? handoffIdsIn(read.output) : [];
    return ids.length > 0 ? ids : handoffIdsIn(lookup.readFile(path) ?? "");
  });
  return [...handoffIdsIn(step.attached), ...named];
}

/** The stored handoff stands in for its text, which anyone may have changed. */
function withoutHandoffText(step: Step): Step {
  if (step.kind === "call") return { ...step, output: splitHandoffs(step.output).words.trim() };
  return step.kind === "user" ? { ...step, attached: splitHandoffs(step.attached).words.trim() } : step;
}

function readIncoming(text: string, step: Step, isAtStart: boolean, lookup?: HandoffLookup): IncomingHandoff {
  const read = readHandoff(text);
  const stored = read.id ? lookup?.byId(read.id) : undefined;
  // A parked note is logged after the first prompt, but was written before it.
  const at = step.kind === "injected" && isAtStart ? -1 : step.at - 0.5;
  return { ...read, at, stored, ledger: carriedBy(read, stored, dayOf(step.time ?? Date.now())) };
}

/** The items of a handoff that was made of this session. Its text is parsed only if the store cannot give them. */
export function itemsOfCheckpoint(
  { text, edited }: EarlierHandoff,
  date: string,
  lookup?: HandoffLookup,
): LedgerItem[] {
  const id = handoffIdIn(text);
  const stored = id ? lookup?.byId(id) : undefined;
  return stored && !edited ? stored.items : carriedBy(readStored(text), stored, date);
}

/** Where the text differs from the store, the user has edited it, and the text wins. */
function carriedBy(read: ReadHandoff, stored: HandoffData | undefined, usualDate: string): LedgerItem[] {
  const date = read.date ?? usualDate;
  const shown = shownItems({ ...read, items: [...quotedItems(read), ...read.items] }, date);
  if (!stored) return shown;
  const byId = new Map(shown.map((item) => [item.id, item]));
  const kept = stored.items.map((item): LedgerItem => {
    // Redaction may have changed an item's words since it got its id.
    const found =
      byId.get(item.id) ?? (holds(item) && !item.hidden ? byId.get(itemId(item.kind, item.text)) : undefined);
    if (found) {
      byId.delete(found.id);
      const { pinned, state, detail } = found;
      return { ...item, pinned, state, reason: state === "doubted" ? item.reason : undefined, detail };
    }
    const isDeleted = holds(item) && !item.hidden && !read.damaged;
    return isDeleted ? { ...item, state: "removed", reason: "You deleted it from a handoff." } : item;
  });
  // A damaged paste has fragments of items, which nobody wrote.
  const added = [...byId.values()].filter(({ kind }) => !read.damaged || kind === "rule");
  return [...kept, ...added.map((item): LedgerItem => ({ ...item, author: "user" }))];
}

/** A facts-only handoff of version 2 has the earlier stories among its quotes. */
function quotedItems({ id, conversation }: ReadHandoff): ReadHandoff["items"] {
  const stories = id ? [] : conversation.filter(({ label }) => /^(?:From the handoff|Story of an earlier)/.test(label));
  return stories.flatMap(({ text }) => readHandoff(`## Context\n\n${text.replace(/^##? /gm, "### ")}`).items);
}
