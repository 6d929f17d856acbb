import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { listWork, recentOpenWork, type WorkQuery } from "../../lib/app/list.ts";
import { workRow } from "../../lib/app/list-row.ts";
import type { HandoffData } from "../../lib/core/ledger/items.ts";
import { keepNote, takeNote } from "../../lib/store/notes.ts";
import { Store } from "../../lib/store/store.ts";
import { ClaudeLog, CodexLog, writeLog } from "../support/agent-logs.ts";
import { entriesOf, sandbox, session, smallSession } from "../support/e2e.ts";
import { handoffData } from "../support/stored.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures");
const SECRET = `ghp_${"a1B2".repeat(9)}`;

afterEach(() => vi.unstubAllEnvs());

const about = (goal: string, id: string) =>
  `## Context\n\n### Goal\n\n${goal}\n\n### Repository\n\n- Branch: \`main\`\n- Session: \`${id}\`\n\n## Task\n\nGo on.`;

async function setUp() {
  const box = await sandbox();
  box.git("init");
  for (const name of ["HOME", "PI_CODING_AGENT_DIR"]) vi.stubEnv(name, box.env[name]);
  for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME"]) vi.stubEnv(name, undefined);
  vi.stubEnv("HANDNOTE_HOME", join(box.root, "store"));
  const store = new Store((remark) => expect.fail(remark));
  const handoffFolder = join(box.project, "docs/handoffs");
  const list = (query: Partial<WorkQuery> = {}) => listWork({ directory: box.project, store, handoffFolder, ...query });
  const rows = async (query?: Partial<WorkQuery>) =>
    (await list(query)).map(({ title, state }) => `${title}: ${state}`);
  const piSession = (builder = smallSession()) => {
    const [, path] = box.session(builder);
    const { id } = entriesOf(path)[0];
    const handOff = (goal: string, fields: Partial<HandoffData> = {}) => {
      const key = { agent: "pi", id, directory: box.project, logPath: path };
      const data = handoffData(box.project, { session: key, text: about(goal, id), hasStory: true, ...fields });
      store.save(data);
      return data;
    };
    return { id, path, handOff };
  };
  return { box, store, list, rows, piSession };
}

it("has a row for each agent's session, with no handoff at all", async () => {
  const { box, list, rows, piSession } = await setUp();
  const claude = new ClaudeLog({ cwd: box.project, gitBranch: "fix/login" }).user("Mend the login").reply("Mended.");
  writeLog(join(box.home, ".claude/projects", box.project.replace(/\W/g, "-"), "session.jsonl"), claude.lines);
  const codex = new CodexLog({ cwd: box.project }).user("Port the importer");
  writeLog(join(box.home, ".codex/sessions/2001/09/09/rollout-2001-09-09T01-46-40-thread.jsonl"), codex.lines);
  const { path } = piSession(session().user("Write the docs"));

  const shown = (await list()).map((work) => workRow(work, box.project));
  expect(shown.map(({ title, columns }) => `${columns[0]}: ${title}`).sort()).toEqual([
    "Claude Code: Mend the login",
    "Codex: Port the importer",
    "Pi: Write the docs",
  ]);
  expect(await rows({ agent: "codex" })).toEqual(["Port the importer: open"]);
  expect(await rows({ except: path })).toHaveLength(2);
});

it("shows one row for a session, however often and wherever it was handed off", async () => {
  const { box, list, piSession } = await setUp();
  const { id, path, handOff } = piSession();
  handOff("An early story", { createdAt: 1 });
  const story = handOff("Export the report");
  handOff("The short form", { brief: true });
  const file = box.file("docs/handoffs/export.md", story.text);
  const expected = [{ id, title: "Export the report", handoff: { id: story.id, file, wentOn: false } }];
  expect(await list()).toMatchObject(expected);
  expect(await list({ except: path })).toMatchObject(expected);
});

it("keeps each parked note and each typed goal within reach, under that goal", async () => {
  const { box, rows, piSession } = await setUp();
  const { handOff } = piSession();
  for (const [createdAt, goal] of ["Write the tests", "Write the docs"].entries()) {
    const { id, text } = handOff(`Story ${createdAt}`, { goal, createdAt: Date.now() + createdAt * 1000 });
    await new Promise((resolve) => setTimeout(resolve, 2));
    keepNote(box.project, { text, goal, handoffId: id });
  }
  expect(await rows()).toEqual(["Write the docs: open", "Write the tests: open"]);
  takeNote(box.project);
  expect(await rows()).toEqual(["Write the docs: continued", "Write the tests: open"]);
});

it("calls work continued once it is taken up, and open again when its session goes on", async () => {
  const { box, store, rows, piSession } = await setUp();
  const { id, path, handOff } = piSession();
  const handoff = handOff("Export the report");
  expect(recentOpenWork(box.project, store)).toMatchObject({ id: handoff.id, title: "Export the report" });
  store.markContinued(handoff.id);
  expect([await rows(), recentOpenWork(box.project, store)]).toEqual([["Export the report: continued"], undefined]);

  const timestamp = new Date(Date.now() + 5000).toISOString();
  const more = { type: "message", timestamp, message: { role: "user", content: "One more thing" } };
  box.file(path, smallSession().add(more).jsonl(box.project, id));
  expect(await rows()).toEqual(["Export the report: open"]);
});

it("lists a colleague's file, a handoff whose log is gone, and with `all` other repositories", async () => {
  const { box, store, rows, piSession } = await setUp();
  box.file("docs/handoffs/2020-01-01-0900-theirs.md", about("Their work", "unknown"));
  box.file("docs/handoffs/empty.md", "");
  const { path, handOff } = piSession();
  handOff("My work", { createdAt: Date.now() - 1000 });
  rmSync(path);
  const other = join(box.home, "other");
  mkdirSync(other);
  store.save(handoffData(other, { text: about("Other work", "one") }));
  expect(await rows()).toEqual(["My work: open", "Their work: open"]);
  expect(await rows({ all: true })).toEqual(["Other work: open", "My work: open", "Their work: open"]);
});

it("finds the checkpoint that version 0.1 left in a log of Pi", async () => {
  const { box, list, piSession } = await setUp();
  const log = readFileSync(join(FIXTURES, "v1/first-part.jsonl"), "utf8").replaceAll("/home/dev", box.home);
  box.file(piSession().path, log);
  expect(await list()).toMatchObject([{ handoff: { wentOn: false, checkpoint: { version: 1 } } }]);
});

it("previews the last request and the failing check, redacted", async () => {
  const { box, list, piSession } = await setUp();
  piSession(smallSession().user(`Now log in with ${SECRET}`).bash("npm test", "Tests  1 failed", 1).bash("tsc"));
  const [work] = await list();
  expect(await workRow(work, box.project).details?.()).toMatch(
    /^Last request: Now log in with \[redacted\]\nFailing: npm test[^\n]*$/,
  );
});
