import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { files, handoff, recordOf } from "../support/pipeline.ts";
import { session } from "../support/session-builder.ts";

const calls = (builder) => recordOf(builder).steps.filter((step) => step.kind === "call");
const call = (name, args, result?) => calls(session().tool(name, args, result))[0];
const notice = (customType, content, details) => ({ type: "custom_message", customType, content, details });

describe("commands", () => {
  it.each([
    ["exec", { command: "make" }, { script: "make" }],
    ["exec_command", { cmd: "make", workdir: "api" }, { script: "make", cwd: "api" }],
    ["shell", { command: ["bash", "-lc", "rm a.ts"] }, { script: "rm a.ts" }],
    ["shell", { command: ["rm", "it's here.ts"] }, { script: "rm 'it'\\''s here.ts'" }],
    ["shell", { command: ["pwsh.exe", "-NoProfile", "-Command", "rm a"] }, { script: "rm a", dialect: "powershell" }],
    ["powershell", { command: "Remove-Item a" }, { script: "Remove-Item a", dialect: "powershell" }],
    ["ctx_execute", { language: "shell", code: "npm test" }, { script: "npm test" }],
    ["ctx_execute", { language: "python", code: "1" }, { script: "python3 - <<'END_OF_CODE'\n1\nEND_OF_CODE" }],
    ["mcp__box__runTerminalCmd", { command: "make" }, { script: "make" }],
    ["process", { action: "start", name: "dev", command: "vite" }, { script: "vite" }],
  ])("finds the script of %s %j", (name, args, expected) => {
    expect(call(name, args)).toMatchObject({ subject: expected.script, actions: [{ kind: "shell", ...expected }] });
  });

  it.each([
    ["ssh_exec", { command: "rm a" }],
    ["execute_sql", { command: "rm a" }],
    ["run", { code: "rm a" }],
    ["ctx_execute", { language: "constructor", code: "rm a" }],
    ["process", { action: "write", command: "rm a" }],
  ])("finds none in %s %j", (name, args) => {
    expect(call(name, args).actions).toEqual([]);
  });

  const failed = (exitCode?) => ({ kind: "failed", exitCode });
  const late = "Command timed out after 5 seconds. The shell exited with code 0 after 1 seconds, but background…";
  it.each([
    ["bash", "boom\n\nCommand exited with code 2", true, {}, failed(2), "boom"],
    [
      "bash",
      "Command terminated by signal 11\n\nCommand exited with code 2",
      true,
      {},
      failed(2),
      "Command terminated by signal 11",
    ],
    ["bash", "exit code: 7\n\nCommand aborted", true, {}, { kind: "interrupted" }, "exit code: 7"],
    ["bash", "Command timed out after 0.5 seconds", true, {}, { kind: "interrupted" }, ""],
    ["bash", `up\n\n${late}`, true, {}, { kind: "ok" }, "up"],
    ["bash", "Command exited with code 1", false, {}, { kind: "ok" }, "Command exited with code 1"],
    ["bash", `Exit code 1\n${"x".repeat(1000)}`, true, {}, failed(1), "x".repeat(1000)],
    ["bash", "Not allowed", true, {}, failed(), "Not allowed"],
    ["bash", "Tool execution was blocked", true, {}, { kind: "blocked" }, "Tool execution was blocked"],
    ["exec", "boom", false, { status: "completed", exitCode: 2 }, failed(2), "boom"],
    ["exec", "boom", false, { exit_code: 3 }, failed(3), "boom"],
    ["exec", "boom", true, { exitCode: 0 }, failed(), "boom"],
    ["exec", "boom\n\n(Command exited with code 4)", false, {}, failed(4), "boom"],
    ["exec", "boom", false, { status: "error" }, failed(), "boom"],
    ["exec", "fine", false, { status: "completed", exitCode: 0 }, { kind: "ok" }, "fine"],
    ["exec", "", false, { status: "running", sessionId: "calm-otter" }, { kind: "running", jobId: "calm-otter" }, ""],
  ])("reads how %s ended from %j", (name, output, isError, details, result, rest) => {
    const read = call(name, { command: "make" }, { output, failed: isError, details });
    expect([read.result, read.output]).toEqual([result, rest]);
  });

  it("gives a call its start and its end", () => {
    const { time, endedAt } = call("bash", { command: "make" });
    expect(endedAt - time).toBe(1000);
  });
});

