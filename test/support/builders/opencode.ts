import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { APP, writeLog } from "../agent-logs.ts";
import type { Json } from "../json.ts";
import { type Builder, type Happening, play } from "./builder.ts";

const SESSION_COLUMNS = "id PRIMARY KEY, parent_id, directory, title, revert, permission, time_created, time_updated";
const TABLES = {
  1: `CREATE TABLE IF NOT EXISTS session (${SESSION_COLUMNS});
    CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data);
    CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);`,
  2: `CREATE TABLE IF NOT EXISTS session_v2 (${SESSION_COLUMNS});
    CREATE TABLE IF NOT EXISTS session_inbox (id, session_id, type, payload, enqueued_seq, time_created);`,
  both: "CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_created, data);",
};

let clock = 0;

/** Builds one session of either generation of OpenCode. */
export class OpenCodeSession {
  readonly messages: Json[] = [];
  readonly children: OpenCodeSession[] = [];
  readonly generation: 1 | 2;
  readonly info: Json;
  agent = "build";

  constructor(generation: 1 | 2, info: object = {}) {
    this.generation = generation;
    this.info = { id: "ses_main", directory: APP, title: "New session - 2026-01-05T09:00:00.000Z", ...info };
    this.info.time = { created: 1e12 + clock * 1000 };
  }

  /** In version 1, `type` is the role. */
  add(type: string, fields: object, parts: object[] = []) {
    const [id, created] = [`msg_${String(++clock).padStart(8, "0")}`, 1e12 + clock * 1000];
    const time = { created, ...(type === "assistant" && { completed: created + 1 }) };
    const head = { id, time, ...((this.generation === 1 || type === "assistant") && { agent: this.agent }), ...fields };
    const numbered = parts.map((part, index) => ({ id: `prt_${index}`, ...part }));
    this.messages.push(this.generation === 1 ? { info: { role: type, ...head }, parts: numbered } : { type, ...head });
    return this;
  }

  user(text: string) {
    return this.generation === 1 ? this.add("user", {}, [{ type: "text", text }]) : this.add("user", { text });
  }

  synthetic(text: string, metadata?: object) {
    if (this.generation === 2) return this.add("synthetic", { text, metadata });
    return this.add("user", {}, [{ type: "text", text, synthetic: true }]);
  }

  assistant(parts: object[], fields: object) {
    return this.add("assistant", this.generation === 1 ? fields : { ...fields, content: parts }, parts);
  }

  reply(text: string) {
    return this.assistant([{ type: "text", text }], { finish: "stop" });
  }

  /** `state` overrides that of a completed call. `changed` is what the snapshot saw. */
  call(name: string, input: object, output = "", state: object = {}, changed: string[] = []) {
    const common = { status: "completed", input, ...state };
    if (this.generation === 2) {
      const call = { type: "tool", name, state: { content: [{ type: "text", text: output }], ...common } };
      return this.assistant([call], { finish: "tool-calls", snapshot: { files: changed } });
    }
    const patch = { type: "patch", files: changed.map((path) => `${APP}/${path}`) };
    return this.assistant([{ type: "tool", tool: name, state: { output, ...common } }, patch], {
      finish: "tool-calls",
    });
  }

  fail(name: string, input: object, message: string, type = "tool.execution") {
    return this.call(name, input, "", { status: "error", error: this.generation === 1 ? message : { type, message } });
  }

  run(command: string, output = "", metadata: object = { exit: 0 }, changed: string[] = []) {
    return this.call(this.generation === 1 ? "bash" : "shell", { command }, output, { metadata }, changed);
  }

