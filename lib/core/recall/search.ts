// One question over a chain's ledger and logs. What it gives is redacted, so it cannot confirm a guess at a secret.
import { holds, type LedgerItem } from "../ledger/items.ts";
import { hasFailed, RECALL_TOOL } from "../record/calls.ts";
import type { Step } from "../record/record.ts";
import { stringsIn, textsOf } from "../record/texts.ts";
import type { Scrub } from "../text/redact.ts";
import { clipEnd, clipMiddle, oneLine } from "../text/text.ts";
import { fold, type Term, termsOf } from "./terms.ts";

/** In characters: the stretch in which words count as standing together, and what is shown before and after it. */
const PASSAGE = { length: 500, before: 200, after: 450 };
const AROUND = { text: 5000, neighbour: 700 };
/** A longer line is searched and shown sentence by sentence. */
const LONGEST_LINE = 900;
const MAX_HITS = 8;
/** So many of the best texts are redacted, and then searched again. */
const CANDIDATES = 80;
/** A line that stands in so many texts, whatever its numbers, is boilerplate. */
const REPEATS = 4;
const WEIGHT = { phrase: 1.5, sameLine: 0.5, subject: 0.5, boilerplate: 0.6, sameKindAgain: 0.75, tooWeak: 0.2 };

type Kind = "ledger" | "talk" | "code" | "output";

/** One step of a log, one item, or one stored handoff. */
export interface Searchable {
  kind: Kind;
  /** Says whose words these are, and from when. */
  label: string;
  text: string;
  /** The command or file that the text came from. */
  subject?: string;
  /** Names it for `around`. */
  place?: string;
  weight: number;
}

export interface Hit {
  label: string;
  /** Whole lines. */
  text: string;
  /** `place:line`, if there is more around it. */
  place?: string;
}

interface Passage {
  source: Searchable;
  lines: string[];
  /** The first and last line with a match, and the one that matches best. */
  from: number;
  to: number;
  best: number;
  score: number;
}

export function searchableItem(item: LedgerItem): Searchable {
  const author = item.author === "user" ? "the user's" : `by ${item.author === "code" ? "code" : "a model"}`;
  const state = holds(item) ? "" : `, NO LONGER HOLDS (${[item.state, item.reason].filter(Boolean).join(": ")})`;
  const label = `ledger ${item.id}, ${item.kind}, ${author}, ${item.date}${state}`;
  return { kind: "ledger", label, text: item.text, weight: holds(item) ? 1.3 : 1 };
}

/** `session` says which session it is, and `tag` names that session in a place. */
export function searchableSteps(steps: Step[], session: string, tag: string): Searchable[] {
  return steps.map((step, index) => {
    const common = { label: `${session}, ${speakerOf(step)}`, text: textOf(step), place: `${tag}:${index}` };
    if (step.kind !== "call") return { ...common, kind: "talk", weight: step.kind === "injected" ? 0.7 : 1.3 };
    const isCode = step.actions.some(({ kind }) => kind === "read" || kind === "write");
    const isPlan = step.actions.some(({ kind }) => kind === "todos");
    return { ...common, kind: isCode ? "code" : "output", subject: step.subject, weight: isPlan ? 0.6 : 1 };
  });
}

function textOf(step: Step): string {
  if (step.kind === "injected" && step.handoff) return "";
  if (step.kind !== "call") return [...textsOf([step])].filter(Boolean).join("\n");
  if (step.tool.endsWith(RECALL_TOOL) || /\bhandnote recall\b/.test(step.subject)) return "";
  return [...stringsIn(step.input), step.output].join("\n");
}

function speakerOf(step: Step): string {
  if (step.kind === "answer") return "user's answer";
  if (step.kind !== "call") return step.kind === "reply" ? "assistant" : step.kind;
  return `${step.by === "user" ? "user's command" : `tool ${step.tool}`}${hasFailed(step) ? ", failed" : ""}`;
}