describe("files", () => {
  it("believes a status in the details, but not one about something else", () => {
    const details = { status: "error" };
    const builder = session().tool("edit", { path: "a.ts" }, { details }).tool("read", { path: "b.ts" }, { details });
    expect(files(builder)).toEqual({ attempted: ["a.ts"] });
    expect(call("ci_status", {}, { details: { status: "failed" } }).result).toEqual({ kind: "ok" });
  });

  it("takes created files, and not created tickets", () => {
    const details = { created: [{ path: "a.png" }, { key: "APP-1" }, "APP-2"] };
    expect(files(session().tool("draw", {}, { details }))).toEqual({ changed: ["a.png"] });
  });

  it("drops selectors from a compaction's files", () => {
    const readFiles = ["a.ts:10-20", "a.ts:30+5", "b.json:raw", "c.ts:1-2,8-9:raw", "d.ts#L4-L9", "v1.2"];
    expect(files(session().compact("s", null, { readFiles })).read).toEqual(["a.ts", "b.json", "c.ts", "d.ts", "v1.2"]);
  });

  it.each([
    [{ path: "a", edits: [{ oldText: "x\ny", newText: "z" }] }, undefined, "-x\n-y\n+z"],
    [{ file_path: "a", old_string: "x", new_string: "" }, undefined, "-x"],
    [{ path: "a", oldText: "x", newText: "z" }, { diff: "-1 x\n+1 z" }, "-1 x\n+1 z"],
  ])("gives the edit %j a diff", (args, details, diff) => {
    expect(call("edit", args, { details })).toMatchObject({ subject: "a", actions: [{ path: "a", diff }] });
  });

  it.each([
    "*** Begin Patch\n*** Update File: a\n@@\n same\n-x\n+y\n*** Add File: b\n+z\n*** End Patch",
    "--- a/a\n+++ b/a\n@@ -1 +1 @@\n same\n-x\n+y\n--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+z\n",
  ])("gives each file of a patch its own diff", (input) => {
    expect(call("apply_patch", { input }).actions).toMatchObject([
      { path: "a", diff: "-x\n+y" },
      { path: "b", diff: "+z" },
    ]);
  });

  it("gives the instruction files in Pi's system prompt", () => {
    const project_context = '<project_instructions path="/home/dev/app/AGENTS.md">\nUse tabs.\n</project_instructions>';
    expect(recordOf(session().message({ role: "system", sections: { project_context } })).steps).toMatchObject([
      { kind: "injected", from: "AGENTS.md", text: "Use tabs." },
    ]);
  });
});

describe("sub-agents", () => {
  const messagesOf = (child) => child.entries.flatMap((entry) => entry.message ?? []);

  it("follows each child of a chain, in its own directory", () => {
    const chain = [
      { agent: "a", task: "Clean up" },
      { agent: "b", task: "Restyle", cwd: "web" },
    ];
    const results = [
      { messages: messagesOf(session().bash("rm old.css").tool("read", { path: "seen.css" })) },
      {
        messages: messagesOf(session().write("new.css").bash("touch b").tool("edit", { path: "x" }, { failed: true })),
      },
    ];
    const builder = session().tool("subagent", { chain }, { details: { mode: "chain", results } });
    expect(files(builder)).toEqual({
      changed: ["web/b", "web/new.css"],
      deleted: ["old.css"],
      attempted: ["web/x"],
      read: ["seen.css"],
    });
    expect(calls(builder).map(({ by }) => by)).toEqual(["agent", ...Array(5).fill("subagent")]);
  });

  it("reads calls that are kept as lines, without claiming a command's outcome or a cut name", () => {
    const lines = ["write src/a.ts", "read b.ts", "$ go test ./...", `$ touch c && rm ${"d".repeat(230)}...`, "grep x"];
    const results = [{ exitCode: 0, toolCalls: lines.map((line) => ({ text: line.slice(0, 9), expandedText: line })) }];
    const builder = session().tool("subagent", { agent: "a", task: "Go", async: false }, { details: { results } });
    expect(calls(builder).map(({ subject, result }) => `${subject}: ${result.kind}`)).toEqual([
      "Go: ok",
      "src/a.ts: ok",
      "b.ts: ok",
      "go test ./...: unknown",
      "touch c: unknown",
    ]);
  });
});

describe("later results", () => {
  const process = { id: "proc_1", name: "t", status: "running", exitCode: null };
  const started = () =>
    session().tool("process", { action: "start", name: "t", command: "npm test" }, { details: { process } });
  const ended = (fields) => notice("ad-process:notification", "…", { processId: "proc_1", ...fields });
  const running = { kind: "running", jobId: "proc_1", endsWithSession: true };
  const stop = (ok) => [{ action: "stop", id: "proc_1" }, { details: { result: { ok, info: process } } }];

  it.each([
    [started(), running],
    [started().add(ended({ kind: "log_match" })), running],
    [started().add(ended({ processId: "proc_2", status: "exited", exitCode: 0 })), running],
    [started().add(ended({ status: "exited", exitCode: 0 })), { kind: "ok" }],
    [started().add(ended({ status: "exited", exitCode: 1 })), { kind: "failed", exitCode: 1 }],
    [started().tool("process", ...stop(true)), { kind: "interrupted" }],
    [started().tool("process", ...stop(false)), running],
    [
      started().tool("process", { action: "list" }, { details: { processes: [{ ...process, status: "killed" }] } }),
      { kind: "interrupted" },
    ],
  ])("go to the call that started the job (%#)", (builder, result) => {
    expect(calls(builder)[0].result).toEqual(result);
  });

  it("adds what a poll returned to the job's output", () => {
    const builder = session()
      .tool("exec", { command: "make" }, { output: "Started", details: { status: "running", sessionId: "s1" } })
      .tool(
        "process",
        { action: "poll", sessionId: "s1" },
        { output: "boom", details: { status: "failed", exitCode: 2 } },
      );
    expect(calls(builder)[0]).toMatchObject({ output: "Started\nboom", result: { kind: "failed", exitCode: 2 } });
  });

  it.each([
    [{ runId: "r2" }, "", ["running", "ok"]],
    [{ asyncDir: "/runs/r2" }, "", ["running", "ok"]],
    [{}, "Background task completed: r2", ["running", "ok"]],
    [{}, "Background task completed", ["ok", "running"]],
  ])("tells which sub-agent is back from %j", (run, text, kinds) => {
    const builder = session();
    for (const id of ["r1", "r2"]) {
      const details = { runId: id, asyncId: id, asyncDir: `/runs/${id}`, results: [] };
      builder.tool("subagent", { agent: "scout", task: "Audit", async: true }, { details });
    }
    builder.add(notice("subagent-notify", text, { runs: [{ agent: "scout", status: "completed", ...run }] }));
    expect(calls(builder).map(({ result }) => result.kind)).toEqual(kinds);
  });
});

