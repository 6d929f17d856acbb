import type { StopReason } from "@earendil-works/pi-ai";
import type { UserParts } from "./user-message.ts";

export interface StepBase {
  /** The position on the branch of the entry that it came from. */
  at: number;
  /** False once a compaction has taken it out of the model's context. */
  live: boolean;
}

export interface UserStep extends StepBase, UserParts {
  kind: "user";
  images: number;
}

export interface ReplyStep extends StepBase {
  kind: "reply";
  text: string;
  stop: StopReason;
  error?: string;
}

export interface CallStep extends StepBase {
  kind: "call";
  by: "agent" | "user" | "tool";
  name: string;
  args: Record<string, unknown>;
  outcome: "ok" | "error" | "unanswered";
  /** A shell's closing status line is kept in here, as Pi's own tool does. */
  output: string;
  details: Record<string, unknown>;
}

export interface SummaryStep extends StepBase {
  kind: "summary";
  of: "compaction" | "branch";
  text: string;
  details: Record<string, unknown>;
}

/** An extension's message. `handoff` is set when it is a parked note of ours. */
export interface NoteStep extends StepBase {
  kind: "note";
  from: string;
  text: string;
  handoff?: string;
}

export type Step = UserStep | ReplyStep | CallStep | SummaryStep | NoteStep;

/** Every piece of text in the steps that could hold a secret. */
export function* textsOf(steps: Step[]): Generator<string> {
  for (const step of steps) {
    if (step.kind === "user") yield* [step.words, step.attached];
    else if (step.kind !== "call") yield step.text;
    else yield* [step.output, ...stringsIn(step.args)];
  }
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