/** The most relevant first, and of equals the one that comes first in `sources`. */
export function search(query: string, sources: Searchable[], scrub: Scrub): Hit[] {
  const terms = termsOf(query);
  const matching = sources.flatMap((source) => {
    const folded = fold(source.text);
    const found = terms.filter(({ stem }) => folded.includes(stem));
    return found.length > 0 ? [{ source, folded, found }] : [];
  });
  // A word that few texts have says more.
  const rated = terms.map((term) => {
    const count = matching.filter(({ found }) => found.includes(term)).length;
    return { ...term, weight: term.weight * Math.log(1 + (sources.length + 1) / (count + 0.5)) };
  });
  const phrase = oneLine(fold(query));
  const rough = matching.flatMap(({ source, folded }) =>
    passagesIn(source, linesOf(folded), rated, phrase).slice(0, 1),
  );
  const repeats = new Map<string, number>();
  for (const passage of rough) repeats.set(shapeOf(passage), (repeats.get(shapeOf(passage)) ?? 0) + 1);
  const isBoilerplate = (passage: Passage): boolean => (repeats.get(shapeOf(passage)) ?? 0) >= REPEATS;

  const seen = new Set<string>();
  const candidates = byScore(rough).filter((passage) => {
    const key = isBoilerplate(passage) ? shapeOf(passage) : undefined;
    return !key || (!seen.has(key) && seen.add(key));
  });
  const passages = mixed(candidates, CANDIDATES, () => false).flatMap(({ source }) => {
    const clean = { ...source, text: scrub(source.text), subject: source.subject && scrub(source.subject) };
    const lines = linesOf(clean.text);
    return passagesIn(clean, lines.map(fold), rated, phrase).map((passage) => ({
      ...passage,
      lines,
      score: passage.score * (isBoilerplate(passage) ? WEIGHT.boilerplate : 1),
    }));
  });
  const isShown = (passage: Passage, other: Passage): boolean =>
    passage.source === other.source
      ? passage.from <= other.to + 8 && other.from <= passage.to + 8
      : matchedLine(passage) === matchedLine(other) || (isBoilerplate(passage) && shapeOf(passage) === shapeOf(other));
  return mixed(byScore(passages), MAX_HITS, isShown).map(hitOf);
}

/** More of one step, from `line` outwards, with the steps before and after it. */
export function around(sources: Searchable[], index: number, line: number, scrub: Scrub): Hit[] {
  const source = sources[index];
  if (!source) return [];
  const lines = linesOf(scrub(source.text));
  const at = Math.min(line, lines.length - 1);
  const from = reach(lines, at, -1, AROUND.text / 3);
  const to = reach(lines, at, 1, AROUND.text - lines.slice(from, at).join("\n").length);
  const whole = (other: Searchable | undefined): Hit[] =>
    other
      ? [{ label: other.label, text: clipMiddle(scrub(other.text), AROUND.neighbour), place: `${other.place}:0` }]
      : [];
  const further = to < lines.length - 1 ? `${source.place}:${to}` : undefined;
  return [
    ...whole(sources.slice(0, index).findLast(({ text }) => text)),
    { label: source.label, text: shownLines(lines, from, to, source.subject && scrub(source.subject)), place: further },
    ...whole(sources.slice(index + 1).find(({ text }) => text)),
  ];
}

/** Every line is quoted, so that none can pass for a label. */
export function writeHits(hits: Hit[]): string {
  return hits
    .map(({ label, text, place }) => `[${label}${place ? `; more: ${place}` : ""}]\n${text.replace(/^/gm, "> ")}`)
    .join("\n\n");
}

function linesOf(text: string): string[] {
  const sentences = new RegExp(
    `.{200,${LONGEST_LINE}}?[.!?。！？](?:\\s+|$)|.{1,${LONGEST_LINE}}(?:\\s+|$)|.{1,${LONGEST_LINE}}`,
    "gsu",
  );
  return text.split("\n").flatMap((line) => (line.length > LONGEST_LINE ? (line.match(sentences) ?? []) : [line]));
}

