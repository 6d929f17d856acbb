// Cuts a public session into what a handoff is made of, and what really happened next.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readLog } from "../../lib/agents/read.ts";
import type { SessionRecord, Step } from "../../lib/core/record/record.ts";
import { stringsIn } from "../../lib/core/record/texts.ts";
import { clipMiddle } from "../../lib/core/text/text.ts";
import { SESSIONS } from "../../test/support/shared-sessions.ts";

export const CUT_NAME = /^([\w/-]+)@(?:c(\d)|(\d\d?)|chain)$/;
const CHAIN = { parts: 6, share: 0.9 };

export interface Cut {
  /** One session, or the sessions of a chain. */
  parts: SessionRecord[];
  next: Step[];
  /** What the agent's own compaction left, if the cut is at one. */
  anchor?: string;
}

/** `SESSION@c1` cuts at its first compaction, `SESSION@70` at 70% of its steps, and `SESSION@chain` into six. */
export async function cutNamed(name: string, folder: string): Promise<Cut> {
  const [, session, compaction, percent] = CUT_NAME.exec(name) ?? [];
  const path = join(SESSIONS, `${session}.jsonl`);
  const whole = await readLog(path);
  if (compaction) return atCompaction(whole, path, Number(compaction), folder);
  // A fresh session would not have needed the compactions of the long one.
  const steps = whole.steps.filter((step) => percent || step.kind !== "summary");
  const end = Math.floor(steps.length * (percent ? Number(percent) / 100 : CHAIN.share));
  const count = percent ? 1 : CHAIN.parts;
  const startOf = (part: number): number =>
    part === count
      ? end
      : steps.findLastIndex((step, at) => at === 0 || (at <= (end * part) / count && step.kind === "user"));
  const parts = Array.from({ length: count }, (_, part) => ({
    ...whole,
    source: { ...whole.source, id: `part${part + 1}` },
    steps: steps.slice(startOf(part), startOf(part + 1)).map((step) => ({ ...step, inContext: true })),
  }));
  return { parts, next: steps.slice(end) };
}

async function atCompaction(whole: SessionRecord, path: string, number: number, folder: string): Promise<Cut> {
  const isCompaction = (step: Step): boolean => step.kind === "summary" && step.of === "compaction";
  const summary = whole.steps.filter(isCompaction)[number - 1];
  const lines = readFileSync(path, "utf8").split("\n");
  const last = lines.flatMap((line, at) => (/^\{"type":"compaction"|"isCompactSummary":true/.test(line) ? [at] : []))[
    number - 1
  ];
  if (!summary || last === undefined) throw new Error(`${path} has no compaction number ${number}.`);
  const copy = join(folder, "cut.jsonl");
  writeFileSync(copy, `${lines.slice(0, last + 1).join("\n")}\n`);
  const record = await readLog(copy);
  const ending = record.steps.findLast(isCompaction);
  const before = record.steps.filter((step) => step !== ending);
  return {
    parts: [{ ...record, steps: before }],
    next: whole.steps.slice(whole.steps.indexOf(summary) + 1),
    anchor: transcriptOf([...(ending ? [ending] : []), ...before.filter(({ inContext }) => inContext)]),
  };
}

/** `limit` is for each call's input and output. */
export function transcriptOf(steps: Step[], limit: number = Number.POSITIVE_INFINITY): string {
  const textOf = (step: Step): string => {
    if (step.kind === "user") return `[user] ${step.words || step.plan || ""}`;
    if (step.kind === "answer")
      return `[asked] ${step.question}\n[user] ${[...step.chosen, step.typed ?? ""].join(" ")}`;
    if (step.kind === "injected") return `[put in by ${step.from}] ${clipMiddle(step.text, limit * 3)}`;
    if (step.kind !== "call") return step.text && `[${step.kind === "reply" ? "assistant" : "summary"}] ${step.text}`;
    return `[${step.tool}] ${clipMiddle(stringsIn(step.input).join("\n"), limit)}\n[${step.result.kind}] ${clipMiddle(step.output, limit)}`;
  };
  return steps.map(textOf).filter(Boolean).join("\n\n");
}
