import { join } from "node:path";
import { APP, writeLog } from "../agent-logs.ts";
import { type Builder, play } from "./builder.ts";

let count = 0;

function message(type: string, content: unknown, more: object = {}) {
  const timestamp = new Date(Date.UTC(2026, 0, 5) + ++count * 1000).toISOString();
  return { id: `message-${count}`, timestamp, type, content, ...more };
}

const user = (text: string) => message("user", [{ text }]);

/** The reply as it is written when the call is scheduled and when it ends, and then the response. */
function call(name: string, args: object, response?: object, more: object = {}) {
  const id = `call-${count}`;
  const reply = message("gemini", "", { toolCalls: [{ id, name, args, status: "scheduled" }] });
  if (!response) return [reply];
  const result = [{ functionResponse: { id, name, response } }];
  const toolCalls = [{ id, name, args, result, status: "error" in response ? "error" : "success", ...more }];
  return [reply, { ...reply, toolCalls }, message("user", result)];
}

function write(file_path: string, fails?: true) {
  return call("write_file", { file_path, content: "x" }, fails ? { error: "EACCES" } : { output: "Created." });
}

/** In the current format, or as the one JSON document of older versions. */
export function geminiLog(format: "lines" | "document"): Builder {
  return (happenings, folder) => {
    const header = { sessionId: "session", projectHash: "", kind: "main" };
    const lines: { id?: string; [field: string]: unknown }[] = [];
    let lastRequest = 0;
    play(happenings, {
      user({ text }) {
        lastRequest = lines.push(user(text)) - 1;
      },
      reply: ({ text }) => lines.push(message("gemini", text)),
      injected: ({ text }) => lines.push(user(`<hook_context>${text}</hook_context>`)),
      write: ({ path, fails }) => lines.push(...write(path, fails)),
      run({ command, output, exit }) {
        const text = `Output: ${output}${exit ? `\nExit Code: ${exit}` : ""}\nProcess Group PGID: 7`;
        lines.push(...call("run_shell_command", { command }, exit === undefined ? undefined : { output: text }));
      },
      userRun({ command, output }) {
        const result = `This produced the following result:\n\`\`\`\n${output}\n\`\`\``;
        lines.push(user(`I ran the following shell command:\n\`\`\`sh\n${command}\n\`\`\`\n\n${result}`));
      },
      todos({ items }) {
        const todos = items.map(({ text, status }) => ({ description: text, status }));
        lines.push(...call("write_todos", { todos }, { output: "Updated." }));
      },
      question({ question, options, answer }) {
        const questions = [{ question, options: options.map((label) => ({ label })) }];
        lines.push(...call("ask_user", { questions }, { output: JSON.stringify({ answers: { 0: answer } }) }));
      },
      delegate({ task, path }) {
        lines.push(...call("invoke_agent", { prompt: task }, { output: "Written." }, { agentId: "child" }));
        const own = [{ ...header, sessionId: "child", kind: "subagent" }, user(task), ...write(path)];
        writeLog(join(folder, "chats/session/child.jsonl"), own);
      },
      compaction({ summary }) {
        const removeIds = lines.map(({ id }) => id);
        lines.push(user(`<state_snapshot>${summary}</state_snapshot>`), { $patch: { removeIds } });
      },
      limit: ({ message: text }) => lines.push(message("error", `[API Error: ${text}]`)),
      rewind: () => (format === "lines" ? lines.push({ $rewindTo: lines[lastRequest].id }) : lines.splice(lastRequest)),
    });
    writeLog(join(folder, ".project_root"), APP);
    if (format === "lines") return writeLog(join(folder, "chats/session-1.jsonl"), [header, ...lines]);
    const messages = [...new Map(lines.flatMap((line) => (line.id ? [[line.id, line]] : []))).values()];
    return writeLog(join(folder, "chats/session-1.json"), JSON.stringify({ ...header, messages }, null, 2));
  };
}
