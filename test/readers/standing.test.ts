import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { activeBranch, withLostStart } from "../../lib/agents/pi/log.ts";
import { APP, ClaudeLog, CodexLog, PiLog, readLines, scratchFolder, writeLog } from "../support/agent-logs.ts";

const claude = (shared?: object) => new ClaudeLog(shared).user("Go");
const codex = (header?: object) => new CodexLog(header).event("task_started").user("Go");
const pi = (day?: string) => new PiLog(day).user("Go");
const command = (name: string, args: string) =>
  `<command-name>${name}</command-name><command-args>${args}</command-args>`;

describe("plan mode", () => {
  const planning = () => claude().reply("Yes").user("Plan it", { permissionMode: "plan" });
  const exit = { plan: "# Plan" };

  it.for<[string, ClaudeLog, object?]>([
    ["a prompt in it", planning(), { name: "plan", pendingPlan: undefined }],
    ["the tool that enters it", claude().call("EnterPlanMode", {}), { name: "plan" }],
    ["a plan that waits", planning().use("a", "ExitPlanMode", exit), { pendingPlan: "# Plan" }],
    [
      "a plan that waits in its file",
      planning()
        .call("Write", { file_path: "/home/dev/.claude/plans/a.md", content: "# Saved" })
        .use("a", "ExitPlanMode", {}),
      { pendingPlan: "# Saved" },
    ],
    [
      "a refused plan",
      planning().fail("ExitPlanMode", exit, "The user doesn't want to proceed"),
      { pendingPlan: undefined },
    ],
    ["an approved plan", planning().call("ExitPlanMode", exit)],
    ["a later prompt outside it", planning().reply("Yes").user("Build", { permissionMode: "default" })],
  ])("Claude Code, after %s", async ([, log, mode]) => {
    expect((await readLines(log)).mode).toEqual(mode && expect.objectContaining(mode));
  });

  it("follows Claude Code's mode lines, but not a repeated one", async () => {
    const log = claude().reply("Yes");
    log.lines.push({ type: "permission-mode", permissionMode: "plan" });
    expect((await readLines(log)).mode?.name).toBe("plan");
    log.call("ExitPlanMode", exit).lines.push({ type: "permission-mode", permissionMode: "plan" });
    expect((await readLines(log)).mode).toBeUndefined();
  });

  it("keeps the plan that a Claude Code session begins with apart from the user's words", async () => {
    const text = "Implement the following plan:\n\n# Plan\n\nUser feedback on this plan: Keep it small.";
    const { steps } = await readLines(new ClaudeLog().user(text, { planContent: "# Plan" }));
    expect(steps).toMatchObject([{ kind: "user", plan: "# Plan", words: "Keep it small." }]);
  });

  it("holds in Codex until a turn starts outside it", async () => {
    const log = codex().line("turn_context", { collaboration_mode: { mode: "plan" } });
    log.seen("<proposed_plan>\n# Plan\n</proposed_plan>", "assistant").event("task_complete");
    expect((await readLines(log)).mode).toEqual({ name: "plan", pendingPlan: "# Plan" });
    expect((await readLines(log.event("task_started").user("Shorter"))).mode).toEqual({ name: "plan" });
    log.event("task_started", { collaboration_mode_kind: "default" }).user("PLEASE IMPLEMENT THIS PLAN:\n# Plan");
    const { mode, steps } = await readLines(log);
    expect([mode, steps.at(-1)]).toMatchObject([undefined, { kind: "user", words: "", plan: "# Plan" }]);
  });

  it("holds in Pi while the extension has it on", async () => {
    const state = (enabled: boolean) => ({ customType: "plan-mode", data: { enabled } });
    const log = pi().entry("custom", state(true)).reply("Plan:\n1. Parse");
    expect((await readLines(log)).mode).toEqual({ name: "plan", pendingPlan: "Plan:\n1. Parse" });
    expect((await readLines(log.user("Shorter"))).mode).toEqual({ name: "plan" });
    expect((await readLines(log.entry("custom", state(false)))).mode).toBeUndefined();
  });
});

