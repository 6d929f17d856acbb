import type { Agent } from "../lib/agents/agents.ts";
import { generatedSession } from "./generated.ts";

/** A log of about `bytes` bytes, in which `agent` did the work of `generatedSession`. */
export function generatedLog(agent: Agent, bytes: number, cwd: string): string {
  const write = (entries: number): string => WRITERS[agent](entries, cwd);
  return write(Math.round((1000 * bytes) / Buffer.byteLength(write(1000))));
}

type Event =
  | { kind: "user" | "reply"; text: string }
  | { kind: "call"; id: string; name: string; args: Record<string, unknown> }
  | { kind: "result"; id: string; text: string };

const ID = "00000000-0000-4000-8000-000000000000";

const WRITERS: Record<Agent, (entries: number, cwd: string) => string> = {
  pi: (entries, cwd) => generatedSession(entries).jsonl(cwd, ID),
  "claude-code": (entries, cwd) =>
    jsonl(
      events(entries).map((event, index) => ({
        ...claudeLine(event, index),
        uuid: `line-${index}`,
        parentUuid: index > 0 ? `line-${index - 1}` : null,
        isSidechain: false,
        sessionId: ID,
        cwd,
      })),
    ),
  codex: (entries, cwd) =>
    jsonl([{ type: "session_meta", payload: { id: ID, cwd, source: "cli" } }, ...events(entries).map(codexLine)]),
};

function jsonl(lines: object[]): string {
  const timestamp = (index: number): string => new Date(Date.UTC(2026, 0, 5) + index * 1000).toISOString();
  return lines.map((line, index) => `${JSON.stringify({ timestamp: timestamp(index), ...line })}\n`).join("");
}

function events(entries: number): Event[] {
  return generatedSession(entries).entries.flatMap((entry): Event[] => {
    if (entry.type !== "message" || !("content" in entry.message)) return [];
    const { message } = entry;
    const [block] = typeof message.content === "string" ? [] : message.content;
    if (block?.type === "toolCall") return [{ kind: "call", id: block.id, name: block.name, args: block.arguments }];
    const text = block?.type === "text" ? block.text : "";
    if (message.role === "toolResult") return [{ kind: "result", id: message.toolCallId, text }];
    return [{ kind: message.role === "user" ? "user" : "reply", text }];
  });
}

function claudeLine(event: Event, index: number): object {
  const line = (role: string, block: object): object => ({
    type: role,
    message: { id: `message-${index}`, role, content: [block] },
  });
  if (event.kind === "result") return line("user", { type: "tool_result", tool_use_id: event.id, content: event.text });
  if (event.kind !== "call")
    return line(event.kind === "user" ? "user" : "assistant", { type: "text", text: event.text });
  const { path, command } = event.args;
  const edit = event.name === "edit" && { old_string: "compute(", new_string: "evaluate(" };
  const name = event.name.replace(/^./, (first) => first.toUpperCase());
  return line("assistant", { type: "tool_use", id: event.id, name, input: { file_path: path, command, ...edit } });
}

function codexLine(event: Event): object {
  const item = (payload: object): object => ({ type: "response_item", payload });
  if (event.kind === "result")
    return item({
      type: "function_call_output",
      call_id: event.id,
      output: `Process exited with code 0\nOutput:\n${event.text}`,
    });
  if (event.kind === "user") return { type: "event_msg", payload: { type: "user_message", message: event.text } };
  if (event.kind !== "call")
    return item({ type: "message", role: "assistant", content: [{ type: "output_text", text: event.text }] });
  const { path, command } = event.args;
  const cmd = command ?? (event.name === "read" ? `cat ${path}` : `sed -i 's/compute(/evaluate(/' ${path}`);
  return item({ type: "function_call", call_id: event.id, name: "exec_command", arguments: JSON.stringify({ cmd }) });
}
