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
  opencode: (entries, cwd) =>
    JSON.stringify({
      info: { id: "ses_generated", directory: cwd },
      messages: events(entries).flatMap(opencodeMessages),
    }),
  copilot: (entries, cwd) =>
    jsonl([
      { type: "session.start", data: { sessionId: ID, version: 1, context: { cwd } } },
      ...events(entries).map(copilotLine),
    ]),
  gemini: (entries, cwd) => {
    const context = `<session_context>\n- **Workspace Directories:**\n  - ${cwd}\n</session_context>`;
    return jsonl([
      { sessionId: ID, projectHash: "", kind: "main" },
      { id: "context", type: "user", content: [{ text: context }] },
      ...events(entries).flatMap(geminiLines),
    ]);
  },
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

function copilotLine(event: Event): object {
  if (event.kind === "result") {
    const data = {
      toolCallId: event.id,
      success: true,
      shellExecution: { exitCode: 0 },
      result: { content: event.text },
    };
    return { type: "tool.execution_complete", data };
  }
  if (event.kind !== "call")
    return { type: event.kind === "user" ? "user.message" : "assistant.message", data: { content: event.text } };
  const edit = event.name === "edit" && { old_str: "compute(", new_str: "evaluate(" };
  const { path, command } = event.args;
  const toolName = event.name === "read" ? "view" : event.name;
  return {
    type: "tool.execution_start",
    data: { toolCallId: event.id, toolName, arguments: { path, command, ...edit } },
  };
}

/** A call is written with its result, which is then written again as the user's. */
function geminiLines(event: Event, index: number, all: Event[]): object[] {
  const id = `message-${index}`;
  if (event.kind === "call") return [];
  if (event.kind !== "result") return [{ id, type: event.kind === "user" ? "user" : "gemini", content: event.text }];
  const call = all[index - 1];
  if (call?.kind !== "call") return [];
  const { path, command } = call.args;
  const name = command ? "run_shell_command" : call.name === "read" ? "read_file" : "replace";
  const edit = name === "replace" && { old_string: "compute(", new_string: "evaluate(" };
  const output = command ? `Output: ${event.text}\nProcess Group PGID: 7` : event.text;
  const result = [{ functionResponse: { id: event.id, name, response: { output } } }];
  const toolCalls = [{ id: event.id, name, args: { file_path: path, command, ...edit }, status: "success", result }];
  return [
    { id, type: "gemini", content: "", toolCalls },
    { id: `${id}-result`, type: "user", content: result },
  ];
}

/** As an export of version 1, in which a call holds its result. */
function opencodeMessages(event: Event, index: number, all: Event[]): object[] {
  const message = (role: string, finish: string | undefined, part: object): object[] => {
    const time = { created: Date.UTC(2026, 0, 5) + index * 1000 };
    return [
      { info: { id: `msg_${index}`, role, agent: "build", finish, time }, parts: [{ id: `prt_${index}`, ...part }] },
    ];
  };
  if (event.kind === "result") return [];
  if (event.kind === "user") return message("user", undefined, { type: "text", text: event.text });
  if (event.kind !== "call") return message("assistant", "stop", { type: "text", text: event.text });
  const [{ path, command }, result] = [event.args, all[index + 1]];
  const input = {
    filePath: path,
    command,
    ...(event.name === "edit" && { oldString: "compute(", newString: "evaluate(" }),
  };
  const state = {
    status: "completed",
    input,
    output: result?.kind === "result" ? result.text : "",
    metadata: { exit: 0 },
  };
  return message("assistant", "tool-calls", { type: "tool", tool: event.name, callID: event.id, state });
}
