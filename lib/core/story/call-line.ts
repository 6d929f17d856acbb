import { hasFailed, shellOf } from "../record/calls.ts";
import type { CallStep } from "../record/record.ts";
import type { Scrub } from "../text/redact.ts";
import { clipMiddle, oneLine } from "../text/text.ts";

/** What a call acted on, in one short line. */
export function callSubject({ subject }: CallStep, scrub: Scrub, limit: number): string {
  return clipMiddle(oneLine(scrub(subject)), limit, 0.75);
}

/** A command is never just "ok": behind a pipe it may have failed with exit status 0. */
export function outcomeOf(call: CallStep): string {
  if (call.result.kind === "ok") return shellOf(call) ? "exit status 0" : "ok";
  return hasFailed(call) ? "failed" : "no result, so it may not have run";
}
