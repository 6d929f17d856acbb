import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { collectFacts } from "../../lib/core/facts/collect-facts.ts";
import type { SessionRecord } from "../../lib/core/record/record.ts";

export const RECORDED = join(import.meta.dirname, "../fixtures/agents");
export const APP = "/home/dev/app";

/** The recorded log whose path matches. */
export function recorded(name: RegExp): string {
  const file = readdirSync(RECORDED, { recursive: true, encoding: "utf8" }).find((path) => name.test(path));
  return join(RECORDED, file ?? `nothing matches ${name}`);
}

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "handnote-logs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function writeLog(path: string, lines: object[] | string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof lines === "string" ? lines : lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  return path;
}

/** What tests ask of a record. */
export function told(record: SessionRecord) {
  const facts = collectFacts(record, "/home/dev");
  const calls = record.steps.filter((step) => step.kind === "call");
  const files = (state: string) => facts.files.flatMap((file) => (file.state === state ? file.path : [])).sort();
  return {
    ...record,
    facts,
    calls,
    typed: record.steps.flatMap((step) => (step.kind === "user" && step.words) || []),
    results: calls.map((call) => `${call.subject}: ${call.result.kind}`),
    changed: files("changed"),
    deleted: files("deleted"),
    attempted: files("attempted"),
    todos: calls.flatMap((call) => call.actions).findLast((action) => action.kind === "todos")?.items,
  };
}

export async function readLines({ lines }: { lines: object[] }, folder = scratchFolder()) {
  return told(await readLog(writeLog(join(folder, "session.jsonl"), lines)));
}

let calls = 0;

/** Builds a Claude Code log. Each chained line hangs from the one before, unless `parentUuid` says otherwise. */
export class ClaudeLog {
  readonly lines: Record<string, unknown>[] = [];
  last: string | null = null;
  private readonly shared: object;

  constructor(shared: object = {}) {
    this.shared = { sessionId: "session", cwd: APP, ...shared };
  }

  line(type: string, fields: object = {}) {
    const [uuid, timestamp] = [`line-${this.lines.length}`, new Date(1e12 + this.lines.length * 1000).toISOString()];
    this.lines.push({ type, uuid, parentUuid: this.last, timestamp, ...this.shared, ...fields });
    this.last = uuid;
    return this;
  }

  queue(operation: string, content?: string) {
    this.lines.push({ type: "queue-operation", operation, content });
    return this;
  }

  user(content: unknown, fields: object = {}) {
    return this.line("user", { message: { role: "user", content }, ...fields });
  }

  reply(text: string) {
    return this.line("assistant", { message: { id: `reply-${this.lines.length}`, content: [{ type: "text", text }] } });
  }

  use(id: string, name: string, input: object, messageId = id) {
    return this.line("assistant", { message: { id: messageId, content: [{ type: "tool_use", id, name, input }] } });
  }

  result(id: string, content: string, fields: object = {}, isError = false) {
    return this.user([{ type: "tool_result", tool_use_id: id, content, is_error: isError }], fields);
  }

  call(name: string, input: object, output = "", toolUseResult?: object) {
    const id = `call-${++calls}`;
    return this.use(id, name, input).result(id, output, { toolUseResult });
  }

  fail(name: string, input: object, output: string) {
    const id = `call-${++calls}`;
    return this.use(id, name, input).result(id, output, {}, true);
  }

  write(name: string) {
    return this.call("Write", { file_path: `${APP}/${name}`, content: "x" });
  }
}

/** Builds a Codex log in the format before paginated history. */
export class CodexLog {
  readonly lines: object[] = [];

  constructor(header: object = {}) {
    this.line("session_meta", { id: "thread", cwd: APP, ...header });
  }

  line(type: string, payload: object) {
    this.lines.push({ timestamp: new Date(1e12 + this.lines.length * 1000).toISOString(), type, payload });
    return this;
  }

  event(type: string, fields: object = {}) {
    return this.line("event_msg", { type, ...fields });
  }

  item(type: string, fields: object) {
    return this.line("response_item", { type, ...fields });
  }

  seen(text: string, role = "user") {
    return this.item("message", { role, content: [{ type: "input_text", text }] });
  }

  user(message: string) {
    return this.seen(message).event("user_message", { message });
  }

  /** A string is a custom tool's raw input. `during` adds the lines between the call and its output. */
  call(name: string, input: object | string, output?: string | string[], during?: (id: string) => void) {
    const call_id = `call-${this.lines.length}`;
    if (typeof input === "string") this.item("custom_tool_call", { name, call_id, input });
    else this.item("function_call", { name, call_id, arguments: JSON.stringify(input) });
    during?.(call_id);
    const parts = Array.isArray(output) ? output.map((text) => ({ type: "input_text", text })) : output;
    return output === undefined ? this : this.item("function_call_output", { call_id, output: parts });
  }

  run(cmd: string, status = "exited with code 0", output = "") {
    return this.call("exec_command", { cmd }, `Wall time: 1 seconds\nProcess ${status}\nOutput:\n${output}`);
  }

  script(source: string, printed: string[], state = "completed", during?: () => void) {
    return this.call("exec", source, [`Script ${state}\nWall time 1 seconds\nOutput:\n`, ...printed], during);
  }
}

/** Builds a Pi log of one day. */
export class PiLog {
  readonly lines: Record<string, unknown>[] = [{ type: "session", version: 3, id: "session", cwd: APP }];
  private readonly day: string;

  constructor(day = "2026-12-22") {
    this.day = day;
  }

  entry(type: string, fields: object) {
    const place = this.lines.length;
    this.lines.push({
      type,
      id: `${place}`,
      parentId: place > 1 ? `${place - 1}` : null,
      timestamp: this.day,
      ...fields,
    });
    return this;
  }

  user(content: string) {
    return this.entry("message", { message: { role: "user", content } });
  }

  reply(content: string) {
    return this.entry("message", { message: { role: "assistant", content, stopReason: "stop" } });
  }

  call(name: string, args: object, content: string, details?: object) {
    const call = { type: "toolCall", id: `call-${++calls}`, name, arguments: args };
    this.entry("message", { message: { role: "assistant", content: [call], stopReason: "toolUse" } });
    return this.entry("message", { message: { role: "toolResult", toolCallId: call.id, content, details } });
  }
}
