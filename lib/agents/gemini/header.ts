import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asFields, asText, type Fields } from "../../core/text/fields.ts";
import { attempt } from "../../system/files.ts";
import type { LogFile, LogHeader } from "../reader.ts";
import { type Message, messageOf, messagesIn, sessionDirectory } from "./log.ts";
import { userSteps } from "./words.ts";

export function readHeaders({ path, start, end }: LogFile): LogHeader[] {
  let header: Fields | undefined;
  const first: Message[] = [];
  for (const line of start) {
    header ??= line;
    const messages = messagesIn(line).map(messageOf);
    for (const message of messages) first.push(message);
    if (messages.some(requestIn)) break;
  }
  const lines = end((line) => messagesIn(line).map(messageOf).some(isSaid));
  const last = lines.flatMap(messagesIn).map(messageOf);
  const seen = [...first, ...last];
  const id = asText(header?.sessionId);
  const opening = first.find(requestIn);
  const hasOneRequest = !last.some((message) => message.id !== opening?.id && requestIn(message));
  return [
    {
      id,
      directory: sessionDirectory(path, header ?? {}, seen),
      name: asText(lines.map((line) => asFields(line.$set).summary).findLast(Boolean) ?? header?.summary),
      opening: opening && requestIn(opening),
      lastActive: last.findLast(isSaid)?.time,
      isOneShot: hasOneRequest && wasNeverTyped(path, id, first),
      isSubagent: header?.kind === "subagent",
    },
  ];
}

function requestIn(message: Message): LogHeader["opening"] {
  const step = message.type === "user" ? userSteps(message).find((each) => each.kind === "user") : undefined;
  return step && { words: step.words, handoff: step.handoff };
}

/** Not a notice, a `!` command, or the context that is written when a session is only opened. */
function isSaid(message: Message): boolean {
  return message.type === "gemini" || requestIn(message) !== undefined;
}

/** The log does not mark `gemini -p`. But current versions list what is typed on a terminal in `logs.json`. */
function wasNeverTyped(path: string, id: string, [first]: Message[]): boolean {
  const typed = attempt(() => readFileSync(join(dirname(dirname(path)), "logs.json"), "utf8")) ?? "";
  return first?.texts[0]?.startsWith("<session_context>\nThis is the Gemini CLI.") === true && !typed.includes(id);
}
