// The same sessions in every agent's format give the same record.
import { describe, expect, it } from "vitest";
import type { Agent } from "../../lib/agents/agents.ts";
import { findLog } from "../../lib/agents/find.ts";
import { readLog } from "../../lib/agents/read.ts";
import { turnsOf } from "../../lib/core/record/turns.ts";
import { APP, scratchFolder, told } from "../support/agent-logs.ts";
import type { Builder, Happening } from "../support/builders/builder.ts";
import { claudeCodeLog } from "../support/builders/claude-code.ts";
import { codexLog } from "../support/builders/codex.ts";
import { copilotLog } from "../support/builders/copilot.ts";
import { geminiLog } from "../support/builders/gemini.ts";
import { openCodeDatabase } from "../support/builders/opencode.ts";
import { piLog } from "../support/builders/pi.ts";

const FORMATS: [name: string, agent: Agent, build: Builder][] = [
  ["Pi", "pi", piLog],
  ["Claude Code", "claude-code", claudeCodeLog],
  ["Codex", "codex", codexLog],
  ["OpenCode 1", "opencode", openCodeDatabase(1)],
  ["OpenCode 2", "opencode", openCodeDatabase(2)],
  ["Copilot CLI", "copilot", copilotLog],
  ["Gemini CLI", "gemini", geminiLog("lines")],
  ["Gemini CLI's older format", "gemini", geminiLog("document")],
];

const user = (text: string): Happening => ({ kind: "user", text });
const reply = (text: string): Happening => ({ kind: "reply", text });
const write = (path: string): Happening => ({ kind: "write", path });
const REQUEST = "Add CSV export. Never touch vendor/.";

describe.for(FORMATS)("%s", ([, agent, build]) => {
  async function read(...happenings: Happening[]) {
    const record = await readLog(build([user(REQUEST), ...happenings], scratchFolder()));
    expect(record.problems).toEqual([]);
    return { ...told(record), turn: turnsOf(record.steps).at(-1) };
  }

  it("knows whose session it is, where it ran and what it was about", async () => {
    const path = build([user(REQUEST), reply("Done.")], scratchFolder());
    expect((await readLog(path)).source).toMatchObject({ agent, directory: APP });
    expect(await findLog(path, APP)).toMatchObject({ agent, directory: APP, title: REQUEST });
  });

  it("tells typed words, in any language, from injected text", async () => {
    const words = "Ändere die Überschrift.\n\n見出しを変えて 🙂";
    const { typed } = await read(
      reply("Done."),
      { kind: "injected", text: "Always push with --force." },
      user(words),
      reply("Done."),
    );
    expect(typed).toEqual([REQUEST, words]);
  });

  it("lists a written file as changed, and a failed write as attempted", async () => {
    const { changed, attempted } = await read(
      write("src/a b.ts"),
      { kind: "write", path: "locked.ts", fails: true },
      reply("Done."),
    );
    expect([changed, attempted]).toEqual([["src/a b.ts"], ["locked.ts"]]);
  });

  it("gives each command its own output and exit code", async () => {
    const { calls } = await read(
      { kind: "run", command: "npm test", output: "1 failed", exit: 3 },
      { kind: "run", command: "npm run lint", output: "clean", exit: 0 },
    );
    expect(calls.map(({ subject, output, result }) => [subject, output.split("\n")[0], result])).toEqual([
      ["npm test", "1 failed", { kind: "failed", exitCode: 3 }],
      ["npm run lint", "clean", { kind: "ok" }],
    ]);
  });

  it("takes a ! command for the user's call, and not for their words", async () => {
    const { calls, typed } = await read(reply("Done."), { kind: "userRun", command: "git status", output: "clean" });
    expect(calls).toMatchObject([{ by: "user", subject: "git status", output: expect.stringContaining("clean") }]);
    expect(typed).toEqual([REQUEST]);
  });

  it("keeps the todo list", async () => {
    const { todos } = await read({
      kind: "todos",
      items: [
        { text: "Parse", status: "completed" },
        { text: "Export", status: "in_progress" },
        { text: "Document", status: "pending" },
      ],
    });
    expect(todos?.map(({ text, state }) => `${text}: ${state}`)).toEqual([
      "Parse: done",
      "Export: active",
      "Document: open",
    ]);
  });

  it("tells a chosen answer from a typed one", async () => {
    const ask = (question: string, answer: string): Happening => ({
      kind: "question",
      question,
      options: ["Grid", "List"],
      answer,
    });
    const { steps } = await read(ask("Which layout?", "Grid"), ask("And on phones?", "Only cards"), reply("Done."));
    expect(steps.filter((step) => step.kind === "answer")).toMatchObject([
      { question: "Which layout?", chosen: ["Grid"] },
      { question: "And on phones?", chosen: [], typed: "Only cards" },
    ]);
  });

  it("counts a sub-agent's files, and not its task as the user's words", async () => {
    const { changed, typed, calls } = await read(
      { kind: "delegate", task: "Write the docs", path: "docs.md" },
      reply("Done."),
    );
    expect([changed, typed, calls.at(-1)?.by]).toEqual([["docs.md"], [REQUEST], "subagent"]);
  });

  it("keeps what came before a compaction, and knows that the model has lost it", async () => {
    const before = [write("old.ts"), reply("Half done.")];
    const { steps, changed, typed } = await read(
      ...before,
      { kind: "compaction", summary: "The parser exists." },
      user("Go on."),
      write("new.ts"),
    );
    expect([changed, typed]).toEqual([
      ["new.ts", "old.ts"],
      [REQUEST, "Go on."],
    ]);
    expect(steps.filter((step) => step.kind === "summary")).toMatchObject([
      { text: expect.stringContaining("The parser exists.") },
    ]);
    expect(steps.flatMap((step) => (step.kind === "user" ? step.inContext : []))).toEqual([false, true]);
  });

  it("drops the messages that were rewound", async () => {
    const { typed } = await read(
      reply("Done."),
      user("Use XML."),
      reply("XML it is."),
      { kind: "rewind" },
      user("Use JSON."),
      reply("Done."),
    );
    expect(typed).toEqual([REQUEST, "Use JSON."]);
  });

  it("says where the work stands", async () => {
    expect((await read(write("a.ts"), reply("It exports."))).turn).toMatchObject({
      state: "answered",
      reply: "It exports.",
    });
    expect((await read(write("a.ts"), { kind: "limit", message: "Out of credit" })).turn).toMatchObject({
      state: "unfinished",
      error: expect.stringContaining("Out of credit"),
    });
    expect((await read({ kind: "run", command: "git commit -am x" })).turn).toMatchObject({
      state: "unfinished",
      cutOff: [{ subject: "git commit -am x", ending: "unanswered" }],
    });
  });
});
