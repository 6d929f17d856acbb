import { join } from "node:path";
import { APP, writeLog } from "../agent-logs.ts";
import { session } from "../session-builder.ts";
import { type Builder, play } from "./builder.ts";

/** Todos, questions and sub-agents come from Pi's example extensions. */
export const piLog: Builder = (happenings, folder) => {
  const log = session();
  let beforeUser = log.leaf;
  play(happenings, {
    user({ text }) {
      beforeUser = log.leaf;
      log.user(text);
    },
    reply: ({ text }) => log.assistant(text),
    injected: ({ text }) => log.add({ type: "custom_message", customType: "note", content: text }),
    write: ({ path, fails }) => log.tool("write", { path, content: "x" }, { failed: fails }),
    run: ({ command, output, exit }) =>
      exit === undefined ? log.tool("bash", { command }, { unanswered: true }) : log.bash(command, output, exit),
    userRun: ({ command, output }) => log.shell(command, output),
    todos: ({ items }) => log.tool("todo", { action: "add" }, { details: { todos: items } }),
    question({ question, options, answer }) {
      const details = { question, options, answer, wasCustom: !options.includes(answer) };
      log.tool("question", { question, options }, { details });
    },
    delegate({ task, path }) {
      const { entries } = session().write(path);
      const messages = entries.flatMap((entry) => (entry.type === "message" ? entry.message : []));
      const results = [{ agent: "worker", task, exitCode: 0, messages }];
      log.tool("subagent", { agent: "worker", task }, { details: { mode: "single", results } });
    },
    compaction: ({ summary }) => log.compact(summary),
    limit: ({ message }) => log.assistant([], "error", { errorMessage: message }),
    rewind() {
      log.leaf = beforeUser;
    },
  });
  return writeLog(join(folder, "session.jsonl"), log.jsonl(APP, "session"));
};
