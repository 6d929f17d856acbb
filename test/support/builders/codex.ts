import { join } from "node:path";
import { CodexLog, writeLog } from "../agent-logs.ts";
import { type Builder, play } from "./builder.ts";

function write(log: CodexLog, path: string, fails: boolean = false): CodexLog {
  const output = fails
    ? "apply_patch verification failed: EACCES"
    : `Success. Updated the following files:\nA ${path}\n`;
  return log.call("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`, output);
}

export const codexLog: Builder = (happenings, folder) => {
  const log = new CodexLog();
  play(happenings, {
    user: ({ text }) => log.event("task_started").user(text),
    reply: ({ text }) =>
      log.item("message", { role: "assistant", content: [{ type: "output_text", text }] }).event("task_complete"),
    injected: ({ text }) => log.seen(`<environment_context>\n${text}\n</environment_context>`),
    write: ({ path, fails }) => write(log, path, fails),
    run: ({ command, output, exit }) =>
      exit === undefined
        ? log.call("exec_command", { cmd: command })
        : log.run(command, `exited with code ${exit}`, output),
    userRun({ command, output }) {
      const result = `<result>\nExit code: 0\nDuration: 1 seconds\nOutput:\n${output}\n</result>`;
      log.seen(`<user_shell_command>\n<command>\n${command}\n</command>\n${result}\n</user_shell_command>`);
    },
    todos: ({ items }) =>
      log.call("update_plan", { plan: items.map(({ text, status }) => ({ step: text, status })) }, "Plan updated"),
    question({ question, options, answer }) {
      const questions = [{ id: "q", question, options: options.map((label) => ({ label })) }];
      log.call("request_user_input", { questions }, JSON.stringify({ answers: { q: { answers: [answer] } } }));
    },
    delegate({ task, path }) {
      const source = { subagent: { thread_spawn: { parent_thread_id: "thread" } } };
      writeLog(
        join(folder, "rollout-child.jsonl"),
        write(new CodexLog({ id: "child", source }).user(task), path).lines,
      );
      log.call("spawn_agent", { message: task }, JSON.stringify({ agent_id: "child" }));
    },
    compaction: ({ summary }) => log.line("compacted", { message: summary }),
    limit: ({ message }) => log.event("error", { message }),
    rewind: () => log.event("thread_rolled_back", { num_turns: 1 }),
  });
  return writeLog(join(folder, "rollout-thread.jsonl"), log.lines);
};
