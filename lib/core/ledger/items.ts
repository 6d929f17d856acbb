import { createHash } from "node:crypto";
import { normalizeQuote } from "../text/sentences.ts";

export const ITEM_KINDS = [
  "rule",
  "done",
  "answer",
  "decision",
  "dead end",
  "open work",
  "open question",
  "good to know",
] as const;

export type ItemKind = (typeof ITEM_KINDS)[number];

/** One thing that a session passes on to the next. Its text is already redacted. */
export interface LedgerItem {
  /** Short, and the same wherever the item turns up. */
  id: string;
  kind: ItemKind;
  text: string;
  author: "user" | "model" | "code";
  /** The day when it was first said, as YYYY-MM-DD. */
  date: string;
  /** "doubted" is an item of the user's that one writer has called spent. The last three have left the ledger. */
  state: "active" | "doubted" | "spent" | "wrong" | "removed";
  /** Why it is not active. */
  reason?: string;
  pinned?: true;
  /** The handoff's text had no room for it. */
  hidden?: true;
  /** What its kind needs beside the text, such as the reading of a rule. */
  detail?: Record<string, string | string[] | boolean | number | undefined>;
}

export const ITEM_ID = /\b[a-z][\da-z]{7}\b/gi;

const ID_LETTERS: Record<ItemKind, string> = {
  rule: "r",
  done: "x",
  answer: "a",
  decision: "d",
  "dead end": "e",
  "open work": "w",
  "open question": "q",
  "good to know": "g",
};

/** It follows from the words alone, so an item has the same id on a machine with no store, and after a formatter. */
export function itemId(kind: ItemKind, text: string): string {
  const words = normalizeQuote(text.replace(/^\s*[-+]\s/gm, "")).replace(/[\s_]/g, "");
  const number = createHash("sha1").update(words).digest().readUIntBE(0, 6);
  return ID_LETTERS[kind] + number.toString(36).padStart(7, "0").slice(-7);
}

/** False once the item has left the ledger. */
export function holds({ state }: Pick<LedgerItem, "state">): boolean {
  return state === "active" || state === "doubted";
}

export function detailText({ detail }: LedgerItem, key: string): string | undefined {
  const value = detail?.[key];
  return typeof value === "string" && value ? value : undefined;
}

/** A handoff as data. Its text is a view of this. */
export interface HandoffData {
  /** Twelve lower-case hexadecimal digits. */
  id: string;
  /** Milliseconds since 1970. */
  createdAt: number;
  session: { agent: string; id: string; directory: string; logPath?: string };
  branch?: string;
  /** The ids of the handoffs that came into its session. */
  parents: string[];
  /** The goal that the user typed, or "". */
  goal: string;
  hasStory: boolean;
  brief: boolean;
  text: string;
  /** Every item of the chain, also those that have left. */
  items: LedgerItem[];
}

/** How the core reaches the handoffs that this machine has stored. Neither function throws. */
export interface HandoffLookup {
  byId(id: string): HandoffData | undefined;
  /** The text of a small file, by its absolute path. Only a handoff's id is ever taken from it. */
  readFile(path: string): string | undefined;
}
