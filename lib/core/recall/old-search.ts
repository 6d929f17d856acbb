import MiniSearch from "minisearch";
import { hasFailed, RECALL_TOOL } from "../record/calls.ts";
import type { Step } from "../record/record.ts";
import { sessionScrubber, stringsIn, textsOf } from "../record/texts.ts";
import { oneLine } from "../text/text.ts";
import { fold, type Term, termsOf } from "./terms.ts";

/** Passages overlap, so that words which stand together are together in one of them. */
const PASSAGE = { length: 500, stride: 350, margin: 100 };
const BOOST = { phrase: 4, conversation: 2 };
/** Passages are of one length, and a word that a log repeats says little more than it did once. */
const BM25 = { k: 0.3, b: 0, d: 0.5 };

export interface Excerpt {
  /** 1 for the first session that was added. */
  session: number;
  source: string;
  text: string;
}

interface Passage {
  session: number;
  step: Step;
  /** The whole step, redacted. */
  text: string;
  start: number;
  boost: number;
}

/** One query over several sessions. It sees only redacted text, so that it cannot confirm a guess at a secret. */
export class Search {
  private readonly terms: Term[];
  private readonly phrase: string;
  /** It holds only the query's own terms, which keeps it small however long the sessions are. */
  private readonly index = new MiniSearch<{ id: number; terms: string }>({
    fields: ["terms"],
    tokenize: (terms) => terms.split("\n"),
  });
  private readonly passages = new Map<number, Passage>();
  private sessions: number = 0;

  constructor(query: string) {
    this.terms = termsOf(query);
    this.phrase = oneLine(fold(query));
  }

  /** The newest session first. */
  add(steps: Step[]): void {
    const session = ++this.sessions;
    const scrub = sessionScrubber(steps);
    for (const step of steps.toReversed()) {
      const raw = textOf(step);
      const folded = fold(raw);
      // The passages without a match count too: they tell a rare word from a common one.
      const text = this.terms.some(({ stem }) => folded.includes(stem)) ? scrub(raw) : "";
      for (let start = 0; start < Math.max(raw.length, text.length); start += PASSAGE.stride)
        this.addPassage({ session, step, text, start, boost: step.kind === "call" ? 1 : BOOST.conversation });
    }
  }

  /** The most relevant first, and of equals the newest. */
  best(limit: number): Excerpt[] {
    const hits = this.index.search(this.terms.map(({ stem }) => stem).join("\n"), {
      bm25: BM25,
      boostTerm: (_stem, at) => this.terms[at]?.weight ?? 1,
      boostDocument: (id) => this.passages.get(id)?.boost ?? 1,
    });
    const taken = new Map<string, Passage>();
    for (const { id } of hits.sort((a, b) => b.score - a.score || a.id - b.id)) {
      if (taken.size === limit) break;
      const passage = this.passages.get(id);
      if (!passage || [...taken.values()].some((other) => overlap(passage, other))) continue;
      const text = excerptOf(passage);
      if (!taken.has(text)) taken.set(text, passage);
    }
    return [...taken].map(([text, { session, step }]) => ({ session, source: sourceOf(step), text }));
  }

  private addPassage(passage: Passage): void {
    const text = fold(passage.text.slice(passage.start, passage.start + PASSAGE.length));
    const found = this.terms.flatMap(({ stem, pattern }) => text.match(pattern)?.map(() => stem) ?? []);
    const id = this.index.documentCount;
    this.index.add({ id, terms: found.join("\n") });
    if (found.length === 0) return;
    this.passages.set(id, {
      ...passage,
      boost: passage.boost * (oneLine(text).includes(this.phrase) ? BOOST.phrase : 1),
    });
  }
}

function textOf(step: Step): string {
  if (step.kind !== "call") return [...textsOf([step])].filter(Boolean).join("\n");
  return step.tool === RECALL_TOOL ? "" : [...stringsIn(step.input), step.output].join("\n");
}

function sourceOf(step: Step): string {
  if (step.kind === "answer") return "user's answer";
  if (step.kind !== "call") return step.kind === "reply" ? "assistant" : step.kind;
  return `${step.by === "user" ? "user's command" : `tool ${step.tool}`}${hasFailed(step) ? ", failed" : ""}`;
}

function overlap(a: Passage, b: Passage): boolean {
  return a.step === b.step && Math.abs(a.start - b.start) < PASSAGE.length;
}

function excerptOf({ step, text, start }: Passage): string {
  const [from, to] = [Math.max(0, start - PASSAGE.margin), start + PASSAGE.length + PASSAGE.margin];
  // A command's first line tells where the output came from.
  const origin = step.kind === "call" ? text.slice(0, Math.min(from, 160)).split("\n", 1)[0] : "";
  return `${from > 0 ? `${origin} … ` : ""}${text.slice(from, to).trim()}${to < text.length ? " …" : ""}`.toWellFormed();
}
