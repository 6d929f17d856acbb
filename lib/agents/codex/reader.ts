import type { CallStep, SessionRecord, Step } from "../../core/record/record.ts";
import { asFields, asText } from "../../core/text/fields.ts";
import { type Lines, type LogHeader, NO_WORDS, type Reader, type Related } from "../reader.ts";
import { delegatedCalls, inOrder, missingSubagents, userStep } from "../steps.ts";
import { isBareHeader, isSubagentHeader, type Line, lineOf, ownLines, withHistory } from "./log.ts";
import { Transcript } from "./transcript.ts";
import { directoryIn, guessedMessage, reportedMessage, textsIn } from "./words.ts";

const ENVELOPES = ["session_meta", "response_item", "turn_context", "event_msg"];

export const codexReader: Reader = {
  name: "codex",
  label: "Codex",
  lineTypes: [
    ...ENVELOPES,
    ...["compacted", "world_state", "token_usage_record", "inter_agent_communication_metadata"],
    // The oldest logs have these without an envelope.
    ...["message", "reasoning", "function_call", "function_call_output", "local_shell_call"],
  ],
  recognises: (line) => (ENVELOPES.includes(asText(line.type)) && "payload" in line) || isBareHeader(line),
  readHeader,
  read,
};

export function read(lines: Lines, related: Related): SessionRecord {
  const problems: string[] = [];
  const transcript = transcriptOf(withHistory(lines, related, problems));
  const { id, directory, title, isSubagent } = transcript;
  const steps = transcript.finish();
  const search: Search = { related, seen: new Set([id]), missing: 0 };
  const delegated = subagentCalls(transcript, steps, new Set(), search);
  return {
    source: { agent: "codex", agentName: "Codex", id, directory, title: title || undefined },
    steps: inOrder(isSubagent ? steps.map(asInjected) : steps, delegated),
    pins: [],
    earlierHandoffs: [],
    problems: [...problems, ...missingSubagents(search.missing)],
  };
}

function transcriptOf(lines: Iterable<Line>): Transcript {
  const transcript = new Transcript();
  for (const line of lines) transcript.take(line);
  return transcript;
}

/** In a sub-agent's log, the parent model's prompts are recorded as the user's. */
function asInjected(step: Step): Step {
  if (step.kind !== "user") return step;
  return {
    kind: "injected",
    at: step.at,
    inContext: step.inContext,
    time: step.time,
    from: "parent agent",
    text: step.words,
  };
}

interface Search {
  related: Related;
  seen: Set<string>;
  missing: number;
}

/** `known` has the ids of the calls that a sub-agent may have inherited. */
function subagentCalls({ calls }: Transcript, steps: Step[], known: Set<unknown>, search: Search): CallStep[] {
  if (calls.agents.threads.size === 0) return [];
  const active = new Set(steps);
  for (const id of calls.ids) known.add(id);
  return [...calls.agents.threads].flatMap(([id, task]) => {
    if (!active.has(task) || search.seen.has(id)) return [];
    search.seen.add(id);
    const lines = search.related.open(id);
    if (!lines) search.missing++;
    const inner = transcriptOf(ownLines(lines ?? [], known));
    const innerSteps = inner.finish();
    const own = innerSteps.filter(
      (step) => step.kind === "call" && step.by !== "user" && step.actions[0]?.kind !== "todos",
    );
    return [...delegatedCalls(own, task), ...subagentCalls(inner, innerSteps, known, search)];
  });
}

function readHeader(start: Lines, _end: Lines, isWanted: (directory: string) => boolean): LogHeader {
  const found: LogHeader = { id: "", directory: "", title: "", isSubagent: false };
  for (const fields of start) {
    const line = lineOf(fields);
    const { type, payload } = line;
    if (type === "session_meta" && !found.id) {
      Object.assign(found, {
        id: asText(payload.id),
        directory: asText(payload.cwd),
        isSubagent: isSubagentHeader(payload),
      });
      // Every directory's logs lie together, so most are turned down by their first line.
      if (found.isSubagent || (found.directory && !isWanted(found.directory))) break;
      if (payload.history_base) found.title = NO_WORDS;
    }
    found.directory ||= textsIn(payload.content).map(directoryIn).find(Boolean) ?? "";
    if (takesTitle(found, line)) break;
  }
  return found;
}

/** True once no later line can give a better one. */
function takesTitle(found: LogHeader, line: Line): boolean {
  const goal = asText(asFields(line.payload.goal).objective);
  const reported = goal ? userStep(line.time, goal) : reportedMessage(line);
  const message = reported ?? guessedMessage(line.payload, line.time);
  if (message) found.title = (message.kind === "user" && message.words) || NO_WORDS;
  return reported !== undefined || (found.title !== "" && line.payload.role === "assistant");
}
