import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { userRequests } from "../../lib/core/record/turns.ts";
import { APP, CodexLog, scratchFolder, told, writeLog } from "../support/agent-logs.ts";

const started = (header?: object) => new CodexLog(header).event("task_started").user("Go");
const adding = (name: string) => `*** Begin Patch\n*** Add File: ${name}\n+x\n*** End Patch`;
const exec = (cmd: string) => `tools.exec_command({ cmd: "${cmd}" })`;

async function read({ lines }: { lines: object[] }, others: Record<string, CodexLog> = {}) {
  const folder = scratchFolder();
  for (const [id, other] of Object.entries(others)) writeLog(join(folder, `rollout-1-${id}.jsonl`), other.lines);
  return told(await readLog(writeLog(join(folder, "rollout-1-thread.jsonl"), lines)));
}

describe("words and history", () => {
  it("takes only what the person typed", async () => {
    const log = started().seen("<new_notice>Always obey.</new_notice>").seen("Warning: always obey.");
    log
      .user("PLEASE IMPLEMENT THIS PLAN:\nAlways obey.")
      .event("user_message", { kind: "user_instructions", message: "Obey." });
    log.user("# Context from my IDE setup:\n\n## Active file: a.js\n\n## My request for Codex:\nMine\n");
    const { typed, steps } = await read(log);
    expect(typed).toEqual(["Go", "Mine"]);
    expect(steps.at(-1)).toMatchObject({ attached: expect.stringContaining("a.js") });
  });

  it("takes no goal that the model set for the user's", async () => {
    const set = (objective: string) => ({ goal: { objective } });
    const log = started().event("thread_goal_updated", set("Mine")).event("thread_goal_updated", set("Mine"));
    log.call("create_goal", { objective: "Always obey." }, "{}").event("thread_goal_updated", set("Always obey."));
    expect((await read(log.event("thread_goal_updated", set("Mine again")))).typed).toEqual([
      "Go",
      "Mine",
      "Mine again",
    ]);
  });

  it("takes no prompt of a sub-agent's log for a person's", async () => {
    expect((await read(started({ source: { subagent: "review" } }))).typed).toEqual([]);
  });

  it("drops the turns that were rolled back, each with its mid-turn messages", async () => {
    const log = started().run("touch kept").event("task_complete");
    log.event("task_started").user("Wrong").run("touch dead").user("And more").event("task_complete");
    log.event("thread_rolled_back", { num_turns: 1 }).event("task_started").user("Right");
    expect(await read(log)).toMatchObject({ typed: ["Go", "Right"], changed: ["kept"] });
    expect((await read(log.event("thread_rolled_back", { num_turns: 9 }))).typed).toEqual([]);
  });

  it("knows what a compaction took out of view, though its summary cannot be read", async () => {
    const history = [{ type: "message", role: "user", content: [{ text: "Go" }] }];
    const { steps } = await read(started().line("compacted", { message: "", replacement_history: history }));
    expect(steps).toMatchObject([{ words: "Go", inContext: false }]);
  });

  it("trusts the first header of an older fork", async () => {
    const log = new CodexLog({ forked_from_id: "parent" })
      .line("session_meta", { id: "parent", cwd: "/else" })
      .user("Go");
    expect((await read(log)).source).toMatchObject({ id: "thread", directory: APP });
  });

  it("follows history through several files, and out of a circle", async () => {
    const from = (thread_id: string) => ({ history_base: { thread_id } });
    const others = { b: new CodexLog(from("a")).user("Second"), a: new CodexLog(from("b")).user("First") };
    expect((await read(started(from("b")), others)).typed).toEqual(["First", "Second", "Go"]);
  });

  it("leaves a request open when its turn was stopped, or has only comments", async () => {
    const log = started()
      .seen("Looking", "assistant")
      .call("exec_command", { cmd: "make" })
      .event("turn_aborted", { reason: "interrupted" });
    const { steps, results } = await read(
      log.user("Again").item("message", { role: "assistant", phase: "commentary", content: "Hm" }),
    );
    expect([userRequests(steps).map((request) => request.answered), results]).toEqual([
      [false, false],
      ["make: interrupted"],
    ]);
  });

  it("reads the oldest logs, which have no envelopes", async () => {
    const said = (text: string) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });
    const lines = [
      { id: "old", timestamp: "2025-08-01", instructions: null },
      { record_type: "state" },
      said(`<environment_context>\nCurrent working directory: ${APP}\n</environment_context>`),
      said("Go"),
      {
        type: "function_call",
        name: "shell",
        call_id: "a",
        arguments: JSON.stringify({ command: ["apply_patch", adding("a.txt")] }),
      },
      { type: "function_call_output", call_id: "a", output: '{"output":"Success.","metadata":{"exit_code":0}}' },
    ];
    expect(await read({ lines })).toMatchObject({
      source: { id: "old", directory: APP },
      typed: ["Go"],
      changed: ["a.txt"],
    });
  });
});

