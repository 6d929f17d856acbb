import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { userRequests } from "../../lib/core/record/turns.ts";
import { recorded, scratchFolder, told } from "../support/agent-logs.ts";

const read = async (name: RegExp) => told(await readLog(recorded(name)));
const readAlone = async (name: RegExp) => {
  const copy = join(scratchFolder(), "alone.jsonl");
  cpSync(recorded(name), copy);
  return told(await readLog(copy));
};

describe("logs that Claude Code wrote", () => {
  const FIRST = [
    "Fix sum, see @notes.txt. Never touch check.js.",
    "Also keep the API as it is.",
    "only the src folder",
  ];

  it("gives the words, files, answers, todos and skills of the active branch", async () => {
    const log = await read(/1111\.jsonl/);
    expect(log.problems).toEqual([]);
    expect(log.typed).toEqual([...FIRST, "keep the test results", "Now write the changelog."]);
    expect(log.changed).toEqual(["after-reset.txt", "docs.md", "src/made.txt", "src/sum.js"]);
    expect([log.attempted, log.deleted]).toEqual([["check.js"], []]);
    expect(log.facts.skills).toEqual([{ name: "tidy", path: ".claude/skills/tidy/SKILL.md" }]);
    expect(log.todos).toEqual([
      { text: "Fix sum", state: "done" },
      { text: "Write the docs", state: "open" },
    ]);
    expect(log.steps.filter((step) => step.kind === "answer")).toMatchObject([
      { question: "Which name?", chosen: ["add"], typed: undefined },
      { question: "Which licence?", chosen: [], typed: "Never add a licence." },
    ]);
    expect(log.steps[1]).toMatchObject({ kind: "injected", from: "CLAUDE.md", text: "Indent with two spaces." });
  });

  it("gives each call its times, its diff and its later result", async () => {
    const { calls, results } = await read(/1111\.jsonl/);
    expect(calls.every(({ time = 1, endedAt = 0 }) => time <= endedAt)).toBe(true);
    expect(calls.find((call) => call.tool === "Edit")?.actions).toMatchObject([
      { diff: "-export const sum = (a, b) => a - b;\n+export const sum = (a, b) => a + b;" },
    ]);
    expect(calls[2]).toMatchObject({ output: "\n> test\n> node check.js\n\n1 failed", result: { exitCode: 1 } });
    expect(results).toEqual(
      expect.arrayContaining([
        "rm check.js: blocked",
        "npm run lint: ok",
        "node -e 'setTimeout(()=>{},60000)': interrupted",
      ]),
    );
  });

  it("ends on the usage limit, after a compaction", async () => {
    const { steps } = await read(/1111\.jsonl/);
    expect(steps.find((step) => step.inContext)).toMatchObject({
      kind: "summary",
      text: "Sum is fixed; the docs are next.",
    });
    expect(steps.at(-1)).toMatchObject({ text: "", end: "interrupted", error: expect.stringContaining("Usage limit") });
    expect(userRequests(steps).at(-1)).toMatchObject({ text: "Now write the changelog.", answered: false });
  });

  it("follows a fork back into the session that it came from, or says that it could not", async () => {
    const fork = await read(/2222\.jsonl/);
    expect(fork.typed).toEqual([...FIRST, "keep the test results", "Try another way in this fork."]);
    expect(fork.steps.filter((step) => step.kind === "summary")).toHaveLength(1);
    expect([fork.changed.length, fork.problems]).toEqual([4, []]);
    expect((await readAlone(/2222\.jsonl/)).problems).toEqual([expect.stringContaining("starts at a compaction")]);
  });

  it("reads a terminal session that began with a pasted handoff", async () => {
    const log = await read(/0ea9[\w-]+\.jsonl/);
    expect(log.typed).toEqual([
      "Start with the parser.",
      "Keep the notes.",
      "Get a helper for the docs.",
      "Notes work",
      "sonnet",
    ]);
    expect(log.facts.ledger().items.map(({ text }) => text)).toContain("Never touch migrations/.");
    expect(userRequests(log.steps).at(-1)).toMatchObject({ text: "Get a helper for the docs.", answered: false });
    expect(log.source.title).toBe("Notes work");
    expect(log.calls).toMatchObject([
      { subject: "rm notes.txt", result: { kind: "blocked" } },
      { by: "user", output: "a<b", result: { kind: "unknown" } },
      { subject: "Docs", output: "Read it.", result: { kind: "ok" } },
      { by: "subagent", tool: "Read" },
      { result: { kind: "interrupted" } },
    ]);
  });

  it("notes a missing sub-agent log", async () => {
    const log = await readAlone(/1111\.jsonl/);
    expect(log.problems).toEqual(["Found no log for 1 sub-agent, so files changed there may be missing."]);
    expect(log.changed).toContain("src/sum.js");
  });
});

