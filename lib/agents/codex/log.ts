import { asFields, asNumber, asText, asTime, type Fields } from "../../core/text/fields.ts";
import type { Lines, Related } from "../reader.ts";

/** One line, in the shape that current versions write. */
export interface Line {
  type: string;
  payload: Fields;
  time?: number;
  ordinal?: number;
}

const BASE_MISSING =
  "This session continues another whose log was not found, so earlier files and instructions may be missing.";

/** The oldest logs have no envelopes: a header, and then bare items. */
export function lineOf(line: Fields): Line {
  const time = asTime(line.timestamp);
  if (line.payload)
    return { type: asText(line.type), payload: asFields(line.payload), time, ordinal: asNumber(line.ordinal) };
  return { type: isBareHeader(line) ? "session_meta" : "response_item", payload: line, time };
}

function isBareHeader(line: Fields): boolean {
  return typeof line.id === "string" && "timestamp" in line && "instructions" in line && !("type" in line);
}

/** A fork or a rolled-back session only points at its history. That follows its header here, as if it were copied. */
export function* withHistory(lines: Lines, related: Related, problems: string[], seen: string[] = []): Generator<Line> {
  let hasHeader = false;
  for (const fields of lines) {
    const line = lineOf(fields);
    yield line;
    if (hasHeader || line.type !== "session_meta") continue;
    hasHeader = true;
    const base = asFields(line.payload.history_base);
    const id = asText(base.thread_id);
    if (!id || seen.includes(id)) continue;
    const earlier = related.open(id, asNumber(base.end_byte_offset));
    if (earlier) yield* withHistory(earlier, related, problems, [...seen, id]);
    else problems.push(BASE_MISSING);
  }
}

/** A sub-agent's log may open with a copy of its parent's. */
export function* ownLines(lines: Lines, parentCalls: Set<unknown>): Generator<Line> {
  let start: number | undefined;
  for (const fields of lines) {
    const line = lineOf(fields);
    const { call_id, item, subagent_history_start_ordinal } = line.payload;
    const isFirst = start === undefined;
    start ??= asNumber(subagent_history_start_ordinal) ?? 0;
    if (isFirst || ((line.ordinal ?? start) >= start && !parentCalls.has(call_id ?? asFields(item).id))) yield line;
  }
}
