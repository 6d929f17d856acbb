import { type Scrub, scrubberFor } from "../text/redact.ts";
import type { Action, Step } from "./record.ts";

/** Every piece of text in the steps that could hold a secret. */
export function* textsOf(steps: Step[]): Generator<string> {
  for (const step of steps) {
    if (step.kind === "user") yield* [step.words, step.attached];
    else if (step.kind === "answer") yield* [step.question, ...step.chosen, step.typed ?? ""];
    else if (step.kind === "call") yield* [step.output, ...stringsIn(step.input), ...step.actions.flatMap(reportedBy)];
    else yield step.text;
  }
}

/** What an action can have from its result, rather than from its arguments. */
function reportedBy(action: Action): string[] {
  if (action.kind === "todos") return action.items.map(({ text }) => text);
  return action.kind === "write" && action.diff ? [action.diff] : [];
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** A scrubber that knows every secret which the steps reveal. */
export function sessionScrubber(steps: Step[]): Scrub {
  return scrubberFor(textsOf(steps));
}