describe("logs that Codex wrote", () => {
  it("reads direct tools, up to the usage limit", async () => {
    const log = await read(/c4cf/);
    expect(log.typed).toEqual(["Fix sum with $tidy. Never touch check.js."]);
    expect(log.changed).toEqual(["by-shell.txt", "src/made.txt", "src/moved.js", "src/new.js", "src/sum.js"]);
    expect([log.deleted, log.attempted]).toEqual([["notes.txt"], ["check.js"]]);
    expect(log.results).toEqual(
      expect.arrayContaining(["npm test: failed", "npm run lint: ok", "sleep 30: interrupted"]),
    );
    expect(log.facts.skills).toEqual([{ name: "tidy", path: ".agents/skills/tidy/SKILL.md" }]);
    expect(log.todos).toEqual([
      { text: "Fix sum", state: "active" },
      { text: "Write the docs", state: "open" },
    ]);
    expect(log.steps[0]).toMatchObject({ kind: "injected", from: "AGENTS.md", text: "Indent with two spaces." });
    expect(log.steps.at(-1)).toMatchObject({ end: "interrupted", error: expect.stringContaining("usage limit") });
  });

  it("gives each command of a script once, with its own status", async () => {
    const log = await read(/07-01-46/);
    expect(log.results.filter((result) => /^(?:npm|sleep|touch)/.test(result))).toEqual([
      "npm test: failed",
      "touch part1.txt: ok",
      "touch part2.txt: ok",
      "npm run lint: ok",
      "npm test: ok",
      "sleep 30: interrupted",
    ]);
    expect(log.changed).toEqual([
      "regret.txt",
      "src/moved.js",
      "src/new.js",
      "src/part1.txt",
      "src/part2.txt",
      "src/sum.js",
    ]);
    // Its turn ended with a reply, so the step that was left active is not open.
    expect(log.todos).toEqual([]);
    expect(log.steps.filter((step) => "text" in step && step.text.includes("docs are next"))).toMatchObject([
      { kind: "summary", text: "Sum is fixed; the docs are next." },
    ]);
  });

  it("puts history before a rollback and a fork, or says that it is missing", async () => {
    const [back, fork] = [await read(/_01a2/), await read(/e10a/)];
    expect(back.typed).toEqual(["Fix sum. Never touch check.js.", "Write the docs instead."]);
    expect(back.changed).toEqual(["mine.txt", ...fork.changed.filter((path) => path !== "regret.txt")]);
    expect(back.calls.filter((call) => call.by === "user")).toMatchObject([{ result: { exitCode: 3 } }]);
    expect(fork.typed).toEqual(["Fix sum. Never touch check.js.", "Add regret.txt.", "Try another way in this fork."]);
    expect(fork.source.id).toContain("e10a");
    expect((await readAlone(/e10a/)).problems).toEqual([expect.stringContaining("whose log was not found")]);
  });

  it("reads answers that came later, as messages", async () => {
    const log = await read(/679c/);
    expect(log.typed).toEqual(["Name the function."]);
    expect(log.steps.filter((step) => step.kind === "answer")).toMatchObject([
      { question: "Which name?", chosen: ["Always use add"], typed: undefined },
      { question: "Which licence?", chosen: [], typed: "Never add a licence." },
      { question: "Which colour?", chosen: [], typed: undefined },
    ]);
  });

  it("takes a goal for the request of a session that has no message", async () => {
    expect((await read(/9fe2/)).typed).toEqual(["Make all tests pass. Never skip one."]);
  });

  it("follows a sub-agent that a script started", async () => {
    const log = await read(/9641/);
    expect([log.typed, log.changed]).toEqual([["Helper two"], ["docs.md"]]);
    expect(log.calls[0]).toMatchObject({ tool: "spawn_agent", output: "Wrote docs.md.", result: { kind: "ok" } });
  });

  it("takes a sub-agent's own calls, and none of the history that it inherited", async () => {
    const log = await read(/e325/);
    expect(log.typed).toEqual(["Have a helper write the docs."]);
    expect(log.calls).toMatchObject([
      { tool: "spawn_agent", output: "Wrote docs.md.", result: { kind: "ok" } },
      { by: "subagent", subject: "docs.md" },
    ]);
  });
});
