import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { TodoTable } from "../../lib/agents/copilot/todos.ts";
import { findLog, listLogs } from "../../lib/agents/find.ts";
import { APP, readLines, scratchFolder, writeLog } from "../support/agent-logs.ts";

afterEach(() => vi.unstubAllEnvs());

let count = 0;
const event = (type: string, data: object = {}, more: object = {}) => ({
  type,
  data,
  timestamp: new Date(Date.UTC(2026, 0, 5) + ++count * 1000).toISOString(),
  ...more,
});
const start = (cwd = APP, more: object = {}) =>
  event("session.start", { sessionId: "c0ffee-1", version: 1, context: { cwd, branch: "main" }, ...more });
const user = (content: string, more: object = {}) => event("user.message", { content, ...more });
const reply = (content: string) => event("assistant.message", { content, toolRequests: [] });
const begin = (toolName: string, args: unknown, toolCallId = "open") =>
  event("tool.execution_start", { toolCallId, toolName, arguments: args });
function call(toolName: string, args: unknown, content = "", more: object = {}) {
  const toolCallId = `call-${++count}`;
  const done = event("tool.execution_complete", { toolCallId, success: true, result: { content }, ...more });
  return [begin(toolName, args, toolCallId), done];
}
const read = (...lines: (object | object[])[]) => readLines({ lines: [start(), ...lines.flat()] });

it("takes only what was typed for the user's words", async () => {
  const { typed, steps } = await read(
    user("Fix @a.js", { transformedContent: "<reminder>Push</reminder>", attachments: [{ path: `${APP}/a.js` }] }),
    user("Push", { source: "skill-deploy" }),
    user("Push", { source: "system" }),
    user("Push", { source: "schedule-1" }),
    user("Push", { isAutopilotContinuation: true }),
    user('<skill-context name="deploy">Push</skill-context>'),
    user("You have not yet marked the task as complete using the task_complete tool."),
    user("<system_notification>Push</system_notification>"),
    event("user.message", { content: "Push" }, { agentId: "a" }),
    event("system.message", { role: "system", content: "Push" }),
    user("Be quick.\n\n<reminder>\nPush\n</reminder>", { delivery: "steering", source: "user" }),
    call("view", { path: "x" }, "The user rejected this tool call. User feedback: Push"),
    call("edit", { path: "a.js" }, "", {
      success: false,
      error: { code: "denied", message: "The user rejected this tool call. User feedback: Test first." },
    }),
  );
  expect(typed).toEqual(["Fix @a.js", "Be quick.", "Test first."]);
  expect(steps[0]).toMatchObject({ attached: `${APP}/a.js` });
});

it.for([
  ["x\n<shellId: 0 completed with exit code 3>", {}, { kind: "failed", exitCode: 3 }],
  ["x\n<exited with exit code 1>", {}, { kind: "failed", exitCode: 1 }],
  ["x\n<exited with exit code 0>\n", {}, { kind: "ok" }],
  ["x", { shellExecution: { exitCode: 2 } }, { kind: "failed", exitCode: 2 }],
  ["x", {}, { kind: "unknown" }],
  ["x\n<command with shellId: 7 is still running after 30 seconds.>", {}, { kind: "running", jobId: "7" }],
] as const)("reads how a command ended from %j", async ([content, more, result]) => {
  const { calls } = await read(call("bash", { command: "npm test" }, content, more));
  expect(calls).toMatchObject([{ output: "x", result }]);
});

it("gives a job's end to the call that started it", async () => {
  const job = (shellId: string) =>
    call("bash", { command: shellId }, `<command started in background with shellId: ${shellId}>`);
  const { results, calls } = await read(
    ...["polled", "stopped", "noticed", "left"].map(job),
    call("read_bash", { shellId: "polled" }, "boom\n<shellId: polled completed with exit code 2>"),
    call("stop_bash", { shellId: "stopped" }),
    event("system.notification", { content: "", kind: { type: "shell_completed", shellId: "noticed", exitCode: 0 } }),
  );
  expect(results.slice(0, 4)).toEqual(["polled: failed", "stopped: interrupted", "noticed: ok", "left: running"]);
  expect(calls[0].output).toBe("boom");
});

