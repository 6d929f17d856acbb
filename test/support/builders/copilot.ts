import { join } from "node:path";
import { APP, writeLog } from "../agent-logs.ts";
import { type Builder, play } from "./builder.ts";

export const copilotLog: Builder = (happenings, folder) => {
  const lines: object[] = [];
  let lastRequest = 0;
  const event = (type: string, data: object, agentId?: string) =>
    lines.push({ type, data, agentId, timestamp: new Date(Date.UTC(2026, 0, 5) + lines.length * 1000).toISOString() });
  const ok = (content: string) => ({ success: true, result: { content } });
  function call(name: string, args: object, end?: object, agentId?: string, meanwhile?: () => void) {
    const toolCallId = `call-${lines.length}`;
    event("assistant.message", { content: "", toolRequests: [{ toolCallId, name, arguments: args }] }, agentId);
    event("tool.execution_start", { toolCallId, toolName: name, arguments: args }, agentId);
    meanwhile?.();
    if (end) event("tool.execution_complete", { toolCallId, ...end }, agentId);
  }
  const file = (path: string) => ({ path: `${APP}/${path}`, file_text: "x" });

  event("session.start", { sessionId: "session", version: 1, context: { cwd: APP } });
  play(happenings, {
    user({ text }) {
      lastRequest = event("user.message", { content: text, transformedContent: `<current_datetime/>\n\n${text}` }) - 1;
    },
    reply: ({ text }) => event("assistant.message", { content: text, toolRequests: [] }),
    injected: ({ text }) => event("user.message", { content: text, source: "system" }),
    write: ({ path, fails }) =>
      call("create", file(path), fails ? { success: false, error: { message: "EACCES" } } : ok("Created file")),
    run({ command, output, exit }) {
      const end = {
        ...ok(`${output}\n<shellId: 0 completed with exit code ${exit}>`),
        shellExecution: { exitCode: exit },
      };
      call("bash", { command }, exit === undefined ? undefined : end);
    },
    userRun({ command, output }) {
      event("tool.user_requested", { toolCallId: "own", toolName: "local_shell", arguments: { command } });
      event("tool.execution_complete", { toolCallId: "own", ...ok(output), shellExecution: { exitCode: 0 } });
    },
    todos({ items }) {
      const rows = items.map(
        ({ text, status }, id) => `('${id}', '${text}', '${status.replace("completed", "done")}')`,
      );
      call("sql", { query: `INSERT INTO todos (id, title, status) VALUES ${rows}` }, ok("Inserted."));
    },
    question({ question, options, answer }) {
      const requestedSchema = { properties: { answer: { type: "string", enum: options } } };
      call("ask_user", { message: question, requestedSchema }, ok(`User responded: ${answer}`));
    },
    delegate: ({ task, path }) =>
      call("task", { prompt: task }, ok("Written."), undefined, () => {
        event("user.message", { content: task, source: "agent-session" }, "child");
        call("create", file(path), ok("Created file"), "child");
      }),
    compaction: ({ summary }) => event("session.compaction_complete", { success: true, summaryContent: summary }),
    limit: ({ message }) => event("session.error", { errorType: "quota", message }),
    rewind() {
      lines.length = lastRequest;
      event("session.info", { infoType: "rewind" });
    },
  });
  return writeLog(join(folder, "session/events.jsonl"), lines);
};
