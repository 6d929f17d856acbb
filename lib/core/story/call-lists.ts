import { code, list, stringifyMarkdown, verbatim } from "../document/markdown.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { readCheckOutput } from "../facts/runners/check-output.ts";
import { hasFailed, onlyLooks, shellOf } from "../record/calls.ts";
import type { CallStep } from "../record/record.ts";
import type { Scrub } from "../text/redact.ts";
import { clipEnd } from "../text/text.ts";
import { callSubject, outcomeOf } from "./call-line.ts";

const LATEST_CALLS = 5;
const EARLIER_COMMANDS = 10;
const MAX_FAILURES = 3;
/** These fail by finding nothing. */
const SEARCH = /^(?:read|grep|rg|find|ls|cat|which|diff|test|head|tail|wc|git (?:status|diff|log|show))\b/;

function callsOf({ steps }: SessionFacts): CallStep[] {
  return steps.filter((step) => step.kind === "call");
}

/** The last few calls, and before them the commands since position `since` that may have changed something. */
export function lastCalls(facts: SessionFacts, since: number): string | undefined {
  const calls = callsOf(facts);
  const commands = calls
    .slice(0, -LATEST_CALLS)
    .filter((call) => call.at > since && shellOf(call) && !SEARCH.test(kindOf(call)));
  const label =
    commands.length > 0 ? "Commands since the user's last message, then the last tool calls" : "The last tool calls";
  const listed = [...commands.slice(-EARLIER_COMMANDS), ...calls.slice(-LATEST_CALLS)];
  return listed.length > 0 ? `${label}:\n\n${callList(listed, facts.scrub)}` : undefined;
}

/** Calls after position `since` that failed, and were not made again with success. */
export function unresolvedFailures(facts: SessionFacts, since: number): string | undefined {
  const failed = new Map<string, CallStep>();
  for (const call of callsOf(facts).filter(({ at }) => at > since)) {
    const own = kindOf(call);
    if (hasFailed(call) && !SEARCH.test(own)) failed.set(own, call);
    if (call.result.kind !== "ok") continue;
    for (const kind of failed.keys()) if (kind === own || shellOf(call)?.script.includes(kind)) failed.delete(kind);
  }
  return failed.size > 0 ? callList([...failed.values()].slice(-MAX_FAILURES), facts.scrub) : undefined;
}

/** A command's first words, or a tool and its file. */
function kindOf(call: CallStep): string {
  if (!shellOf(call)) return `${onlyLooks(call) ? "read" : (call.actions[0]?.kind ?? call.tool)} ${call.subject}`;
  const command = call.subject.slice(0, 500).replace(/^\s*cd \S+\s*(?:&&|;)?/, "");
  return /\S+(?: run)?(?: \S+)?/.exec(command)?.[0] ?? "";
}

function callList(calls: CallStep[], scrub: Scrub): string {
  const items = calls.map((call) => {
    const { failure, lastResort } = readCheckOutput(scrub(call.output));
    const hidesFailure = call.result.kind === "ok" && failure?.kind !== undefined && !SEARCH.test(kindOf(call));
    const error = hasFailed(call) || hidesFailure ? (failure?.line ?? lastResort) : undefined;
    const subject = code(`${call.by === "user" ? "!" : scrub(call.tool)} ${callSubject(call, scrub, 200)}`);
    const outcome = verbatim(`: ${outcomeOf(call)}${hidesFailure ? ", but it printed" : ""}`);
    return error ? [subject, outcome, verbatim(": "), code(clipEnd(error, 200))] : [subject, outcome];
  });
  return stringifyMarkdown([list(items)]);
}
