import type { CallStep, SessionRecord, Step } from "../../core/record/record.ts";
import type { Lines, Related } from "../reader.ts";
import { delegatedCalls, inOrder, missingSubagents } from "../steps.ts";
import { type Line, ownLines, withHistory } from "./log.ts";
import { Transcript } from "./transcript.ts";

export function read(lines: Lines, related: Related): SessionRecord {
  const problems: string[] = [];
  const transcript = transcriptOf(withHistory(lines, related, problems));
  const { id, directory, title, branch, mode } = transcript;
  const steps = transcript.finish();
  const search: Search = { related, seen: new Set([id]), missing: 0 };
  const delegated = subagentCalls(transcript, steps, new Set(), search);
  return {
    source: {
      agent: "codex",
      agentName: "Codex",
      id,
      directory,
      title: title || undefined,
      branch: branch || undefined,
    },
    steps: inOrder(steps, delegated),
    mode,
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
