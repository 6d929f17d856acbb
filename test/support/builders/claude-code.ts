import { join } from "node:path";
import { APP, ClaudeLog, writeLog } from "../agent-logs.ts";
import { type Builder, play } from "./builder.ts";

export const claudeCodeLog: Builder = (happenings, folder) => {
  const log = new ClaudeLog().line("system", { subtype: "informational" });
  let beforeUser = log.last;
  play(happenings, {
    user({ text }) {
      beforeUser = log.last;
      log.user(text);
    },
    reply: ({ text }) => log.reply(text),
    injected: ({ text }) => log.user(text, { isMeta: true }),
    write: ({ path, fails }) =>
      fails ? log.fail("Write", { file_path: `${APP}/${path}` }, "EACCES") : log.write(path),
    run({ command, output = "", exit }) {
      if (exit === undefined) log.use("last", "Bash", { command });
      else if (exit === 0) log.call("Bash", { command }, output);
      else log.fail("Bash", { command }, `Exit code ${exit}\n${output}`);
    },
    userRun: ({ command, output }) =>
      log.user(`<bash-input>${command}</bash-input>`).user(`<bash-stdout>${output}</bash-stdout>`),
    todos: ({ items }) =>
      log.call("TodoWrite", { todos: items.map(({ text, status }) => ({ content: text, status })) }),
    question({ question, options, answer }) {
      const questions = [{ question, options: options.map((label) => ({ label })) }];
      log.call("AskUserQuestion", { questions }, "Answered", { answers: { [question]: answer } });
    },
    delegate({ task, path }) {
      const child = new ClaudeLog({ isSidechain: true, agentId: "child" }).user(task).write(path);
      writeLog(join(folder, "session/subagents/agent-child.jsonl"), child.lines);
      log.call("Agent", { description: task }, "Done.", { agentId: "child" });
    },
    compaction({ summary }) {
      log.line("system", { subtype: "compact_boundary", parentUuid: null, logicalParentUuid: log.last });
      log.user(summary, { isCompactSummary: true });
    },
    limit({ message }) {
      const content = [{ type: "text", text: message }];
      log.line("assistant", { isApiErrorMessage: true, message: { id: "error", content } });
    },
    rewind() {
      log.last = beforeUser;
    },
  });
  return writeLog(join(folder, "session.jsonl"), log.lines);
};
