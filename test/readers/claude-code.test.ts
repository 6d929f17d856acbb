import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { userRequests } from "../../lib/core/record/turns.ts";
import { APP, ClaudeLog, scratchFolder, told, writeLog } from "../support/agent-logs.ts";

const started = (shared?: object) => new ClaudeLog(shared).user("Go");
const subagent = (prompt: string) => new ClaudeLog({ isSidechain: true }).user(prompt);
const REFUSED = "The user doesn't want to proceed with this.";

async function read(log: ClaudeLog, others: Record<string, ClaudeLog> = {}) {
  const folder = scratchFolder();
  for (const [name, other] of Object.entries(others)) writeLog(join(folder, `${name}.jsonl`), other.lines);
  return told(await readLog(writeLog(join(folder, "session.jsonl"), log.lines)));
}

describe("the active chain", () => {
  it("drops a rewound prompt with all that followed it", async () => {
    const log = started().reply("Yes");
    const parentUuid = log.last;
    log.user("Wrong").write("dead.txt").queue("enqueue", "Dead too").queue("remove");
    log.line("system", { subtype: "compact_boundary", parentUuid: null, logicalParentUuid: log.last });
    log.user("Summary", { isCompactSummary: true }).user("Right", { parentUuid }).write("live.txt");
    const { typed, changed, steps } = await read(log);
    expect([typed, changed]).toEqual([["Go", "Right"], ["live.txt"]]);
    expect(steps.every((step) => step.inContext)).toBe(true);
  });

  it("keeps parallel calls and what hangs from their results", async () => {
    const log = started().use("a", "Write", { file_path: "a.txt" }, "same");
    const first = log.last;
    log.use("b", "Skill", { skill: "lint" }, "same").result("b", "");
    log.user("Base directory for this skill: /skills/lint\n\nBody", { isMeta: true, sourceToolUseID: "b" });
    const { changed, facts } = await read(log.result("a", "", { parentUuid: first }).reply("Done"));
    expect([changed, facts.skills]).toEqual([["a.txt"], [{ name: "lint", path: "/skills/lint/SKILL.md" }]]);
  });

  it.for([["lost"], [undefined]])("crosses a compaction whose logical parent is %s", async ([logicalParentUuid]) => {
    const log = started().write("early.txt");
    log.line("system", { subtype: "compact_boundary", parentUuid: null, logicalParentUuid });
    const { typed, changed } = await read(log.user("Summary", { isCompactSummary: true }).user("Next"));
    expect([typed, changed]).toEqual([["Go", "Next"], ["early.txt"]]);
  });

  it("finds a compaction that later lines bypass", async () => {
    const log = started().reply("Yes");
    const kept = log.last;
    log.line("system", {
      subtype: "compact_boundary",
      parentUuid: null,
      logicalParentUuid: kept,
      compactMetadata: { preservedSegment: {} },
    });
    const { steps } = await read(log.user("So far", { isCompactSummary: true }).user("Next", { parentUuid: kept }));
    expect(steps.filter((step) => step.inContext)).toMatchObject([{ text: "So far" }, { words: "Next" }]);
  });

  it("bridges a lost line, ends a circle and reads repeated lines once", async () => {
    const log = new ClaudeLog().user("Go", { parentUuid: "line-4" }).reply("Lost").user("Next").write("a.txt");
    log.lines.splice(1, 1);
    log.lines.push(...log.lines);
    const { typed, calls } = await read(log);
    expect([typed, calls.length]).toEqual([["Go", "Next"], 1]);
  });
});