describe("questions", () => {
  const answers = (name, args, details, output = "ok") =>
    recordOf(session().tool(name, args, { details, output }))
      .steps.filter((step) => step.kind === "answer")
      .map(({ question, chosen, typed }) => [question, chosen, typed]);
  const question = "Which?";

  it.each([
    [{ options: ["A"], answer: "A", wasCustom: false }, "User selected: 1. A", ["A"], undefined],
    [{ options: ["A"], answer: "Mine", wasCustom: true }, "User wrote: Mine", [], "Mine"],
    [{ options: ["A"], answer: null }, "User cancelled the selection", [], undefined],
    [undefined, "User selected: 2. B", ["B"], undefined],
    [undefined, "User wrote: 1. Mine", [], "1. Mine"],
    [{ response: { kind: "freeform", text: "Mine" }, cancelled: false }, "…", [], "Mine"],
    [
      { response: { kind: "selection", selections: ["A", "B"], comment: "Soon" }, cancelled: false },
      "…",
      ["A", "B"],
      "Soon",
    ],
    [{ response: null, cancelled: true }, "…", [], undefined],
  ])("reads the answer in %j", (details, output, chosen, typed) => {
    expect(answers("ask", { question }, details, output)).toEqual([[question, chosen, typed]]);
  });

  it("pairs answers with questions by id", () => {
    const questions = ["a", "b", "c"].map((id) => ({ id, prompt: `${id}?` }));
    const given = [
      { id: "b", value: "chf", label: "Francs", wasCustom: false },
      { id: "a", value: "Mine", label: "Mine", wasCustom: true },
    ];
    expect(answers("questionnaire", { questions }, { questions, answers: given, cancelled: false })).toEqual([
      ["a?", [], "Mine"],
      ["b?", ["Francs"], undefined],
      ["c?", [], undefined],
    ]);
  });

  it("pairs them by index, and keeps notes", () => {
    const given = [
      { questionIndex: 1, kind: "multi", answer: null, selected: ["A", "B"], notes: "A first" },
      { questionIndex: 0, kind: "custom", answer: "Mine" },
    ];
    const questions = [{ question: "a?" }, { question: "b?" }];
    expect(
      answers("ask_user_question", { questions }, { answers: given, cancelled: false, globalNote: "Hurry" }),
    ).toEqual([
      ["a?", [], "Mine"],
      ["b?", ["A", "B"], "A first"],
      ["A note on all of these questions", [], "Hurry"],
    ]);
  });

  it("does not take a search's answer for the user's", () => {
    expect(answers("ask", { question }, { question, answer: "Never use tabs", sources: [] })).toEqual([]);
  });
});

it("makes a handoff whatever stands under the keys that it knows", async () => {
  const keys = `action agent answer answers asyncId cancelled chain code command created cwd edits exitCode id language
    messages options process question questions response results runs selected status task tasks text todos toolCalls`;
  const leaf = fc.constantFrom(null, true, 0, 2, "", "start", "running", "shell", "a &", { toString: 1 });
  const { fields } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, leaf, fc.array(tie("value"), { maxLength: 2 }), tie("fields")),
    fields: fc.dictionary(fc.constantFrom(...keys.split(/\s+/)), tie("value"), { maxKeys: 6 }),
  }));
  const name = fc.constantFrom("exec", "process", "subagent", "todo", "ask", "edit", "ctx_execute");
  const property = fc.asyncProperty(fc.array(fc.tuple(name, fields, fields), { minLength: 8 }), async (made) => {
    const builder = session().user("Go.");
    for (const [tool, args, details] of made) builder.tool(tool, args, { details }).custom("plan-mode", details);
    expect(await handoff(builder)).toContain("\n## Task\n");
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});
