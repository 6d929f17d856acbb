import { code, list, stringifyMarkdown, verbatim } from "../format/markdown.ts";
import type { Scrub } from "../format/redact.ts";
import { clipEnd } from "../format/text.ts";
import { readCheckOutput } from "../observe/check-output.ts";
import type { Observed } from "../observe/observe.ts";
import type { CallStep } from "../session/steps.ts";
import { callSubject, outcomeOf } from "./call-line.ts";

const LATEST_CALLS = 5;
const EARLIER_COMMANDS = 10;
const MAX_FAILURES = 3;
/** These fail by finding nothing. */
const SEARCH = /^(?:read|grep|rg|find|ls|cat|which|diff|test|head|tail|wc|git (?:status|diff|log|show))\b/;

function callsOf({ steps }: Observed): CallStep[] {
  return steps.filter((step) => step.kind === "call");
}

/** The last few calls, and before them the commands since position `since` that may have changed something. */
export function lastCalls(observed: Observed, since: number): string | undefined {
  const calls = callsOf(observed);
  const commands = calls
    .slice(0, -LATEST_CALLS)
    .filter((call) => call.at > since && call.args.command && !SEARCH.test(kindOf(call)));
  const label =
    commands.length > 0 ? "Commands since the user's last message, then the last tool calls" : "The last tool calls";
  const listed = [...commands.slice(-EARLIER_COMMANDS), ...calls.slice(-LATEST_CALLS)];
  return listed.length > 0 ? `${label}:\n\n${callList(listed, observed.scrub)}` : undefined;
}

/** Calls after position `since` that failed, and were not made again with success. */
export function unresolvedFailures(observed: Observed, since: number): string | undefined {
  const failed = new Map<string, CallStep>();
  for (const call of callsOf(observed).filter(({ at }) => at > since)) {
    const own = kindOf(call);
    if (call.outcome === "error" && !SEARCH.test(own)) failed.set(own, call);
    if (call.outcome !== "ok") continue;
    for (const kind of failed.keys()) if (kind === own || String(call.args.command).includes(kind)) failed.delete(kind);
  }
  return failed.size > 0 ? callList([...failed.values()].slice(-MAX_FAILURES), observed.scrub) : undefined;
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
