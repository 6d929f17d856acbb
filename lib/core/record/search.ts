import { scrubberFor } from "../text/redact.ts";
import { escapeRegExp } from "../text/text.ts";
import { hasFailed, RECALL_TOOL } from "./calls.ts";
import type { Step } from "./record.ts";
import { stringsIn, textsOf } from "./texts.ts";

const CONTEXT = 240;

export interface Excerpt {
  source: string;
  text: string;
  /** It holds the query as written, not just all of its words. */
  exact: boolean;
}

function describe(step: Step): [source: string, text: string] {
  if (step.kind === "user") return ["user", [step.words, step.attached].join("\n")];
  if (step.kind === "answer") return ["user's answer", [...textsOf([step])].join("\n")];
  if (step.kind !== "call") return [step.kind === "reply" ? "assistant" : step.kind, step.text];
  const source = `${step.by === "user" ? "user's command" : `tool ${step.tool}`}${hasFailed(step) ? ", failed" : ""}`;
  return [source, step.tool === RECALL_TOOL ? "" : [...stringsIn(step.input), step.output].join("\n")];
}

/** Newest first. Matching is done on redacted text, so that a search cannot confirm a guess at a secret. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function searchSteps(steps: Step[], query: string, limit: number): Excerpt[] {
  const words = query.split(/\s+/).filter(Boolean).map(escapeRegExp);
  const patterns = words.map((word) => new RegExp(word, "i"));
  const phrase = new RegExp(words.join("\\s+"), "i");
  const scrub = scrubberFor(textsOf(steps));
  const found = new Map<string, Excerpt>();

  for (const step of steps.toReversed()) {
    const [source, raw] = describe(step);
    const text = patterns.every((pattern) => pattern.test(raw)) ? scrub(raw) : "";
    if (!patterns.every((pattern) => pattern.test(text))) continue;
    const exact = phrase.test(text);
    const at = text.search(
      exact ? phrase : (patterns.toSorted((a, b) => b.source.length - a.source.length)[0] ?? phrase),
    );
    const [start, end] = [Math.max(0, at - CONTEXT), at + query.length + CONTEXT];
    // A command's first line tells where the output came from.
    const opening =
      start > 0 ? `${step.kind === "call" ? text.slice(0, Math.min(start, 160)).split("\n", 1)[0] : ""} … ` : "";
    const excerpt = `${opening}${text.slice(start, end).trim()}${end < text.length ? " …" : ""}`.toWellFormed();
    if (!found.has(excerpt)) found.set(excerpt, { source, text: excerpt, exact });
  }
  return [...found.values()].sort((a, b) => Number(b.exact) - Number(a.exact)).slice(0, limit);
}
