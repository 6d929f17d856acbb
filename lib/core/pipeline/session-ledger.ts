// The ledger outside a handoff: listed for the user, put back after a compaction, and merged.
import { stringifyMarkdown } from "../document/markdown.ts";
import { writeChecks } from "../document/sections/checks.ts";
import { collectFacts } from "../facts/collect-facts.ts";
import type { Disk } from "../facts/disk.ts";
import { type HandoffLookup, holds, type ItemKind, type LedgerItem } from "../ledger/items.ts";
import { ruleOf } from "../ledger/views.ts";
import type { SessionRecord, Source, Step } from "../record/record.ts";
import { ruleLikeSentences } from "../story/conversation/rule-like.ts";
import { clipEnd, escapeLineStarts, oneLine, plural } from "../text/text.ts";
import { cleanCheck } from "./assemble.ts";
import { buildHandoff, type HandoffResult } from "./build-handoff.ts";

export const NOTE_OPENING = "pi-handnote kept these facts through the compaction. They are no new request.";
/** In characters. */
const NOTE_LENGTH = 3900;
const LINE_LENGTH = 600;

/** Every item of a session and the sessions before it, oldest first, with those that have left. */
export function sessionLedger(record: SessionRecord, home: string, lookup?: HandoffLookup): LedgerItem[] {
  return collectFacts(record, home, lookup).ledger().items;
}

/** What a summary must not lose, written by code alone. Empty if there is nothing. */
export function compactionNote(record: SessionRecord, home: string, lookup?: HandoffLookup): string {
  const facts = collectFacts(record, home, lookup);
  const items = facts.ledger().items.filter(holds);
  const of = (kind: ItemKind): LedgerItem[] => items.filter((item) => item.kind === kind);
  const bullet = (text: string): string => `- ${escapeLineStarts(clipEnd(oneLine(facts.scrub(text)), LINE_LENGTH))}`;
  const rules = of("rule")
    .map(ruleOf)
    .sort((a, b) => Number(b.pinned) - Number(a.pinned));
  const failed = facts.checks().filter(({ result }) => result === "failed");
  const decided = items.filter(({ kind, author }) => author === "user" && (kind === "decision" || kind === "answer"));
  const lists: [string, string[]][] = [
    [
      "The user's rules, in their own words:",
      rules.map(({ text, later }) => bullet(later ? `${text} (The user wrote later: ${later})` : text)),
    ],
    [
      "Already done outside the working tree. Do not repeat:",
      of("done")
        .toReversed()
        .map(({ text }) => bullet(text)),
    ],
    [
      "Checks that failed when they last ran:",
      failed.map((check) => clipEnd(stringifyMarkdown(writeChecks([cleanCheck(check, facts.clean)])), LINE_LENGTH)),
    ],
    ["Open work:", of("open work").map(({ text }) => bullet(text))],
    [
      "Sentences of the user that sound like rules, by their wording alone. Newest first; later words outrank them:",
      ruleLikeSentences(facts)
        .filter(({ wording }) => wording !== "wish")
        .toReversed()
        .map(({ text }) => bullet(text)),
    ],
    ["What the user decided:", decided.toReversed().map(({ text }) => bullet(text))],
  ];
  const blocks = fitLists(lists.filter(([, lines]) => lines.length > 0));
  return blocks.length > 0 ? [NOTE_OPENING, ...blocks].join("\n\n") : "";
}

/** Each list gets a small share first, so that a long one cannot push the others out. The rest goes in order. */
function fitLists(lists: [title: string, lines: string[]][]): string[] {
  const more = (count: number): string => `- and ${plural(count, "more item")}: ask \`handoff_recall\``;
  let left = lists.reduce(
    (room, [title]) => room - title.length - more(9999).length - 4,
    NOTE_LENGTH - NOTE_OPENING.length,
  );
  const shown = lists.map((): string[] => []);
  for (const share of [NOTE_LENGTH / 12, NOTE_LENGTH]) {
    for (const [at, [, lines]] of lists.entries()) {
      const floor = Math.max(0, left - share);
      for (const line of lines.slice(shown[at]?.length)) {
        if (left - line.length - 1 < floor) break;
        left -= line.length + 1;
        shown[at]?.push(line);
      }
    }
  }
  return lists.map(([title, lines], at) => {
    const kept = shown[at] ?? [];
    return [title, ...kept, ...(kept.length < lines.length ? [more(lines.length - kept.length)] : [])].join("\n");
  });
}

export interface MergeInput {
  /** The handoffs' texts, as the user named them. */
  texts: string[];
  /** Whom the merged handoff is stored under, and where its work goes on. */
  source: Source;
  disk: Disk;
  lookup?: HandoffLookup;
  goal?: string;
  brief?: boolean;
}

/** One handoff from several, with one ledger. No model is asked. */
export function mergeHandoffs({
  texts,
  source,
  disk,
  lookup,
  goal = "",
  brief = false,
}: MergeInput): Promise<HandoffResult> {
  const steps = texts.map(
    (handoff, at): Step => ({ kind: "injected", from: "pi-handnote", text: "", handoff, at: at + 1, inContext: true }),
  );
  const record: SessionRecord = { source, steps, pins: [], earlierHandoffs: [], problems: [] };
  return buildHandoff({ record, disk, lookup, goal, brief, writeStory: async () => ({ kind: "skipped" }) });
}
