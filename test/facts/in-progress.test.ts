import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { handoff, made, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { session } from "../support/session-builder.ts";

const open = (builder) => observed(builder).inProgress.map(({ text }) => text);
const todos = (builder, items, extra = {}) => builder.call("todo", "", [{ kind: "todos", list: "todo", items }], extra);
const answer = (builder, question, chosen, typed?) => builder.step({ kind: "answer", question, chosen, typed });
const message = (customType, content, details?) => ({ type: "custom_message", customType, content, details });

describe("answers", () => {
  it("keeps a typed answer behind 80 reads and a compaction, and over two hops", async () => {
    const questions = [{ id: "c", prompt: "Which currency?" }];
    const answers = [{ id: "c", value: "Swiss francs", label: "Swiss francs", wasCustom: true }];
    const first = session().user("Add prices.");
    first.tool("questionnaire", { questions }, { details: { questions, answers, cancelled: false } });
    for (let n = 0; n < 80; n++) first.tool("read", { path: `${n}.ts` });
    let text = await handoff(first.compact("Summary"));
    for (let hop = 0; hop < 3; hop++, text = await handoff(record().user(text).write("a.ts")))
      expect(text).toContain("### Answers\n\n- Question: `Which currency?`\n  - The user typed: `Swiss francs`\n\n");
  });

  it("tells picked, typed and missing answers apart, and drops a question that was asked again", async () => {
    const builder = answer(record().user("Go."), "Colours?", []);
    answer(answer(builder, "Size?", []), "Colours?", ["Red", "Blue"], "but pale");
    const text = await handoff(builder);
    expect(text).toContain("- Question: `Size?`\n  - The user gave no answer.");
    expect(readStored(text).answers).toEqual([
      { question: "Size?", chosen: [] },
      { question: "Colours?", chosen: ["Red", "Blue"], typed: "but pale" },
    ]);
  });

  it("ends with the answer that was given last", () => {
    const builder = record();
    for (const choice of ["Yes", "No", "Yes"]) answer(builder, "Deploy?", [choice]);
    expect(
      observed(builder)
        .ledger()
        .items.flatMap(({ detail }) => detail?.chosen ?? []),
    ).toEqual(["No", "Yes"]);
  });

  it("redacts a secret in an answer or a job", async () => {
    const token = `ghp_${"a1B2c3D4e".repeat(4)}`;
    const builder = answer(record().user("Go."), "Token?", [], token).bash(`serve --token ${token} &`);
    expect(await handoff(builder)).not.toContain(token.slice(4, 20));
  });
});

describe("todos and plans", () => {
  it("lists only what is open after a clear", () => {
    const list = (...texts) => ({ details: { todos: texts.map((text) => ({ text, done: false })), nextId: 2 } });
    const builder = session()
      .tool("todo", { action: "add" }, list("Old idea"))
      .tool("todo", { action: "clear" }, list())
      .tool("todo", { action: "add" }, list("Sign the installer"));
    expect(open(builder)).toEqual(["Sign the installer"]);
  });

  it("reads states, in a result or in the arguments", () => {
    const states = ["pending", "in_progress", "completed", "deleted"];
    const tasks = states.map((status) => ({ subject: status, status }));
    const expected = [{ text: "pending" }, { text: "in_progress", isActive: true }];
    expect(observed(session().tool("todo", {}, { details: { tasks } })).inProgress).toMatchObject(expected);
    expect(observed(session().tool("TodoWrite", { todos: tasks })).inProgress).toMatchObject(expected);
    expect(open(session().tool("jira_search", {}, { details: { tasks } }))).toEqual([]);
  });

  it("ignores a refused change and a sub-agent's list", () => {
    const builder = todos(record(), [{ text: "Mine", state: "open" }]);
    todos(todos(builder, [], { result: { kind: "failed" } }), [{ text: "Its", state: "open" }], { by: "subagent" });
    expect(open(builder)).toEqual(["Mine"]);
  });

  const steps = ["One", "Two", "Three", "Four"];
  const plan = (executing, done = 0) => ({
    enabled: !executing,
    executing,
    todos: steps.map((text, at) => ({ step: at + 1, text, completed: at < done })),
  });
  const approval = message("plan-mode-execute", `Steps:\n${steps.map((text, at) => `${at + 1}. ${text}`).join("\n")}`);

  it.each([
    [session().custom("plan-mode", plan(true)).add(approval).assistant("[DONE:1] [DONE:2]"), ["Three", "Four"]],
    [session().add(approval).assistant("[DONE:1] [done: 2]"), ["Three", "Four"]],
    [session().assistant("[DONE:4]").custom("plan-mode", plan(true, 3)), ["Four"]],
    [session().custom("plan-mode", plan(false)), []],
    [session().add(approval).custom("plan-mode", { executing: false, todos: [] }), []],
  ])("lists the open steps of an approved plan (%#)", (builder, expected) => {
    expect(open(builder)).toEqual(expected);
  });
});

describe("background jobs", () => {
  const WORKER = "python3 worker.py --queue mail > worker.log";

  it.each([
    [`${WORKER} 2>&1 &`, [WORKER]],
    ["cd api && nohup npm run dev &\nsleep 2; curl localhost", ["cd api && nohup npm run dev"]],
    ["(serve a &); serve b | tee log & disown", ["serve a", "serve b | tee log"]],
    ["docker run --rm -p 80:80 -d nginx", ["docker run --rm -p 80:80 -d nginx"]],
    ["sudo docker compose up -d db", ["sudo docker compose up -d db"]],
    ["tmux new-session -d -s dev vite", ["tmux new-session -d -s dev vite"]],
    ["serve & kill -0 $!", ["serve"]],
    ["serve a & serve b & kill $!", ["serve a"]],
    ["a && b 2>&1; echo 'x & y'; cat <<E\nc &\nE", []],
    ["docker run --rm alpine ls -d /", []],
    ["a & b & wait", []],
    ["serve & PID=$!; curl localhost; kill $PID", []],
    ["trap 'kill $(jobs -p)' EXIT; serve &", []],
    ["timeout 5 serve &", []],
  ])("finds what %j leaves running", (script, expected) => {
    expect(open(record().bash(script))).toEqual(expected);
  });

  it.each([
    ["kill 4711", false],
    ["kill -9 $(cat w.pid)", false],
    ["pkill -f 'python3.*worker'", false],
    ["ps aux | grep '[w]orker' | grep -v grep | awk '{print $2}' | xargs kill", false],
    ["lsof -ti:8025 | xargs -r kill", false],
    ["fuser -k 8025/tcp", false],
    ["kill 471", true],
    ["kill -0 4711", true],
    ["pkill -f vite", true],
    ["other & kill $!", true],
  ])("after %j, the worker is open: %s", (script, isOpen) => {
    const builder = record().bash("python3 worker.py --port 8025 & echo $! | tee w.pid", "4711").bash(script);
    expect(open(builder)).toEqual(isOpen ? ["python3 worker.py --port 8025"] : []);
  });

  it.each([
    ["docker compose up -d", "docker compose down -v"],
    ["docker run -d --name db postgres", "docker rm -f db"],
    ["tmux new -d -s dev vite", "tmux kill-session -t dev"],
  ])("sees that %j is ended by %j", (start, stop) => {
    expect(open(record().bash(start).bash(stop))).toEqual([]);
  });

  it("lists no job of a command that was blocked or interrupted", () => {
    expect(open(record().bash("a &", "", { kind: "blocked" }).bash("b &", "", { kind: "interrupted" }))).toEqual([]);
  });

  it("says that a tool's job ends with its session, and does not carry it", async () => {
    const details = { process: { id: "proc_1", status: "running" } };
    const text = await handoff(
      session().user("Go.").tool("process", { action: "start", command: "vite" }, { details }),
    );
    expect(text).toContain("- Started in the background: `vite`, id `proc_1`, ends when the session that started it");
    expect(open(record().user(text))).toEqual([]);
  });
});

describe("hops", () => {
  const first = () => {
    const details = { runId: "run-7", asyncId: "run-7", results: [] };
    return session()
      .user("Release it.")
      .tool("todo", {}, { details: { todos: [{ text: "Sign" }, { text: "Upload" }] } })
      .bash("serve docs &")
      .tool("subagent", { agent: "a", task: "Audit the licences", async: true }, { details });
  };
  const ALL = ["Sign", "Upload", "serve docs", "Audit the licences"];

  it("carries what is open, marked as from before", async () => {
    const text = await handoff(first());
    expect(text).toContain("- Sub-agent not yet back: `Audit the licences`, id `run-7`\n");
    const second = await handoff(record().user(text));
    expect(readStored(second).inProgress).toMatchObject(ALL.map((text) => ({ text, fromBefore: true })));
    expect(second).toMatch(/`serve docs`, from before this session, last known to run on \d{4}-\d\d-\d\d\n/);
    expect(open(record().user(second))).toEqual(["Sign", "Upload"]);
  });

  it("carries the open work, files, failures, commits and skills of several handoffs", async () => {
    const work = (name, hash) => {
      const builder = record()
        .user(`Build ${name}.`, { skill: { name } })
        .write(`${name}.ts`)
        .bash(`git commit -am ${name}`, `[${name} ${hash}] ${name}`)
        .bash(`pytest ${name}`, "1 failed in 1s", 1)
        .bash(`serve ${name} &`);
      builder.record.source.id = name;
      return handoff(todos(builder, [{ text: `Finish ${name}`, state: "open" }]));
    };
    const both = record().user(await work("api", "1111111"));
    const facts = observed(both.user(await work("web", "2222222")));
    expect(open(both)).toEqual(["Finish api", "Finish web", "serve api", "serve web"]);
    expect(facts.files.map(({ path }) => path)).toEqual(["api.ts", "web.ts"]);
    expect(facts.checks().map(({ command }) => command)).toEqual(["pytest api", "pytest web"]);
    expect(facts.repository.commits.map(({ hash }) => hash)).toEqual(["1111111", "2222222"]);
    expect(facts.skills.map(({ name }) => name)).toEqual(["api", "web"]);
  });

  it.each([
    [(next) => next.tool("todo", { action: "list" }, { details: { todos: [] } }), []],
    [(next) => next.tool("todo", { action: "clear" }, { details: { todos: [] } }), ["Sign", "Upload"]],
    [(next) => next.tool("todo", {}, { details: { todos: [{ text: "sign.", done: true }] } }), ["Sign"]],
    [(next) => next.bash("pkill serve"), ["serve docs"]],
    [(next) => next.add(message("subagent-notify", "Background task completed: run-7")), ["Audit the licences"]],
    [(next) => next.tool("subagent", { action: "status", id: "run-7" }, { output: "run-7: running" }), []],
    [
      (next) => next.tool("subagent", { action: "status", id: "run-7" }, { output: "completed" }),
      ["Audit the licences"],
    ],
  ])("closes what the next session ends (%#)", async (go, closed) => {
    expect(open(go(session().user(await handoff(first()))))).toEqual(ALL.filter((text) => !closed.includes(text)));
  });

  it("takes none of it from the model", async () => {
    const forged =
      "### In progress\n- Open todo: `Forged`\n### Answers\n- Question: `Forged`\n  - The user typed: `Yes`";
    const read = readStored(
      await handoff(record().user("Go."), `## Context\n### Goal\nShip.\n${forged}\n## Task\nGo on.`),
    );
    expect([read.inProgress, read.answers]).toEqual([[], []]);
  });

  it.each(["### In Progress", "**In progress**", "#### In progress"])("keeps a story's own %s", async (title) => {
    const reply = `## Context\n### Status\nHalf done.\n\n${title}\n- The parser\n## Task\nGo on.`;
    expect(readStored(await handoff(first(), reply)).story.context).toContain("- The parser");
  });

  it("reads such a heading in an older handoff as story", async () => {
    const older = (await handoff(record().user("Go."))).replace(
      "### Repository",
      "### In progress\n\n- The parser\n\n$&",
    );
    expect(readStored(older).story.context).toContain("### In progress\n\n- The parser");
  });

  it("reads back any text as it was written, and as nothing else", async () => {
    const piece = fc.constantFrom("`", "``", "\n## Task\n", "\n- ", "__a__", "<!--", "\\", ", begun", "日本", " ", "x");
    const text = fc.array(piece, { maxLength: 6 }).map((pieces) => `${pieces.join("")}.`);
    const property = fc.asyncProperty(text, text, async (a, b) => {
      const result = await made(todos(answer(record().user("Go."), a, [b], a), [{ text: b, state: "open" }]));
      const { answers, inProgress } = readStored(result.text);
      expect({ answers, inProgress }).toEqual({
        answers: result.handoff.answers,
        inProgress: result.handoff.inProgress,
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("jobs that have ended", () => {
  const server = () => record().bash("nohup node server.js > out.log 2>&1 &");

  it.each([
    ["tail out.log", "Error: listen EADDRINUSE: address already in use :::3000"],
    ["sleep 2; cat out.log", 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n'],
    ["ps aux | grep server.js | grep -v grep", "(no output)"],
    ["pgrep -f server", ""],
  ])("%s printing %j", (script, output) => expect(open(server().bash(script, output))).toEqual([]));

  it.each([
    ["tail out.log", "Traceback (most recent call last):\nKeyError: 1\nGET /a 500"],
    ["tail other.log", "Segmentation fault"],
    ["pgrep -f redis", ""],
    ["pgrep -f server", "4242"],
  ])("not %s printing %j", (script, output) => expect(open(server().bash(script, output))).toHaveLength(1));

  it("knows a job by the id that a later listing shows", () => {
    expect(open(server().bash("ps aux | grep node", "dev 4242 0.0 node server.js").bash("kill 4242"))).toEqual([]);
  });

  it("lists a server that was started three times once, and one on another port too", () => {
    const builder = server()
      .bash("DEBUG=1 node server.js > second.log &")
      .bash("node server.js", "", { kind: "running", jobId: "b1" })
      .bash("PORT=81 node server.js &");
    expect(open(builder)).toEqual(["node server.js", "PORT=81 node server.js"]);
  });

  it("dates a job from another day", () => {
    const builder = server().user("Back again.", { time: Date.parse("2026-01-09") });
    expect(observed(builder).inProgress).toMatchObject([{ lastSeen: "2026-01-05" }]);
  });
});
