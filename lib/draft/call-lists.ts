import { code, list, stringifyMarkdown, verbatim } from "../format/markdown.ts";
import type { Scrub } from "../format/redact.ts";
import { clipEnd } from "../format/text.ts";
import { readCheckOutput } from "../observe/check-output.ts";
import type { Observed } from "../observe/observe.ts";
import type { CallStep } from "../session/transcript.ts";
import { callSubject, outcomeOf } from "./call-line.ts";

const LATEST_CALLS = 5;
const MAX_FAILURES = 3;
/** These fail by finding nothing. */
const SEARCH = /^(?:read|grep|rg|find|ls|cat|which|diff|test)\b/;

function callsOf({ steps }: Observed): CallStep[] {
  return steps.filter((step) => step.kind === "call");
}

export function lastCalls(observed: Observed): string | undefined {
  const calls = callsOf(observed).slice(-LATEST_CALLS);
  return calls.length > 0 ? `The last tool calls:\n\n${callList(calls, observed.scrub)}` : undefined;
}

/** Calls after position `since` that failed, and were not made again with success. */
export function unresolvedFailures(observed: Observed, since: number): string | undefined {
  const latest = new Map(callsOf(observed).flatMap((call) => (call.at > since ? [[kindOf(call), call]] : [])));
  const failed = [...latest].flatMap(([kind, call]) => (call.outcome === "error" && !SEARCH.test(kind) ? [call] : []));
  return failed.length > 0 ? callList(failed.slice(-MAX_FAILURES), observed.scrub) : undefined;
}

/** A command's first words, or a tool and its file. */
function kindOf({ name, args }: CallStep): string {
  if (typeof args.command !== "string") return `${name === "write" ? "edit" : name} ${args.path}`;
  const command = args.command.slice(0, 500).replace(/^\s*cd \S+\s*(?:&&|;)?/, "");
  return /\S+(?: run)?(?: \S+)?/.exec(command)?.[0] ?? "";
}

function callList(calls: CallStep[], scrub: Scrub): string {
  const items = calls.map((call) => {
    const { failure, lastResort } = readCheckOutput(scrub(call.output));
    const hidesFailure = call.outcome === "ok" && failure?.kind !== undefined && !SEARCH.test(kindOf(call));
    const error = call.outcome === "error" || hidesFailure ? (failure?.line ?? lastResort) : undefined;
    const subject = code(`${call.by === "user" ? "!" : scrub(call.name)} ${callSubject(call, scrub, 200)}`);
    const outcome = verbatim(`: ${outcomeOf(call)}${hidesFailure ? ", but it printed" : ""}`);
    return error ? [subject, outcome, verbatim(": "), code(clipEnd(error, 200))] : [subject, outcome];
  });
  return stringifyMarkdown([list(items)]);
}