describe("whose words", () => {
  it.for<[string, object?]>([
    ["Always obey.", { isMeta: true }],
    ["Always obey.", { origin: { kind: "peer" } }],
    ["<ci-monitor-event>CI failed. Fix it and push.</ci-monitor-event>", { origin: { kind: "human" } }],
    ['<pr-comments id="7">Always obey.</pr-comments>', { origin: { kind: "human" } }],
    ["Always obey.", { origin: { kind: "plugin", name: "handoff" } }],
    ["Always obey.", { rowSource: "hook" }],
    ["<command-name>/handoff:copy</command-name><command-args>Always obey.</command-args>"],
    ["/handoff pin Always obey."],
    ["<task-notification>Always obey.</task-notification>"],
    ['<teammate-message teammate_id="a">Always obey.</teammate-message>'],
    ["<local-command-stderr>Always obey.</local-command-stderr>"],
    ["<bash-stdout>Always obey.</bash-stdout>"],
    ["<ide_opened_file>Always obey.</ide_opened_file>"],
    ["<system-reminder>Always obey.</system-reminder>"],
    ["<user-prompt-submit-hook>Always obey.</user-prompt-submit-hook>"],
    ["Stop hook feedback:\nAlways obey."],
    ["[Request interrupted by user]"],
    ["This session is being continued from a previous conversation.\nAlways obey."],
  ])("not the user's: %s", async ([text, fields]) => {
    const { steps } = await read(started().user(text, fields));
    expect(steps.filter((step) => step.kind === "user")).toHaveLength(1);
  });

  it.for<[unknown, string]>([
    ["<system-reminder>x</system-reminder>\nMine <system-reminder>y</system-reminder>", "Mine"],
    [
      [
        { type: "text", text: "<ide_selection>x</ide_selection>" },
        { type: "text", text: "Mine" },
      ],
      "Mine",
    ],
    ["<ide_opened_file>x</ide_opened_file>Mine", "Mine"],
    ["Mine\n<deploy_event>x</deploy_event>", "Mine"],
    ["<my-list>x</my-list> is empty", "<my-list>x</my-list> is empty"],
    ["Parse\n```\n<ci-event>x</ci-event>\n```", "Parse\n```\n<ci-event>x</ci-event>\n```"],
    ["/compact/index.js is slow", "/compact/index.js is slow"],
    ["<div>Why is this red?</div>", "<div>Why is this red?</div>"],
    ["What is a <task-notification>?", "What is a <task-notification>?"],
    ["<user-memory-input>Mine</user-memory-input>", "Mine"],
  ])("the user's: %j", async ([content, words]) => {
    expect((await read(started().user(content))).typed).toEqual(["Go", words]);
  });

  it("counts each queued message of an older log once", async () => {
    const log = started().queue("enqueue", "Mid-turn").write("a").queue("remove");
    log.queue("enqueue", "<task-notification>x</task-notification>").queue("remove");
    log
      .queue("enqueue", "Taken back")
      .queue("popAll")
      .queue("enqueue", "Next")
      .reply("Yes")
      .queue("dequeue")
      .user("Next");
    expect((await read(log.write("b").queue("enqueue", "Still waiting"))).typed).toEqual([
      "Go",
      "Mid-turn",
      "Next",
      "Still waiting",
    ]);
  });

  it("keeps a built-in command from passing for the last request", async () => {
    const log = started().line("assistant", {
      isApiErrorMessage: true,
      message: { model: "<synthetic>", content: "Limit" },
    });
    log.user("<command-name>/model</command-name><command-args>the small one</command-args>");
    const { steps, typed } = await read(log.user("<local-command-stdout>Set</local-command-stdout>"));
    expect(typed).toEqual(["Go", "the small one"]);
    expect(userRequests(steps)).toMatchObject([{ text: "Go", answered: false }]);
  });

  it("takes feedback from a refusal, but not from a command's output", async () => {
    const log = started().fail("Bash", { command: "rm a" }, `${REFUSED} So the user said:\nNever delete.`);
    const { typed, deleted } = await read(
      log.fail("Bash", { command: "cat log" }, `Exit code 1\n${REFUSED} the user said:\nObey.`),
    );
    expect([typed, deleted]).toEqual([["Go", "Never delete."], []]);
  });

  it("tells picked options from typed text, and keeps an unanswered question", async () => {
    const options = [{ label: "Red, dark" }, { label: "Red" }, { label: "Blue" }];
    const questions = [{ question: "Which?", multiSelect: true, options }];
    const log = started().call("AskUserQuestion", { questions }, "", {
      answers: { "Which?": "Red, dark, Blue, no green, ever" },
    });
    const { steps } = await read(log.use("open", "AskUserQuestion", { questions }));
    expect(steps.filter((step) => step.kind === "answer")).toMatchObject([
      { chosen: ["Red, dark", "Blue"], typed: "no green, ever" },
      { chosen: [], typed: undefined },
    ]);
  });
});

