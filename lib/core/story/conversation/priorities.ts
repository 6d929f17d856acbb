import { groupBy } from "../../text/group.ts";
import type { Entry, EntryKind } from "./entry.ts";
import { soundsLikeRule } from "./rule-like.ts";

/** One round of handing out room. Sizes are bytes of an entry's text; 0 shows its label alone. */
export interface Round {
  /** The most of the whole budget that it may spend. */
  share: number;
  /** Those that it serves, the most deserving first. */
  takes(entries: Entry[]): Entry[];
  /** Each gets this much, or nothing. What is left then raises them all evenly, up to `most`. */
  least: number;
  most: number;
}

type Takes = Round["takes"];

export const LATEST_STEPS = 10;
const WHOLE = Number.POSITIVE_INFINITY;
const DOCUMENT = /(?<!README|CHANGELOG|SKILL)\.(?:md|rst|adoc)$/i;
const SHORT_REMARK = 100;
const ANNOUNCES = /^(?:(?:now|next|first|ok|good),? )?(?:let me|let['’]s|i['’]ll|i will|i['’]m (?:going to|\w+ing))\b/i;
const FIRST_AND_LAST_MESSAGES = 3;

/** Newest first. */
function latest(count: number, ...kinds: EntryKind[]): Takes {
  return (entries) =>
    entries
      .filter(({ kind }) => kinds.length === 0 || kinds.includes(kind))
      .slice(-count)
      .reverse();
}

const all = (...kinds: EntryKind[]): Takes => latest(WHOLE, ...kinds);

/** Oldest and newest in turn: the old set the rules, and the new may withdraw them. */
function messages(holds: (entry: Entry, fromAnEnd: number) => boolean = () => true): Takes {
  return (entries) =>
    entries
      .filter(({ kind }) => kind === "user")
      .map((entry, index, { length }) => ({ entry, fromAnEnd: Math.min(index, length - 1 - index) }))
      .filter(({ entry, fromAnEnd }) => holds(entry, fromAnEnd))
      .sort((a, b) => a.fromAnEnd - b.fromAnEnd)
      .map(({ entry }) => entry);
}

/** A later summary takes in the ones before it. */
const currentSummaries: Takes = (entries) =>
  all("summary")(entries).filter(({ step, isInherited }) => step.inContext || isInherited);

/** The assistant's words that the user's next message answers, or breaks in on. */
const repliedTo: Takes = (entries) => {
  const spoken = entries.filter(
    ({ kind, text }) => text && (kind === "user" || kind === "remark" || kind === "report"),
  );
  return spoken
    .filter(({ kind }, at) => kind === "report" || (kind === "remark" && spoken[at + 1]?.kind === "user"))
    .reverse();
};

/** Remarks that say what was found, and do not only announce the next call. */
const findings: Takes = (entries) =>
  all("remark")(entries).filter(({ text }) => text.length > SHORT_REMARK && !ANNOUNCES.test(text));

/** A plan or a specification says what the rest of the work must match. */
const documents: Takes = (entries) =>
  all("change", "lookup")(entries).filter(({ subject = "", text }) => DOCUMENT.test(subject) && text.length > 1000);

/** Reads of files that were changed afterwards: what the change must match, and any warning at the top. */
const readBeforeChange: Takes = (entries) => {
  const changed = new Set<string>();
  return entries.toReversed().filter(({ kind, step }) => {
    const paths = step.kind === "call" ? step.actions.flatMap((action) => ("path" in action ? [action.path] : [])) : [];
    if (kind === "change") for (const path of paths) changed.add(path);
    return kind === "lookup" && paths.some((path) => changed.delete(path));
  });
};

/** The reads and searches that have most to do with the latest work. */
function inHand(count: number): Takes {
  return (entries) =>
    all("lookup")(entries)
      .filter(({ relevance, text }) => relevance && text)
      .sort((a, b) => (b.relevance ?? 0) - (a.relevance ?? 0))
      .slice(0, count);
}

/** A failure without output, such as a search that found nothing, teaches nothing. */
const failures: Takes = (entries) => all("failure")(entries).filter(({ text }) => text.trim());

/** Of calls that say the same, the latest stands for all. Without `byResult`, their labels alone decide. */
function distinct(takes: Takes, byResult: boolean = true): Takes {
  const keyOf = ({ label, subject, outcome, text }: Entry): string =>
    [label, subject, outcome, byResult ? text.slice(-200) : ""].join("\n");
  return (entries) => [...groupBy(takes(entries), keyOf).values()].flatMap((same) => same.slice(0, 1));
}

const ENDS = messages((_, fromAnEnd) => fromAnEnd < FIRST_AND_LAST_MESSAGES);
const RULE_LIKE = messages(({ text }) => soundsLikeRule(text));

/** For a writer that is not sent the whole session. What matters most comes first. The last rounds have no limit, so nothing is cut while there is room. */
export const WRITER_ROUNDS: Round[] = [
  { share: 0.12, takes: ENDS, least: 200, most: 4000 },
  { share: 0.1, takes: RULE_LIKE, least: 400, most: 800 },
  { share: 0.1, takes: all("question"), least: 400, most: 1500 },
  { share: 0.28, takes: currentSummaries, least: 400, most: WHOLE },
  { share: 0.2, takes: messages(), least: 200, most: 1200 },
  { share: 0.12, takes: latest(10), least: 120, most: 3000 },
  { share: 0.08, takes: all("instructions"), least: 400, most: WHOLE },
  { share: 0.08, takes: latest(3, "report"), least: 400, most: 4000 },
  { share: 0.1, takes: latest(8, "change"), least: 300, most: 4000 },
  { share: 0.14, takes: inHand(10), least: 600, most: 3000 },
  { share: 0.3, takes: repliedTo, least: 240, most: 2000 },
  { share: 0.06, takes: distinct(failures), least: 200, most: 600 },
  { share: 0.35, takes: messages(), least: WHOLE, most: WHOLE },
  { share: 0.1, takes: findings, least: 300, most: 900 },
  { share: 0.08, takes: distinct(documents, false), least: 800, most: WHOLE },
  { share: 0.1, takes: distinct(all("change", "command"), false), least: 0, most: 0 },
  { share: 0.05, takes: all("notice", "summary"), least: 300, most: 4000 },
  { share: 0.05, takes: latest(4, "lookup"), least: 300, most: 3000 },
  { share: 0.03, takes: readBeforeChange, least: 240, most: 400 },
  { share: 0.12, takes: distinct(all("command")), least: 240, most: 800 },
  { share: 0.12, takes: all("change"), least: 300, most: 1000 },
  { share: 1, takes: all("user", "report", "remark", "failure", "change", "command"), least: 120, most: 1500 },
  { share: 1, takes: all(), least: 120, most: WHOLE },
];

/** For a successor, which gets the user's rules in a section of their own, and can open any file. */
export const FACTS_ONLY_ROUNDS: Round[] = [
  { share: 0.08, takes: ENDS, least: 200, most: 2000 },
  { share: 0.1, takes: latest(1, "report"), least: 400, most: 3500 },
  { share: 0.09, takes: latest(LATEST_STEPS), least: 160, most: 1200 },
  { share: 0.05, takes: all("question"), least: 300, most: 1000 },
  { share: 0.24, takes: currentSummaries, least: 400, most: WHOLE },
  { share: 0.3, takes: messages(), least: 200, most: 1200 },
  { share: 0.08, takes: latest(3, "report"), least: 400, most: 2500 },
  { share: 0.04, takes: distinct(failures), least: 240, most: 500 },
  { share: 0.07, takes: latest(6, "change"), least: 300, most: 1500 },
  { share: 0.1, takes: inHand(6), least: 400, most: 1500 },
  { share: 0.3, takes: repliedTo, least: 240, most: 1500 },
  { share: 0.04, takes: all("instructions"), least: 400, most: 1500 },
  { share: 0.15, takes: messages(), least: 200, most: 4000 },
  { share: 0.08, takes: findings, least: 300, most: 700 },
  { share: 0.06, takes: distinct(documents, false), least: 800, most: 4000 },
  { share: 0.06, takes: distinct(all("change", "command"), false), least: 0, most: 0 },
  { share: 0.04, takes: all("summary"), least: 300, most: 4000 },
  { share: 0.1, takes: distinct(all("command")), least: 240, most: 600 },
  { share: 0.1, takes: all("change"), least: 300, most: 800 },
  { share: 1, takes: all("user", "report"), least: 200, most: WHOLE },
  { share: 1, takes: all("remark", "failure", "change", "command"), least: 120, most: 1500 },
  { share: 1, takes: all(), least: 120, most: WHOLE },
];

/** For a model that has the conversation already, but for what a compaction took out of it. */
export const MESSAGE_ROUNDS: Round[] = [
  { share: 0.3, takes: ENDS, least: 200, most: 800 },
  { share: 0.5, takes: RULE_LIKE, least: 400, most: 600 },
  { share: 0.3, takes: all("question"), least: 300, most: 800 },
  { share: 1, takes: messages(({ step }) => !step.inContext), least: 200, most: 1500 },
  { share: 1, takes: messages(), least: 200, most: 800 },
];

const DOING: EntryKind[] = ["change", "command", "failure"];

/** For the end of the conversation, after the latest request. */
export const LATEST_ROUNDS: Round[] = [
  { share: 0.3, takes: latest(3, "user"), least: 200, most: 800 },
  { share: 0.3, takes: latest(2, ...DOING), least: 200, most: 400 },
  { share: 0.3, takes: latest(1, "report"), least: 200, most: 800 },
  { share: 1, takes: latest(LATEST_STEPS), least: 160, most: 300 },
  { share: 0.3, takes: latest(LATEST_STEPS / 2, ...DOING), least: 160, most: 300 },
  { share: 1, takes: latest(4, "report", ...DOING), least: 160, most: WHOLE },
  { share: 1, takes: latest(LATEST_STEPS), least: 160, most: WHOLE },
];
