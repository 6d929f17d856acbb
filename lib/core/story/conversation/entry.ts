import type { Step } from "../../record/record.ts";

export type EntryKind =
  /** The user's own words. */
  | "user"
  | "question"
  /** A model's telling of earlier work: a summary, or a handoff's story. */
  | "account"
  /** A file such as AGENTS.md. */
  | "instructions"
  /** What ended a turn, or a sub-agent's report. */
  | "report"
  /** What the assistant said between calls. */
  | "remark"
  | "failure"
  | "change"
  | "command"
  /** A read or a search, whose result can be had again. */
  | "lookup"
  /** Text that was attached or injected. */
  | "notice";

/** One piece of the conversation, neither scrubbed nor shortened yet. */
export interface Entry {
  kind: EntryKind;
  label: string;
  /** What a call acted on, and how it ended. Both go into the label. */
  subject?: string;
  outcome?: string;
  text: string;
  /** How much of a shortened text is its start. The rest is its end. */
  headShare?: number;
  step: Step;
  /** It comes from a handoff that was brought into this session. */
  isInherited?: true;
}