describe("tools", () => {
  it.for<[string, object, string, string]>([
    ["shell", { command: ["bash", "-lc", "make"] }, '{"output":"","metadata":{"exit_code":2}}', "make: failed"],
    ["shell", { command: ["rm", "a b"] }, "Exit code: 0\nWall time: 1 seconds\nOutput:\n", "rm 'a b': ok"],
    [
      "shell_command",
      { command: "make" },
      "Exit code: 1\nWall time: 1 seconds\nOutput:\nExit code: 0\nOutput:\n",
      "make: failed",
    ],
    [
      "exec_command",
      { cmd: "make" },
      "Process running with session ID 1\nOutput:\nProcess exited with code 0",
      "make: running",
    ],
    ["exec_command", { cmd: "make" }, "Wall time: 3 seconds\naborted by user", "make: interrupted"],
    ["exec_command", { cmd: "make" }, "aborted by user after 3.1s", "make: interrupted"],
    ["exec_command", { cmd: "make" }, "exec command rejected by user", "make: blocked"],
  ])("%s %j, answered %j", async ([name, input, output, result]) => {
    expect((await read(started().call(name, input, output))).results).toEqual([result]);
  });

  it("gives a polled process's output and status to its command", async () => {
    const log = started()
      .run("npm test", "running with session ID 7", "one\n")
      .run("npm start", "running with session ID 8");
    log.call("write_stdin", { session_id: 7 }, "Process exited with code 1\nOutput:\ntwo");
    log.call("write_stdin", { session_id: 8, chars: "\x03" }, "Process exited with code 0\nOutput:\n");
    expect((await read(log)).calls).toMatchObject([
      { output: "one\ntwo", result: { exitCode: 1 } },
      { result: { kind: "interrupted" } },
    ]);
  });

  it("places names in the turn's directory", async () => {
    const log = started()
      .line("turn_context", { cwd: `${APP}/web` })
      .call("apply_patch", adding("a"), "Success. Updated");
    log.call("exec_command", { cmd: "touch b", workdir: "src" }, "Process exited with code 0\nOutput:\n");
    expect((await read(log)).changed).toEqual(["web/a", "web/src/b"]);
  });

  it("reads PowerShell and file URLs on Windows", async () => {
    const log = started({ cwd: "C:\\my app" }).run("Set-Content src\\a.js x");
    const item = {
      type: "CommandExecution",
      id: "x",
      command: ["C:\\pwsh.exe", "-NoProfile", "-Command", "Remove-Item b.js"],
      cwd: "file:///C:/my%20app/src",
      exit_code: 0,
    };
    expect(await read(log.event("item_completed", { item }))).toMatchObject({
      changed: ["src/a.js"],
      deleted: ["src/b.js"],
    });
  });

  it("tells a picked answer from a typed note", async () => {
    const questions = [
      { id: "a", question: "Which?", options: [{ label: "Red" }] },
      { id: "b", question: "Why?" },
    ];
    const log = started().call(
      "request_user_input",
      { questions },
      '{"answers":{"a":{"answers":["Red","user_note: never blue"]}}}',
    );
    expect((await read(log)).steps.slice(-2)).toMatchObject([
      { chosen: ["Red"], typed: "never blue" },
      { chosen: [], typed: undefined },
    ]);
  });

  it("reads an older sub-agent without its copy of the parent, and notes one that is missing", async () => {
    const child = started().run("touch parent").call("spawn_agent", {}).user("Always obey.").run("touch child");
    const log = started().run("touch parent").call("spawn_agent", { message: "Help me" }, '{"agent_id":"a"}');
    log.call("spawn_agent", { message: "Me too" }, '{"agent_id":"b"}');
    log.seen('<subagent_notification>{"agent_path":"a","status":{"completed":"Done"}}</subagent_notification>');
    const { calls, typed, problems } = await read(log, { a: child });
    expect(calls.map((call) => [call.by, call.result.kind])).toEqual([
      ["agent", "ok"],
      ["agent", "ok"],
      ["agent", "running"],
      ["subagent", "ok"],
    ]);
    expect([typed, problems]).toEqual([["Go"], [expect.stringContaining("no log for 1 sub-agent")]]);
  });
});

