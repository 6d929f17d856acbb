import { shellOf } from "../../record/calls.ts";
import type { CallStep, Step } from "../../record/record.ts";

/** A file system's clock ticks more coarsely than the one that stamps a log. */
const CLOCK_TICK = 20;
/** A user's own command is logged only when it has ended. */
const USER_COMMAND = 5000;
/** Stashing and restoring gives a new time to every dirty file, whoever changed it. */
const STASHES = /\bgit (?:-C \S+ )?stash\b(?! (?:list|show|drop))|--autostash\b/;

interface Span {
  from: number;
  to: number;
}

/** When a session's calls were running. */
export class CallTimes {
  /** When the session began. Infinite for a log without times. */
  readonly start: number;
  private readonly all: Span[];
  private readonly writing: Span[];

  constructor(steps: Step[], counts: (call: CallStep) => boolean = () => true) {
    const times = steps.flatMap((step) => step.time ?? []);
    this.start = times[0] ?? Number.POSITIVE_INFINITY;
    const answered = new Set(steps.flatMap((step) => (step.kind === "answer" ? (step.time ?? []) : [])));
    const spans = steps.flatMap((step, index) => {
      if (step.kind !== "call" || step.time === undefined || step.result.kind === "blocked" || !counts(step)) return [];
      // Files that change while a question waits for its answer are the user's edits.
      if (step.actions.length === 0 && answered.has(step.endedAt ?? step.time)) return [];
      return [{ ...spanOf(step, step.time, steps, index), stashes: STASHES.test(shellOf(step)?.script ?? "") }];
    });
    this.all = merged(spans);
    this.writing = merged(spans.filter((span) => !span.stashes));
  }

  includes(time: number): boolean {
    return overlaps(this.all, time);
  }

  /** A file with this modification time was written by the session. */
  wrote(time: number): boolean {
    return overlaps(this.writing, time);
  }
}

function spanOf({ by, endedAt, result, actions }: CallStep, time: number, steps: Step[], index: number): Span {
  if (by === "user" && (endedAt ?? time) === time) {
    const before = steps[index - 1];
    const free = (before?.kind === "call" ? before.endedAt : undefined) ?? before?.time ?? time;
    return { from: Math.max(free, time - USER_COMMAND), to: time };
  }
  const isStillOut = result.kind === "running" && actions.some(({ kind }) => kind === "delegate");
  const until = isStillOut ? steps.at(-1)?.time : endedAt;
  return { from: time - CLOCK_TICK, to: Math.max(time, endedAt ?? time, until ?? time) };
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}

/** A whole second is all that git and some file systems record, so it stands for any moment within it. */
function overlaps(spans: Span[], time: number): boolean {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle]?.to ?? 0) < time) low = middle + 1;
    else high = middle;
  }
  return (spans[low]?.from ?? Number.POSITIVE_INFINITY) <= (time % 1000 === 0 ? time + 999 : time);
}