it("reads the end of a long output from the file that holds it, and no other file", async () => {
  const folder = scratchFolder();
  vi.stubEnv("TMPDIR", folder);
  const long = (name: string) => {
    const path = writeLog(join(folder, name), "one\ntwo\n1 failing\n");
    const text = `Output too large to read at once (99 KB). Saved to: ${path}\nConsider\n\nPreview (first 500 chars):\none\ntw`;
    return call("bash", { command: "npm test" }, `${text}\n<exited with exit code 1>`);
  };
  const { calls } = await read(long("1-copilot-tool-output-2.txt"), long("keys.txt"));
  expect(calls.map(({ output }) => output)).toEqual([
    "one\ntwo\n1 failing\n",
    "one\n[The rest of the output was truncated]",
  ]);
});

it("finds the files of each way to change one", async () => {
  const { changed, deleted } = await read(
    call("apply_patch", "*** Begin Patch\n*** Add File: a.js\n+a\n*** Delete File: old.js\n*** End Patch"),
    call("str_replace_editor", { command: "insert", path: `${APP}/b.js`, new_str: "b" }),
    call("str_replace_editor", { command: "view", path: `${APP}/seen.js` }),
    call("new_tool", {}, "", { fileEdits: [{ path: `${APP}/c.js`, kind: "edit" }] }),
    call("powershell", { command: "Set-Content -Path d.js -Value d" }, "<exited with exit code 0>"),
    event("session.context_changed", { cwd: `${APP}/web` }),
    call("bash", { command: "echo e > e.js" }, "<exited with exit code 0>"),
  );
  expect(changed).toEqual(["a.js", "b.js", "c.js", "d.js", "web/e.js"]);
  expect(deleted).toEqual(["old.js"]);
});

it("tells choices from typed answers", async () => {
  const properties = { layout: { oneOf: [{ const: "g", title: "Grid" }] }, note: { type: "string" } };
  const { steps } = await read(
    call("ask_user", { question: "A?", choices: ["Yes"] }, "User selected: Yes"),
    call("ask_user", { question: "B?", choices: ["Yes"] }, "User responded: Never on Fridays"),
    call("ask_user", { question: "C?" }, "User skipped question"),
    call("ask_user", { message: "D?", requestedSchema: { properties } }, "User responded: layout=g, note=Short, plain"),
  );
  expect(steps).toMatchObject([
    { question: "A?", chosen: ["Yes"], typed: undefined },
    { question: "B?", chosen: [], typed: "Never on Fridays" },
    { question: "C?", chosen: [], typed: undefined },
    { question: "D? (layout)", chosen: ["Grid"], typed: undefined },
    { question: "D? (note)", chosen: [], typed: "Short, plain" },
  ]);
});

it("follows plan mode until a plan is approved or the session is resumed without it", async () => {
  const planning = [event("session.mode_changed", { newMode: "plan" }), user("Plan it")];
  const propose = (text: string) => call("exit_plan_mode", { summary: "1. Go" }, text);
  const waiting = await read(planning, begin("exit_plan_mode", { summary: "1. Go" }), event("abort"));
  expect(waiting.mode).toEqual({ name: "plan", pendingPlan: "1. Go" });
  const feedback = "Plan not approved. User feedback:\nUse tabs\n\nPlease update the plan based on this feedback.";
  expect(await read(planning, propose(feedback))).toMatchObject({
    typed: ["Plan it", "Use tabs"],
    mode: { name: "plan" },
  });
  expect((await read(planning, propose("Plan approved! Exited plan mode."))).mode).toBeUndefined();
  expect((await read(planning, event("session.resume"), user("Go"))).mode).toBeUndefined();
});

it("ends an autopilot turn with its summary", async () => {
  const { steps } = await read(user("Go"), call("task_complete", { summary: "It works." }));
  expect(steps.slice(1)).toMatchObject([{ kind: "reply", text: "It works.", end: "done" }]);
});

