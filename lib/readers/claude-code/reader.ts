import type { SessionRecord } from "../../core/record/record.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import type { Fields } from "../fields.ts";
import { asText } from "../fields.ts";
import type { Glance, Lines, Reader, Related } from "../reader.ts";
import { NO_WORDS } from "../reader.ts";
import { inOrder, missingSubagents } from "../steps.ts";
import { activeEntries } from "./chain.ts";
import type { Entry } from "./entries.ts";
import { entryOf } from "./entries.ts";
import type { Log } from "./log.ts";
import { Heading, readEntries } from "./log.ts";
import { Subagents } from "./subagents.ts";
import { readTranscript } from "./transcript.ts";
import { partsOf } from "./words.ts";

const STARTS_LATE =
  "The log starts at a compaction and the session before it was not found, so earlier files and instructions may be missing.";

export const claudeCodeReader: Reader = {
  name: "claude",
  label: "Claude Code",
  recognises: (line) => typeof line.uuid === "string" && typeof line.type === "string" && "parentUuid" in line,
  glance,
  read,
};

function read(lines: Lines, related: Related): SessionRecord {
  const log = readEntries(lines);
  const entries = withEarlier(log, related, new Set([log.heading.id]));
  const main = entries.filter((entry) => !entry.isSidechain);
  // A sub-agent's own file has nothing but sidechain lines.
  const active = activeEntries(main.length > 0 ? main : entries);
  const { steps, delegations } = readTranscript(active, false);
  const subagents = new Subagents(entries, related);
  const { id, directory, title } = log.heading;
  return {
    source: { agent: "claude-code", id, directory, title: title || undefined },
    steps: inOrder(steps, subagents.callsOf(delegations)),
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

function glance(start: Lines, end: Lines): Glance {
  const heading = new Heading();
  let [opening, command, isSubagent] = ["", "", true];
  for (const line of start) {
    heading.take(line);
    if (line.uuid && !line.isSidechain) isSubagent = false;
    // A session of built-in commands alone, such as `/login`, has nothing to hand off.
    if (line.type === "assistant") opening = command || NO_WORDS;
    else [opening, command] = [typedIn(line), commandIn(line) || command];
    if (opening) break;
  }
  for (const line of end) heading.take(line);
  return { id: heading.id, directory: heading.directory, title: opening && (heading.title || opening), isSubagent };
}

function typedIn(line: Fields): string {
  const { body } = entryOf(line);
  const typed = body.kind === "user" ? partsOf(body).find((part) => part.kind === "typed") : undefined;
  return typed?.text ? splitTyped(typed.text).words || NO_WORDS : asText(line.planContent).replace(/^#+ /, "");
}

function commandIn(line: Fields): string {
  const { body } = entryOf(line);
  const command = body.kind === "user" ? partsOf(body).find((part) => part.kind === "command") : undefined;
  return command ? `/${command.name} ${command.text}` : "";
}