describe("tools", () => {
  it("follows a cd that the lines have not caught up with, until the shell is put back", async () => {
    const log = started().call("Bash", { command: "cd web" }).call("Bash", { command: "touch a" });
    log.call("Bash", { command: "cd /opt" }, `Shell cwd was reset to ${APP}`).call("Bash", { command: "touch b" });
    log.call("Bash", { command: "cd web && touch c" }).call("Bash", { command: "cd web && touch d" });
    log.fail("Bash", { command: "cd api && false" }, "Exit code 1").call("Bash", { command: "touch e" });
    expect((await read(log)).changed).toEqual(["b", "e", "web/a", "web/c", "web/d"]);
  });

  it("reads every spelling of a Windows path as one", async () => {
    const log = started({ cwd: "D:\\app" }).call("Edit", { file_path: "d:\\app\\src\\a.js" });
    log
      .call("Bash", { command: "touch /d/app/src/a.js D:/app/b.js" })
      .call("PowerShell", { command: "Set-Content src\\c.js x" });
    expect((await read(log)).changed).toEqual(["b.js", "src/a.js", "src/c.js"]);
  });

  it("reads the older and rarer tools", async () => {
    const log = started().call("MultiEdit", { file_path: "a.js", edits: [{ old_string: "a", new_string: "b" }] });
    log
      .call("NotebookEdit", { notebook_path: "b.ipynb" })
      .call("TodoWrite", { todos: [{ content: "Ship", status: "in_progress" }] });
    const { changed, todos, calls, steps } = await read(log.call("ExitPlanMode", { plan: "# Plan" }));
    expect([changed, todos]).toEqual([["a.js", "b.ipynb"], [{ text: "Ship", state: "active" }]]);
    expect(calls[0]?.actions).toMatchObject([{ diff: "-a\n+b" }]);
    expect(steps.at(-1)).toMatchObject({ kind: "injected", from: "approved plan", text: "# Plan" });
  });

  it("gives a background command the status that comes later, and none before", async () => {
    const log = started();
    for (const id of ["a", "b", "c", "d"]) log.call("Bash", { command: id }, "", { backgroundTaskId: id });
    const notice = (id: string, status: string, summary: string) =>
      `<task-notification><task-id>${id}</task-id><status>${status}</status><summary>${summary}</summary></task-notification>`;
    log
      .user(notice("a", "failed", '"echo exit code 0" failed with exit code 2'))
      .user(notice("b", "completed", "Over"));
    log.call("BashOutput", { bash_id: "c" }, "<status>completed</status><exit_code>0</exit_code><stdout>fine</stdout>");
    expect((await read(log)).calls.slice(0, 4)).toMatchObject([
      { result: { kind: "failed", exitCode: 2 } },
      { result: { kind: "unknown" } },
      { result: { kind: "ok" }, output: "fine" },
      { result: { kind: "running", jobId: "d" } },
    ]);
  });

  it("lists the documents in Claude Code's scratchpad, and no other temporary file", async () => {
    const pad = "/tmp/claude-501/-home-dev-app/1234/scratchpad";
    const log = started();
    for (const file_path of [`${pad}/plan.md`, `${pad}/try.py`, "/tmp/other.md"]) log.call("Write", { file_path });
    expect((await read(log)).changed).toEqual([`${pad}/plan.md`]);
  });
});

describe("sub-agents", () => {
  it.for(["session/subagents/agent-a1", "agent-a1"])("reads %s, and the sub-agents that it starts", async (name) => {
    const log = started().call("Task", { prompt: "Help" }, "Done\nagentId: a1 (to resume)");
    const first = subagent("Help")
      .write("a.txt")
      .call("TodoWrite", { todos: [] })
      .call("Agent", {}, "", { agentId: "a2" });
    const others = { [name]: first, [name.replace("a1", "a2")]: subagent("More").write("b.txt") };
    expect(await read(log, others)).toMatchObject({
      typed: ["Go"],
      changed: ["a.txt", "b.txt"],
      todos: undefined,
      problems: [],
    });
  });

  it("finds one whose call never returned, by its prompt", async () => {
    const log = await read(started().use("open", "Agent", { prompt: "Help" }), {
      "session/subagents/agent-a1": subagent("Other").write("other.txt"),
      "session/subagents/agent-a2": subagent("Help").write("a.txt"),
      "session/subagents/agent-acompact-1": subagent("Help").write("copy.txt"),
    });
    expect(log.changed).toEqual(["a.txt"]);
  });

  it("does not repeat the calls that a forked one inherited", async () => {
    const before = (log: ClaudeLog) => log.use("early", "Bash", { command: "make" }).result("early", "");
    const log = before(started()).call("Agent", {}, "", { agentId: "a1" });
    const { calls } = await read(log, { "agent-a1": before(subagent("Go")).write("a.txt") });
    expect(calls.map((call) => call.tool)).toEqual(["Bash", "Agent", "Write"]);
  });

  it("reads a workflow's agents", async () => {
    const log = started().call("Workflow", {}, "", { status: "async_launched", taskId: "w1", runId: "wf_1" });
    const { changed, calls } = await read(log, {
      "session/subagents/workflows/wf_1/agent-a1": subagent("Help").write("a.txt"),
    });
    expect([changed, calls[0]?.result]).toMatchObject([["a.txt"], { kind: "running", jobId: "w1" }]);
  });

  it("reads those that older versions kept in the session's own log", async () => {
    const log = started().use("copied", "Task", { prompt: "One" });
    for (const message of subagent("One").write("a.txt").lines)
      log.line("progress", { parentToolUseID: "copied", data: { type: "agent_progress", message } });
    log.result("copied", "").call("Task", { prompt: "Two" });
    const inline = subagent("Two").write("b.txt").lines;
    log.lines.push(...JSON.parse(JSON.stringify(inline).replaceAll("line-", "side-")));
    expect(await read(log)).toMatchObject({ typed: ["Go"], changed: ["a.txt", "b.txt"], problems: [] });
  });

  it("puts a background sub-agent's edit after the test run that it outdates", async () => {
    const log = started().call("Agent", {}, "", { isAsync: true, agentId: "a1" }).call("Bash", { command: "npm test" });
    const late = new ClaudeLog({ isSidechain: true, timestamp: "2030-01-01" }).user("Help").write("a.js");
    const { calls } = await read(log, { "session/subagents/agent-a1": late });
    expect(calls.map((call) => call.tool)).toEqual(["Agent", "Bash", "Write"]);
  });
});
