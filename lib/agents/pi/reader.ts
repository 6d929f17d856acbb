import type { SessionRecord } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText, contentText } from "../../core/text/fields.ts";
import type { Lines, LogHeader, Reader } from "../reader.ts";
import { isPiHeader } from "./log.ts";
import { readPiLog } from "./record.ts";
import { splitUserMessage } from "./user-message.ts";

export const piReader: Reader = {
  name: "pi",
  label: "Pi",
  lineTypes: `session message thinking_level_change model_change usage compaction branch_summary custom custom_message
    label session_info context_edit`.split(/\s+/),
  recognises: isPiHeader,
  readHeader,
  read,
};

export function read(lines: Lines): SessionRecord {
  return readPiLog(Array.from(lines, withoutThinking));
}

function readHeader(start: Lines, end: Lines): LogHeader {
  const seen: Fields[] = [];
  let opening = "";
  for (const line of start) {
    seen.push(line);
    const { role, content } = asFields(line.message);
    if (role !== "user") continue;
    const { words, skill } = splitUserMessage(contentText(content));
    opening = words || skill?.name || "(no words)";
    break;
  }
  const header = seen.find(isPiHeader);
  const name = asText([...seen, ...end].findLast((line) => line.type === "session_info")?.name);
  return { id: asText(header?.id), directory: asText(header?.cwd), title: name || opening, isSubagent: false };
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
