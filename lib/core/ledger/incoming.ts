import { readHandoff } from "../document/read.ts";
import type { ReadHandoff } from "../document/types.ts";
import type { Step } from "../record/record.ts";

/** A handoff that came into this session. */
export interface IncomingHandoff extends ReadHandoff {
  at: number;
}

/** Several parts of the pipeline ask, and parsing is slow. */
const arrivals = new WeakMap<Step, IncomingHandoff>();

export function incomingHandoff(step: Step): IncomingHandoff | undefined {
  if (!("handoff" in step) || !step.handoff) return undefined;
  // A parked note is stored after the first prompt, but was written before it.
  const at = step.kind === "injected" ? -1 : step.at - 0.5;
  if (!arrivals.has(step)) arrivals.set(step, { ...readHandoff(step.handoff), at });
  return arrivals.get(step);
}