describe("what is kept of a conversation", () => {
  it.for(["system", "progress"])("the work beside a %s line that the next prompt hangs from", async (type) => {
    const log = claude().write("a");
    const parentUuid = log.last;
    log.write("b").reply("Shall I?").line(type, { parentUuid }).user("Yes, do it");
    expect(await readLines(log)).toMatchObject({ changed: ["a", "b"], typed: ["Go", "Yes, do it"] });
  });

  it("nothing of a prompt that a later one replaced, with such lines between", async () => {
    const log = claude().reply("Yes");
    const parentUuid = log.last;
    log.line("system").user("Wrong").write("dead").line("progress", { parentUuid }).user("Right");
    expect(await readLines(log)).toMatchObject({ changed: [], typed: ["Go", "Right"] });
  });

  it("a queued message that never arrived, also after a restart", async () => {
    const log = claude().queue("enqueue", "Seen").write("a").queue("remove").queue("enqueue", "Lost");
    const { steps } = await readLines(log.queue("enqueue", "Next").queue("dequeue").user("Next"));
    expect(steps.flatMap((step) => (step.kind === "user" && step.undelivered ? step.words : []))).toEqual(["Lost"]);
  });

  it("a built-in command's arguments as an aside, though a reply follows", async () => {
    const log = claude().user("/compact push the notes").user(command("/compact", "push the notes")).reply("Done");
    const { steps } = await readLines(log.user(command("/review", "7")).reply("Fine"));
    expect(
      steps.filter((step) => step.kind === "user").map((step) => [step.words, step.command, step.isAside]),
    ).toEqual([
      ["Go", undefined, undefined],
      ["push the notes", "/compact", true],
      ["7", undefined, undefined],
    ]);
  });

  it("the messages before a torn Pi line, in a log and in a running Pi", async () => {
    const log = pi().reply("Torn").user("Next");
    log.lines.splice(2, 1);
    expect((await readLines(log)).typed).toEqual(["Go", "Next"]);
    const whole = activeBranch(log.lines);
    expect(withLostStart(whole.slice(1), whole)).toEqual(whole);
  });

  it("a person's messages in a Codex thread that an agent opened", async () => {
    const log = codex({ thread_source: "subagent", source: "vscode" }).seen("Done", "assistant").user("Mine");
    expect((await readLines(log)).typed).toEqual(["Mine"]);
  });

  it("a reply that was cut off, as interrupted", async () => {
    const cut = claude().line("assistant", { message: { id: "a", content: "Half", stop_reason: "max_tokens" } });
    expect((await readLines(cut)).steps.at(-1)).toMatchObject({ end: "interrupted", text: "Half" });
    const failed = codex()
      .event("error", { message: "Limit" })
      .event("task_complete", { error: { message: "Limit" } });
    expect((await readLines(failed)).steps.slice(1)).toMatchObject([{ end: "interrupted", error: "Limit" }]);
  });

  it("the last branch that the log records", async () => {
    const moved = claude({ gitBranch: "main" }).user("Next", { gitBranch: "csv" });
    for (const log of [moved, codex({ git: { branch: "csv" } })])
      expect((await readLines(log)).source.branch).toBe("csv");
  });
});

describe("answers", () => {
  const questions = [{ id: "layout", question: "Which layout?", options: [{ label: "Grid" }, { label: "List" }] }];
  const answersIn = async (log: { lines: object[] }) =>
    (await readLines(log)).steps.flatMap((step) =>
      step.kind === "answer" ? [[step.chosen, step.typed, step.result]] : [],
    );

  it.for<[string, object | undefined, unknown[]]>([
    ["Thanks", { answers: { "Which layout?": "Grid" } }, [["Grid"], undefined, undefined]],
    ["Thanks", { answers: { layout: ["Grid", "no borders"] } }, [["Grid"], "no borders", undefined]],
    ["Thanks", { answers: ["List"], cancelled: false }, [["List"], undefined, undefined]],
    ['{"answers":{"layout":{"answers":["Grid"]}}}', undefined, [["Grid"], undefined, undefined]],
    ["They went for Grid", { cancelled: false }, [[], undefined, "They went for Grid"]],
    ["Closed", { cancelled: true }, [[], undefined, undefined]],
    ["User cancelled the selection", undefined, [[], undefined, undefined]],
  ])("in Pi: %s %j", async ([output, details, answer]) => {
    expect(await answersIn(pi().call("ask", { questions }, output, details))).toEqual([answer]);
  });

  it("quotes a result that holds no answer that we can read, in every agent", async () => {
    const logs = ["AskUserQuestion", "mcp__ui__ask_user"].map((tool) =>
      claude().call(tool, { questions }, "Grid it is"),
    );
    for (const log of [...logs, codex().call("request_user_input", { questions }, "Grid it is")])
      expect(await answersIn(log)).toEqual([[[], undefined, "Grid it is"]]);
  });
});

