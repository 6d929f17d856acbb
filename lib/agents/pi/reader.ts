import type { SessionRecord } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList } from "../../core/text/fields.ts";
import type { Lines } from "../reader.ts";
import { readPiLog } from "./record.ts";

export function read(lines: Lines): SessionRecord {
  return readPiLog(Array.from(lines, withoutThinking));
}

/** Thinking and its signatures can be half of a log, and no handoff uses them. */
function withoutThinking(line: Fields): Fields {
  const message = asFields(line.message);
  if (message.role === "assistant" && Array.isArray(message.content))
    message.content = asList(message.content).map((block) =>
      block.type === "thinking" ? { type: "thinking" } : block,
    );
  return line;
}