/** The best few stretches of one text, whose lines are folded. */
function passagesIn(source: Searchable, lines: string[], terms: Term[], phrase: string): Passage[] {
  const has = (line: string) => (term: Term) => line.includes(term.stem) && line.search(term.pattern) >= 0;
  const sum = (found: Iterable<Term>): number => [...found].reduce((total, { weight }) => total + weight, 0);
  const inSubject = terms.filter(has(fold(source.subject?.slice(0, 300) ?? "")));
  let offset = 0;
  const matches = lines.flatMap((line, at) => {
    offset += line.length + 1;
    const found = terms.filter(has(line));
    const own = found.length > 0 ? sum(found) * (terms.length > 1 && line.includes(phrase) ? WEIGHT.phrase : 1) : 0;
    return own > 0 ? [{ at, offset, found, own }] : [];
  });
  const passages = matches.map((match, index): Passage => {
    const near = matches
      .slice(Math.max(0, index - 8), index + 9)
      .filter((other) => Math.abs(other.offset - match.offset) <= PASSAGE.length || other === match);
    const found = new Set(match.found);
    const adding = near.filter(
      (other) => other === match || other.found.filter((term) => !found.has(term) && found.add(term)).length > 0,
    );
    const context = sum(inSubject.filter((term) => !found.has(term))) * WEIGHT.subject;
    const score = (sum(found) + match.own * WEIGHT.sameLine + context) * source.weight;
    return { source, lines, from: adding[0]?.at ?? match.at, to: adding.at(-1)?.at ?? match.at, best: match.at, score };
  });
  return byScore(passages).slice(0, 12);
}

function byScore(passages: Passage[]): Passage[] {
  return passages.toSorted((a, b) => b.score - a.score);
}

function matchedLine({ lines, best }: Passage): string {
  return oneLine(fold(lines[best] ?? ""));
}

function shapeOf(passage: Passage): string {
  return matchedLine(passage).replace(/\d+/g, "0");
}

/** Each pick makes its kind count for less, so that talk, code, output and the ledger all get a place. */
function mixed(sorted: Passage[], limit: number, isShown: (passage: Passage, other: Passage) => boolean): Passage[] {
  const weakest = (sorted[0]?.score ?? 0) * WEIGHT.tooWeak;
  let left = sorted.filter(({ score }) => score >= weakest);
  const factors: Record<Kind, number> = { ledger: 1, talk: 1, code: 1, output: 1 };
  const picked: Passage[] = [];
  const worth = ({ score, source }: Passage): number => score * factors[source.kind];
  while (picked.length < limit && left.length > 0) {
    const best = left.reduce((a, b) => (worth(b) > worth(a) ? b : a));
    picked.push(best);
    factors[best.source.kind] *= WEIGHT.sameKindAgain;
    left = left.filter((other) => other !== best && !isShown(other, best));
  }
  return picked;
}

function hitOf({ source, lines, from, to, best }: Passage): Hit {
  const isItem = source.kind === "ledger" && source.text.length < AROUND.text / 2;
  const first = isItem ? 0 : reach(lines, from, -1, PASSAGE.before);
  const last = isItem ? lines.length - 1 : reach(lines, to, 1, PASSAGE.after);
  const place = source.place && `${source.place}:${best}`;
  return { label: source.label, text: shownLines(lines, first, last, source.subject), place };
}

/** The furthest line that is within `room` characters of the line `at`. */
function reach(lines: string[], at: number, direction: 1 | -1, room: number): number {
  let [last, left] = [at, room];
  for (let next = lines[last + direction]; next !== undefined && next.length < left; next = lines[last + direction]) {
    left -= next.length + 1;
    last += direction;
  }
  return last;
}

function shownLines(lines: string[], from: number, to: number, subject: string | undefined): string {
  // A command or a path tells where the lines came from.
  const start = from > 0 ? [clipEnd(oneLine(subject ?? ""), 160), "…"].filter(Boolean) : [];
  return [...start, ...lines.slice(from, to + 1), ...(to < lines.length - 1 ? ["…"] : [])].join("\n").trim();
}
