import { hasFailed, shellOf } from "../record/calls.ts";
import type { CallStep, Step } from "../record/record.ts";
import { isLookup } from "./conversation/call-entry.ts";

/** Calls after position `since` that failed, and were not made again with success. A search fails by finding nothing. */
export function openFailures(steps: Step[], since: number): CallStep[] {
  const failed = new Map<string, CallStep>();
  for (const call of steps) {
    if (call.kind !== "call" || call.at <= since || isLookup(call)) continue;
    const own = purposeOf(call);
    if (hasFailed(call)) failed.set(own, call);
    if (call.result.kind !== "ok") continue;
    for (const purpose of failed.keys())
      if (purpose === own || shellOf(call)?.script.includes(purpose)) failed.delete(purpose);
  }
  return [...failed.values()];
}

/** A command's first words, or a tool and what it acted on. */
function purposeOf(call: CallStep): string {
  const script = shellOf(call)?.script;
  if (script === undefined) return `${call.actions[0]?.kind ?? call.tool} ${call.subject}`;
  return /\S+(?: run)?(?: \S+)?/.exec(script.slice(0, 500).replace(/^\s*cd \S+\s*(?:&&|;)?/, ""))?.[0] ?? "";
}