  play(happenings: Happening[]) {
    const isFirst = this.generation === 1;
    play(happenings, {
      user: ({ text }) => this.user(text),
      reply: ({ text }) => this.reply(text),
      injected: ({ text }) => this.synthetic(text),
      write: ({ path, fails }) => {
        const input = { [isFirst ? "filePath" : "path"]: path, content: "x" };
        return fails ? this.fail("write", input, "EACCES") : this.call("write", input);
      },
      run: ({ command, output, exit }) => {
        if (exit !== undefined) return this.run(command, output, { exit });
        return this.call(isFirst ? "bash" : "shell", { command }, "", { status: "running" });
      },
      userRun: ({ command, output }) => {
        const call = { type: "tool", tool: "bash", state: { status: "completed", input: { command }, output } };
        if (isFirst) return this.synthetic("The following tool was executed by the user").assistant([call], {});
        this.add("shell", { command, status: "exited", exit: 0, output: { output } });
        return this.synthetic(`The following shell command was executed by the user:\n<shell>\n${output}\n</shell>`);
      },
      todos: ({ items }) =>
        this.call("todowrite", { todos: items.map(({ text, status }) => ({ content: text, status })) }),
      question: ({ question, options, answer }) => {
        const questions = [{ question, options: options.map((label) => ({ label })) }];
        this.call("question", { questions }, "Answered", { metadata: { answers: [[answer]] } });
      },
      delegate: ({ task, path }) => {
        const id = `ses_child${clock}`;
        const metadata = { [isFirst ? "sessionId" : "sessionID"]: id };
        this.call(isFirst ? "task" : "subagent", { description: task }, "Done.", { metadata });
        const child = new OpenCodeSession(this.generation, { ...this.info, id, parentID: this.info.id });
        this.children.push(child.user(task).play([{ kind: "write", path }]));
      },
      compaction: ({ summary }) => {
        if (!isFirst) return this.add("compaction", { status: "completed", summary });
        this.add("user", {}, [{ type: "compaction", auto: true }]);
        return this.assistant([{ type: "text", text: summary }], {
          summary: true,
          agent: "compaction",
          finish: "stop",
        });
      },
      limit: ({ message }) => {
        const error = { type: "provider.quota", message };
        if (!isFirst) return this.assistant([], { error, finish: "error" }).add("idle", { outcome: "failed", error });
        return this.assistant([], { error: { name: "APIError", data: { message, statusCode: 402 } } });
      },
      // The next message makes OpenCode delete what was undone.
      rewind: () =>
        this.messages.splice(this.messages.findLastIndex(({ info, type }) => (info?.role ?? type) === "user")),
    });
    return this;
  }

  exportTo(path: string): string {
    const { directory, ...rest } = this.info;
    const info = this.generation === 1 ? this.info : { ...rest, location: { directory } };
    return writeLog(path, JSON.stringify({ info, messages: this.messages }, null, 2));
  }

  /** Adds it to a database, which may be new, and gives the session's path. */
  saveTo(path: string): string {
    const database = new DatabaseSync(path);
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
    this.insertInto(database);
    database.close();
    return `${path}#${this.info.id}`;
  }

  insertInto(database: DatabaseSync): void {
    database.exec(`BEGIN; ${TABLES[this.generation]} ${TABLES.both}`);
    const insert = (table: string, ...values: Json[]) =>
      database
        .prepare(`INSERT INTO ${table} VALUES (${values.map(() => "?")})`)
        .run(...values.map((value) => (typeof value === "object" ? JSON.stringify(value) : (value ?? null))));
    const { id, parentID, directory, title, revert, permission, time } = this.info;
    insert(
      this.generation === 1 ? "session" : "session_v2",
      id,
      parentID,
      directory,
      title,
      revert,
      permission,
      time.created,
      time.created,
    );
    for (const [seq, message] of this.messages.entries()) {
      const { id: own, type, queued, ...data } = message.info ?? message;
      if (queued) insert("session_inbox", own, id, type, data, seq, data.time.created);
      else if (this.generation === 2) insert("session_message", own, id, type, seq, data.time.created, data);
      else insert("message", own, id, data.time.created, data);
      for (const { id: partId, ...part } of message.parts ?? []) insert("part", partId, own, id, part);
    }
    database.exec("COMMIT");
    for (const child of this.children) child.insertInto(database);
  }
}

export function openCodeDatabase(generation: 1 | 2): Builder {
  return (happenings, folder) => new OpenCodeSession(generation).play(happenings).saveTo(join(folder, "opencode.db"));
}