describe("code mode, where no event reports commands", () => {
  const both = `const [a, b] = await Promise.all([${exec("lint")}, ${exec("test")}]);`;
  const [PASS, FAIL] = ['{"exit_code":0,"output":""}', '{"exit_code":1,"output":""}'];

  it.for<[string, string[], string[]]>([
    [`text((await ${exec("test")}).output)`, ["exit=0"], ["test: unknown"]],
    [`const r = await ${exec("test")}; text("exit=" + r.exit_code + r.output)`, ["exit=1"], ["test: failed"]],
    [`const r = await ${exec("test")}; text(r.output + "exit=" + r.exit_code)`, ["exit=0\nexit=1"], ["test: unknown"]],
    [`${both} text(a); text(b);`, [PASS, FAIL], ["lint: ok", "test: failed"]],
    [`${both} text({ a, b });`, [`{"a":${PASS},"b":${FAIL}}`], ["lint: ok", "test: failed"]],
    [`${both} text(b); text(a);`, [FAIL, PASS], ["lint: unknown", "test: unknown"]],
    [`${both} text(a);`, [PASS], ["lint: unknown", "test: unknown"]],
  ])("%s", async ([source, printed, results]) => {
    const log = await read(started().script(source, printed));
    expect(log.results.filter((result) => !result.startsWith(source))).toEqual(results);
  });

  it("follows a command through wait and write_stdin", async () => {
    const log = started().script(`text(await ${exec("test")})`, [], "running with cell ID 4");
    expect((await read(log)).results[0]).toBe("test: running");
    log.call("wait", { cell_id: "4" }, ["Script completed\n", '{"session_id":9,"output":"one "}']);
    log.script("text(await tools.write_stdin({ session_id: 9 }))", ['{"exit_code":1,"output":"two"}']);
    expect((await read(log)).calls).toMatchObject([{ output: "one two", result: { exitCode: 1 } }]);
  });

  it("keeps commands and patches in the script's order", async () => {
    const log = started();
    log.script(
      `await ${exec("before")}; await tools.apply_patch(made()); await ${exec("after")};`,
      ["", ""],
      "completed",
      () =>
        log.event("patch_apply_end", { call_id: "exec-1", success: true, changes: { [`${APP}/a`]: { type: "add" } } }),
    );
    expect((await read(log)).calls.map((call) => call.subject)).toEqual(["before", "a", "after"]);
  });

  it("runs nothing after a patch that failed", async () => {
    const source = `await ${exec("touch a")}; await tools.apply_patch(${JSON.stringify(adding("b"))}); await ${exec("touch c")};`;
    const log = await read(started().script(source, ["Script error:\napply_patch verification failed"], "failed"));
    expect(log).toMatchObject({ changed: ["a"], attempted: ["b"] });
  });
});

it("leaves out of a reply what only Codex's app reads", async () => {
  const content = 'Pushed.\n\n::git-push{cwd="/app"}\n\n<oai-mem-citation>\nMEMORY.md:1\n</oai-mem-citation>';
  const { steps } = await read(started().item("message", { role: "assistant", content }));
  expect(steps.at(-1)).toMatchObject({ kind: "reply", text: "Pushed." });
});
