import { asFields, asText, asTime, contentText, type Fields } from "../../core/text/fields.ts";
import type { LogFile, LogHeader } from "../reader.ts";
import { splitUserMessage } from "./branch.ts";

export function readHeaders({ start, end, isWanted }: LogFile): LogHeader[] {
  const seen: Fields[] = [];
  let opening: LogHeader["opening"];
  for (const line of start) {
    seen.push(line);
    if (line.type === "session" && !isWanted(asText(line.cwd))) return [];
    const { role, content } = asFields(line.message);
    if (role !== "user") continue;
    const { words, skill, handoff } = splitUserMessage(contentText(content));
    opening = { words: words || skill?.name || "", handoff };
    break;
  }
  const header = seen.find((line) => line.type === "session");
  const last = end(isMessage);
  return [
    {
      id: asText(header?.id),
      directory: asText(header?.cwd),
      name: asText([...seen, ...last].findLast((line) => line.type === "session_info")?.name),
      opening,
      lastActive: asTime(last.findLast(isMessage)?.timestamp),
    },
  ];
}

function isMessage({ message }: Fields): boolean {
  return ["user", "assistant", "toolResult"].includes(asText(asFields(message).role));
}
