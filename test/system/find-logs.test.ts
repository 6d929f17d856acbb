import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { findLog, listLogs } from "../../lib/agents/find.ts";
import { APP, ClaudeLog, CodexLog, RECORDED, scratchFolder, writeLog } from "../support/agent-logs.ts";

let [home, cwd, clock] = ["", "", 0];

beforeEach(() => {
  home = scratchFolder();
  cwd = join(home, "my app");
  mkdirSync(cwd);
  vi.stubEnv("HOME", home);
  for (const name of Object.keys(process.env)) if (/^(?:CLAUDE|CODEX|PI)_/.test(name)) vi.stubEnv(name, "");
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** Each is newer than the one before. */
function save(path: string, lines: object[]) {
  const timestamp = new Date(++clock * 1000).toISOString();
  return writeLog(
    join(home, path),
    lines.map((line) => ({ ...line, timestamp })),
  );
}

const claudeLog = (fields: object = {}) => new ClaudeLog({ cwd, ...fields });
const claude = (id: string, log = claudeLog({ sessionId: id }).user(id), folder = cwd.replace(/[^a-z\d]/gi, "-")) =>
  save(`.claude/projects/${folder}/${id}.jsonl`, log.lines);
const codex = (id: string, log = new CodexLog({ id, cwd }).user(id), folder = "sessions/2026/01/02") =>
  save(`.codex/${folder}/rollout-2026-01-02T03-04-05-${id}.jsonl`, log.lines);
const pi = (id: string) =>
  save(`.pi/agent/sessions/--${cwd.slice(1).replaceAll("/", "-")}--/1_${id}.jsonl`, [
    { type: "session", version: 3, id, cwd },
    { type: "message", id: "a", parentId: null, message: { role: "user", content: id } },
  ]);
const titles = async (directory = cwd) => (await listLogs({ directory })).map((log) => log.title);

it("lists this directory's sessions of every agent, newest first", async () => {
  claude("first");
  pi("second");
  const newest = codex("third");
  expect(await titles()).toEqual(["third", "second", "first"]);
  expect((await findLog(undefined, cwd)).agent).toBe("codex");
  expect((await findLog(undefined, cwd, newest)).agent).toBe("pi");
  for (const name of ["claude", " Claude Code ", '"claude-code"']) expect((await findLog(name, cwd)).id).toBe("first");
  symlinkSync(cwd, join(home, "link"));
  expect(await titles(join(home, "link"))).toHaveLength(3);
});

it("leaves out other directories, sub-agents, damaged files and sessions in which nothing was asked", async () => {
  claude("real");
  claude("same-folder", claudeLog({ cwd: join(home, "my-app") }).user("No"));
  claude("agent-a1", claudeLog({ isSidechain: true }).user("No").reply("No"));
  claude("login", claudeLog().user("<command-name>/login</command-name>"));
  codex("elsewhere", new CodexLog({ cwd: home }).user("No"));
  codex("helper", new CodexLog({ cwd, source: { subagent: {} } }).user("No"));
  codex("silent", new CodexLog({ cwd }).seen("<environment_context></environment_context>"));
  writeLog(join(home, ".codex/sessions/2026/01/02/broken.jsonl"), "\0\0");
  expect(await titles()).toEqual(["real"]);
});

it("finds a fork that was made while Claude Code's shell was in a subfolder", async () => {
  claude("fork", claudeLog({ cwd: join(cwd, "src") }).user("Go"));
  expect(await titles()).toEqual(["Go"]);
});

it("finds a directory whose folder name Claude Code cut short", async () => {
  cwd = join(home, "d".repeat(210));
  claude("long", undefined, `${cwd.replace(/[^a-z\d]/gi, "-").slice(0, 200)}-1a2b3c`);
  expect(await titles()).toEqual(["long"]);
});

it("names a session by its latest title, or by its first words on one redacted line", async () => {
  const named = claudeLog().user("Go");
  named.lines.push(
    { type: "custom-title", customTitle: "Old" },
    { type: "custom-title", customTitle: "New" },
    { type: "ai-title", aiTitle: "Guess" },
  );
  claude("named", named);
  codex("secret", new CodexLog({ id: "secret", cwd }).user(`Use\n\x1b[31mghp_${"a1B2c3".repeat(6)}`));
  expect(await titles()).toEqual(["Use [redacted]", "New"]);
});

it("finds recorded sessions where the environment points, and a rolled-back one once", async () => {
  vi.stubEnv("CLAUDE_CONFIG_DIR", join(RECORDED, "claude"));
  vi.stubEnv("CODEX_HOME", join(RECORDED, "codex"));
  expect((await titles(APP)).sort()).toEqual([
    "Fix sum with $tidy. Never touch check.js.",
    "Fix sum, see @notes.txt. Never touch check.js.",
    "Have a helper write the docs.",
    "Helper two",
    "Make all tests pass. Never skip one.",
    "Name the function.",
    "Notes work",
    "Sum repair",
    "Try another way in this fork.",
    "Try another way in this fork.",
  ]);
});

it("prefers a rollback to the file that it left behind, whichever was touched last", async () => {
  const current = codex("thread_next", new CodexLog({ cwd, history_base: { thread_id: "thread" } }));
  codex("thread");
  expect((await findLog("codex", cwd)).path).toBe(current);
  expect((await findLog("thread", cwd)).path).toBe(current);
});

it("finds a session by its id or the start of it, in any directory and in the archive", async () => {
  claude("abcd-1111");
  const archived = codex("abcd-2222", undefined, "archived_sessions");
  expect((await findLog("ABCD-2", home)).path).toBe(archived);
  await expect(findLog("abcd", home)).rejects.toThrow('2 session ids start with "abcd"');
  await expect(findLog("cursor", home)).rejects.toThrow(
    /not an agent \(pi, claude, codex.*\), a file or a session's id/,
  );
});

it("says that a session is compressed", async () => {
  writeLog(join(home, ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-abcd-3333.jsonl.zst"), "packed");
  await expect(findLog("abcd-3333", cwd)).rejects.toThrow("zstd -d");
});

it("says where it looked", async () => {
  await expect(findLog("codex", cwd)).rejects.toThrow(
    `Found no Codex session for ${cwd}. Looked in ${home}/.codex/sessions`,
  );
  await expect(findLog(undefined, cwd)).rejects.toThrow(`${home}/.claude/projects (Claude Code)`);
});

it("parses only the ends of a log, and only the first line of another directory's", async () => {
  const [own, other] = [claudeLog().user("Go"), new CodexLog({ cwd: home }).seen("<skill>").user("No")];
  for (let turn = 0; turn < 1000; turn++) own.reply("x".repeat(2000));
  claude("long", own);
  codex("other", other);
  const parse = vi.spyOn(JSON, "parse");
  expect((await findLog(undefined, cwd)).title).toBe("Go");
  expect(parse.mock.calls.length).toBeLessThan(50);
  expect(parse.mock.calls.filter(([text]) => text.includes("payload"))).toHaveLength(1);
});
