import type { SessionRecord } from "../../core/record/record.ts";
import type { Lines, Related } from "../reader.ts";
import { inOrder, missingSubagents } from "../steps.ts";
import type { Entry } from "./entries.ts";
import { activeEntries, type Log, readEntries } from "./log.ts";
import { Subagents } from "./subagents.ts";
import { readTranscript } from "./transcript.ts";

const STARTS_LATE =
  "The log starts at a compaction and the session before it was not found, so earlier files and instructions may be missing.";

export function read(lines: Lines, related: Related): SessionRecord {
  const log = readEntries(lines);
  const entries = withEarlier(log, related, new Set([log.heading.id]));
  const active = activeEntries(entries.filter((entry) => log.heading.isSubagent || !entry.isSidechain));
  const { steps, delegations, mode } = readTranscript(active, false, related.savedOutput);
  const subagents = new Subagents(entries, related);
  const { id, title, branch } = log.heading;
  const directory = entries.find((entry) => entry.cwd)?.cwd ?? log.heading.directory;
  return {
    source: {
      agent: "claude-code",
      agentName: "Claude Code",
      id,
      directory,
      title: title || undefined,
      branch: branch || undefined,
    },
    steps: inOrder(steps, subagents.callsOf(delegations)),
    mode,
    pins: [],
    earlierHandoffs: [],
    problems: [...(active[0]?.body.kind === "boundary" ? [STARTS_LATE] : []), ...missingSubagents(subagents.missing)],
  };
}

/** A fork of a compacted session starts at the compaction. The rest is in the log that its summary names. */
function withEarlier({ heading, entries }: Log, related: Related, seen: Set<string>): Entry[] {
  const boundary = entries.find(({ body }) => body.kind !== "link" && !(body.kind === "user" && body.isQueued));
  if (boundary?.body.kind !== "boundary") return entries;
  const [summary = ""] = entries.flatMap(({ body }) => (body.kind === "summary" ? [body.text] : []));
  const id = heading.forkedFrom || /full transcript at: .*?([\w-]+)\.jsonl/.exec(summary)?.[1];
  const lines = id && !seen.has(id) && related.open(id);
  if (!lines) return entries;
  const all = withEarlier(readEntries(lines), related, seen.add(id));
  const end = all.findIndex((entry) => entry.uuid === boundary.uuid);
  const earlier = end < 0 ? all : all.slice(0, end);
  const known = new Set(earlier.map((entry) => entry.uuid));
  return earlier.concat(entries.filter((entry) => !known.has(entry.uuid)));
}
