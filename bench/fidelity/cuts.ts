import { readFileSync } from "node:fs";
import { join } from "node:path";
import { activeBranch } from "../../lib/agents/pi/log.ts";
import { asFields, asList, asText, contentText, type Fields } from "../../lib/core/text/fields.ts";
import { SESSIONS } from "../../test/support/shared-sessions.ts";

/** A stretch of a public session. */
export interface Cut {
  cwd: string;
  entries: Fields[];
}

const RESULT_LIMIT = 3000;

/** From `from` percent of the session to `to` percent. Both ends fall after a tool result, in the middle of a task. */
export function cutOf(session: string, from: number, to: number): Cut {
  const lines = readFileSync(join(SESSIONS, `${session}.jsonl`), "utf8")
    .trim()
    .split("\n");
  const [header = {}, ...rest] = lines.map((line): Fields => JSON.parse(line));
  const branch = activeBranch([header, ...rest]).map(asFields);
  const role = (at: number): unknown => asFields(branch[at]?.message).role;
  const endAt = (percent: number): number =>
    branch.findLastIndex(
      (_, at) => at < (branch.length * percent) / 100 && role(at) === "toolResult" && role(at + 1) !== "toolResult",
    ) + 1;
  return { cwd: asText(header.cwd), entries: branch.slice(endAt(from), endAt(to)) };
}

/** The same stretch as a new session that began with `handoff`. */
export function after(handoff: string, { cwd, entries }: Cut): Cut {
  const message = { role: "user", content: [{ type: "text", text: handoff }], timestamp: 0 };
  const pasted = { type: "message", id: "pasted", timestamp: entries[0]?.timestamp, message };
  // A fresh session would not have needed the compactions of the long one.
  return { cwd, entries: [pasted, ...entries.filter((entry) => entry.type !== "compaction")] };
}

export function logOf({ cwd, entries }: Cut): string {
  const header = { type: "session", version: 3, id: "cut", timestamp: entries[0]?.timestamp, cwd };
  const chained = entries.map((entry, at) => ({ ...entry, parentId: entries[at - 1]?.id ?? null }));
  return [header, ...chained].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** All of a cut, compacted turns too, for the model that writes the questions. */
export function transcriptOf({ entries }: Cut): string {
  return entries
    .flatMap((entry) => (entry.message ? [messageText(asFields(entry.message), RESULT_LIMIT)] : []))
    .join("\n\n");
}

/** One of Pi's messages as plain text. */
export function messageText(message: Fields, resultLimit: number = Number.POSITIVE_INFINITY): string {
  const { role, content, command, output, summary } = message;
  const text = contentText(content) || asText(summary) || [command, output].filter(Boolean).join("\n");
  const calls = asList(content)
    .filter((block) => block.type === "toolCall")
    .map((call) => `\n[tool call ${call.name}] ${JSON.stringify(call.arguments)}`);
  const shown =
    role === "toolResult" && text.length > resultLimit
      ? `${text.slice(0, resultLimit * 0.7)}\n[…]\n${text.slice(-resultLimit * 0.3)}`
      : text;
  return `[${role}] ${shown}${calls.join("")}`;
}