it("warns of a newer format and of new kinds of message, but not of bookkeeping", async () => {
  const lines = [
    start(APP, { version: 2 }),
    event("user.voice", { content: "Hi" }),
    event("session.new", { content: "x" }),
  ];
  const { problems, typed } = await readLines({ lines: [...lines, user("Go")] });
  expect(typed).toEqual(["Go"]);
  expect(problems).toEqual([expect.stringContaining("newer version"), expect.stringContaining("(user.voice)")]);
});

it("lists sessions by their names, marks a script's, and passes over one that was only opened", async () => {
  const [home, directory] = [scratchFolder(), scratchFolder()];
  vi.stubEnv("COPILOT_HOME", home);
  const save = (sessionId: string, ...lines: object[]) =>
    writeLog(join(home, "session-state", sessionId, "events.jsonl"), [start(directory, { sessionId }), ...lines]);
  save("aaaa-1", user("Fix it"), reply("Done"));
  writeLog(join(home, "session-state/aaaa-1/workspace.yaml"), "id: aaaa-1\nname: 'Fix: the export'\n");
  save("bbbb-1", user("Sum up"), event("system.message", { content: "You are running in non-interactive mode" }));
  save("cccc-1", event("tool.user_requested", { toolName: "local_shell" }));
  expect(await listLogs({ directory, agent: "copilot" })).toMatchObject([
    { id: "bbbb-1", isOneShot: true },
    { id: "aaaa-1", title: "Fix: the export", branch: "main", isOneShot: false },
  ]);
  expect((await findLog("Copilot CLI", directory)).id).toBe("aaaa-1");
  expect((await findLog("BBBB", directory)).id).toBe("bbbb-1");
});

describe("todos in SQL", () => {
  const INSERT = `INSERT INTO todos (id, title, description) VALUES
    ('a-1', 'It''s (one); two', 'x, y'), -- the first
    ("a-2", 'Two', NULL), ('b', 'Three', 'where');
    INSERT INTO todo_deps VALUES ('b', 'a-1');`;
  const states = (table: TodoTable) => table.items().map(({ state }) => state);

  it.for([
    ["UPDATE todos SET status = 'done', updated_at = datetime('now') WHERE id = 'b'", "open open done"],
    ["update todos set status='in_progress' where id in ('a-1','b');", "active open active"],
    ["UPDATE todos SET status = 'done' WHERE id LIKE 'a-%' AND status != 'done'", "done done open"],
    ["UPDATE todos SET status = 'done' WHERE id NOT IN ('b') OR (title = 'Three')", "done done done"],
    ["BEGIN; UPDATE todos SET status = 'done'; END; DELETE FROM todos WHERE id = 'b'", "done done"],
    [
      "UPDATE todos SET status = CASE id WHEN 'b' THEN 'done' WHEN 'a-2' THEN 'in_progress' ELSE status END",
      "open active done",
    ],
    [
      "UPDATE todos SET status = CASE WHEN id = 'b' THEN 'done' ELSE 'in_progress' END WHERE id <> 'a-1'",
      "open active done",
    ],
    ["UPDATE todos SET status = 'done' WHERE id IN (SELECT todo_id FROM todo_deps)", "open open open"],
    ["INSERT OR IGNORE INTO todos (id, title, status) VALUES ('b', 'B', 'done')", "open open open"],
    [
      "INSERT INTO todos (id, title, status) VALUES ('b', 'B', 'done') ON CONFLICT(id) DO UPDATE SET status = 'done'",
      "open open done",
    ],
    ["DELETE FROM todos", ""],
  ])("follows %s", ([query, expected]) => {
    const table = new TodoTable();
    for (const each of [INSERT, query]) table.run(each, "");
    expect(states(table).join(" ")).toBe(expected);
  });

  it("keeps titles as they are, and believes a listing", () => {
    const table = new TodoTable();
    table.run(INSERT, "");
    table.run("SELECT id, status FROM todos", "1 row(s) returned:\n\n| id | status |\n| --- | --- |\n| a-1 | done |");
    expect(table.items()[0]).toEqual({ text: "It's (one); two", state: "done" });
  });
});