describe("calls", () => {
  const name = "@types/会議\u3000メモ.ts";

  it("lists a name as it was written, unless an older Pi changed it", async () => {
    const inPi = (day: string) => pi(day).call("write", { path: name }, "Written");
    for (const log of [inPi("2026-12-22"), claude().call("Write", { file_path: name })])
      expect((await readLines(log)).changed).toEqual([name]);
    expect((await readLines(inPi("2026-06-01"))).changed).toEqual(["types/会議 メモ.ts"]);
  });

  it("reads the end of an output that Claude Code saved, or says that it is lost", async () => {
    const shown =
      "<persisted-output>\nOutput too large (99KB). Full output saved to: /old/out.txt\n\nPreview (first 2KB):\none\ntw\n...\n</persisted-output>";
    const [log, folder] = [claude().call("Bash", { command: "make" }, shown), scratchFolder()];
    expect((await readLines(log, folder)).calls[0]?.output).toBe("one\n[The rest of the output was truncated]");
    writeLog(join(folder, "session/tool-results/out.txt"), `one\n${"two\n".repeat(20_000)}3 tests failed`);
    expect((await readLines(log, folder)).calls[0]?.output).toMatch(
      /^one\n\[.*truncated\]\ntwo\n[\s\S]*3 tests failed$/,
    );
  });

  it("drops the broken lines around a cut", async () => {
    const logs = [
      claude().fail(
        "Bash",
        { command: "make" },
        "Exit code 1\none\nErr\n\n... [90 characters truncated] ...\n\nor: x\nend",
      ),
      codex().run("make", "exited with code 1", "one\nErr…90 characters truncated…or: x\nend"),
    ];
    for (const log of logs) expect((await readLines(log)).calls[0]?.output).toBe("one\n[90 characters truncated]\nend");
  });

  it("ends a Claude Code job on any news of its crash", async () => {
    const log = claude();
    for (const id of ["a", "b", "c"]) log.call("Bash", { command: id }, "", { backgroundTaskId: id });
    log.user(
      "<system-reminder>\n<task-notification><task-id>a</task-id><status>failed</status></task-notification>\n</system-reminder>",
    );
    log.line("attachment", { attachment: { type: "task_status", taskId: "b", status: "failed" } });
    log.fail("TaskStop", { task_id: "c" }, "Task c is not running (status: failed)");
    expect((await readLines(log)).results.slice(0, 3)).toEqual(["a: failed", "b: failed", "c: failed"]);
  });

  it("ends a Pi job whose crash a notice tells only in words", async () => {
    const start = { action: "start", name: "web", command: "npm start" };
    const log = pi().call("process", start, "Started", { process: { id: "p1", status: "running" } });
    log.entry("custom_message", { content: "Process web printed: 1 request failed to parse" });
    expect((await readLines(log)).results).toEqual(["npm start: running"]);
    log.entry("custom_message", { content: "Process 'web' crashed with exit code 2" });
    expect((await readLines(log)).calls[0]?.result).toEqual({ kind: "failed", exitCode: 2 });
  });

  it("takes a Codex command of an earlier turn for a job only if it is a server or was polled", async () => {
    const log = codex();
    for (const [id, cmd] of ["npm ci", "npm run dev", "make"].entries()) log.run(cmd, `running with session ID ${id}`);
    log.event("task_complete").event("task_started").user("Next");
    log.call("write_stdin", { session_id: 2 }, "Process running with session ID 2\nOutput:\n");
    expect((await readLines(log)).results).toEqual(["npm ci: unknown", "npm run dev: running", "make: running"]);
  });

  it("closes a plan with its turn, and todos with their team", async () => {
    const plan = { plan: [{ step: "Ship", status: "in_progress" }] };
    const log = codex().call("update_plan", plan, "Plan updated");
    expect((await readLines(log)).todos).toHaveLength(1);
    const team = claude().call("TaskCreate", { subject: "Ship" }, "Task #1").call("TeamDelete", {});
    for (const each of [log.seen("Done", "assistant"), pi().call("update_plan", plan, "ok").reply("Done"), team])
      expect((await readLines(each)).todos).toEqual([]);
  });

  it("lists once each of a script's MCP calls that end out of order", async () => {
    const log = codex();
    log.script("await Promise.all([tools.mcp__a__one({}), tools.mcp__a__two({})])", [], "completed", () => {
      for (const tool of ["two", "one"])
        log.event("mcp_tool_call_end", { call_id: tool, invocation: { server: "a", tool } });
    });
    expect((await readLines(log)).calls.map((call) => call.tool)).toEqual(["mcp__a__two", "mcp__a__one"]);
  });

  it("gives Codex's MCP calls their full names and results, in scripts too", async () => {
    const end = (call_id: string, result: object) => ({
      call_id,
      invocation: { server: "chat", tool: "post" },
      result,
    });
    const log = codex().item("function_call", {
      namespace: "mcp__chat__",
      name: "post",
      call_id: "a",
      arguments: "{}",
    });
    log.event("mcp_tool_call_end", end("a", { Err: "No such channel" }));
    log.item("function_call_output", { call_id: "a", output: "No such channel" });
    log.script(`await tools.mcp__chat__post({ cwd: "${APP}" })`, [], "completed", () =>
      log.event("mcp_tool_call_end", end("b", { Ok: { content: [{ text: "Sent" }] } })),
    );
    expect((await readLines(log)).calls).toMatchObject([
      { tool: "mcp__chat__post", result: { kind: "failed" } },
      { tool: "mcp__chat__post", result: { kind: "ok" }, output: "Sent" },
    ]);
  });
});
