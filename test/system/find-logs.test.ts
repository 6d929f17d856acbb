import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { successor } from "../../lib/agents/claude-code/start.ts";
import { findLog, findSession, likelyLogs, listLogs } from "../../lib/agents/find.ts";
import { TAKE_OVER } from "../../lib/agents/prompts.ts";
import { APP, ClaudeLog, CodexLog, RECORDED, scratchFolder, writeLog } from "../support/agent-logs.ts";

let [home, cwd, clock] = ["", "", 0];

beforeEach(() => {
  home = scratchFolder();
  cwd = join(home, "my app");
  mkdirSync(cwd);
  clock = 0;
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
const pi = (id: string, directory = cwd) =>
  save(`.pi/agent/sessions/--${directory.slice(1).replaceAll("/", "-")}--/1_${id}.jsonl`, [
    { type: "session", version: 3, id, cwd: directory },
    { type: "message", id: "a", parentId: null, message: { role: "user", content: id } },
  ]);
const folderOf = (directory: string) => directory.replace(/[^a-z\d]/gi, "-");
const append = (file: string, ...lines: object[]) =>
  appendFileSync(file, lines.map((line) => `${JSON.stringify({ timestamp: new Date(), ...line })}\n`).join(""));
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], { cwd, stdio: "pipe" });
const taken = async (directory = cwd) => (await findLog(undefined, directory)).id;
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

function repository() {
  git("init", "-b", "main");
  git("commit", "--allow-empty", "-m", "Start");
  mkdirSync(join(cwd, "src"));
  const [inside, outside] = [join(cwd, ".claude/worktrees/fix"), join(home, ".codex/worktrees/ab12/my app")];
  for (const tree of [inside, outside]) git("worktree", "add", "--detach", tree);
  return { src: join(cwd, "src"), inside, outside };
}

it("takes the whole repository, from any of its folders and worktrees, and no other", async () => {
  const { src, inside, outside } = repository();
  pi("root");
  pi("sub", src);
  claude("tree", claudeLog({ sessionId: "tree", cwd: inside, gitBranch: "fix" }).user("tree"), folderOf(inside));
  codex("far", new CodexLog({ id: "far", cwd: outside, git: { branch: "far" } }).user("far"));
  for (const other of [`${cwd}-two`, join(cwd, "clone")]) {
    git("init", other);
    pi(basename(other), other);
  }
  for (const from of [cwd, src, inside, outside]) expect(await titles(from)).toEqual(["far", "tree", "sub", "root"]);
  expect(await listLogs({ directory: cwd, limit: 2 })).toMatchObject([
    { branch: "far", directory: outside },
    { branch: "fix", directory: inside },
  ]);
  expect(await listLogs({ directory: home, all: true })).toHaveLength(6);
  rmSync(inside, { recursive: true });
  git("worktree", "prune");
  expect(await titles()).toContain("tree");
});

it("does not take a home directory under git for the repository of every project", async () => {
  git("init", home);
  pi("dotfiles", home);
  pi("own");
  expect(await titles()).toEqual(["own"]);
});

it("finds a log that Claude Code moved to a worktree, or filed under a chosen name", async () => {
  const { inside } = repository();
  claude("older");
  const moved = claudeLog({ sessionId: "moved" }).user("Go").reply("Entered.");
  moved.lines.push({ type: "relocated", sessionId: "moved", relocatedCwd: inside });
  claude("moved", moved, folderOf(inside));
  for (const from of [cwd, inside])
    expect(await findLog("claude", from)).toMatchObject({ id: "moved", directory: inside });
  claude("named", undefined, "work");
  claude("foreign", claudeLog({ cwd: "/elsewhere" }).user("No"), "work");
  expect(await taken()).toBe("named");
});

it.for([
  ["CLAUDE_CODE_SESSION_ID", claude],
  ["CODEX_THREAD_ID", codex],
  ["PI_SESSION_ID", pi],
] as const)("takes the session that %s names, and asks nothing", async ([variable, write]) => {
  clock = Date.now() / 1000 - 60;
  write("inside");
  pi("newer");
  expect(await likelyLogs({ directory: cwd })).toHaveLength(2);
  vi.stubEnv(variable, "inside");
  expect(await likelyLogs({ directory: cwd })).toMatchObject([{ id: "inside", isCurrent: true }]);
  await expect(findLog(undefined, home)).rejects.toThrow("Found no session");
  vi.stubEnv(variable, "has-no-log-yet");
  expect(await taken()).toBe("newer");
});

it("goes by the last message, not by what opening an old session adds to its log", async () => {
  const old = [claude("claude"), codex("codex"), pi("pi")];
  pi("latest");
  const exit = claudeLog()
    .user("<command-name>/exit</command-name>")
    .user("<local-command-stdout>Bye</local-command-stdout>");
  const padding = { type: "file-history-snapshot", text: "x".repeat(100_000) };
  append(old[0], ...exit.lines.map(({ timestamp, sessionId, ...line }) => line), padding, {
    type: "ai-title",
    aiTitle: "T",
  });
  append(
    old[1],
    { type: "event_msg", payload: { type: "thread_settings_applied" } },
    { type: "turn_context", payload: {} },
  );
  append(old[2], { type: "session_info", name: "Named" }, { type: "model_change" });
  expect((await listLogs({ directory: cwd })).map(({ id, modified }) => [id, modified])).toEqual([
    ["latest", 4000],
    ["pi", 3000],
    ["codex", 2000],
    ["claude", 1000],
  ]);
});

it("puts a script's one-shot after a person's session, and keeps it within reach", async () => {
  clock = Date.now() / 1000 - 60;
  pi("person");
  for (let run = 0; run < 12; run++)
    claude(`run-${run}`, claudeLog({ sessionId: `run-${run}`, entrypoint: "sdk-cli" }).user("Commit"));
  codex("exec", new CodexLog({ id: "exec", cwd, source: "exec" }).user("Review"));
  expect(await likelyLogs({ directory: cwd })).toMatchObject([{ id: "person", isOneShot: false }]);
  for (const name of ["codex", "exec"]) expect(await findLog(name, cwd)).toMatchObject({ id: "exec", isOneShot: true });
  claude(
    "editor",
    claudeLog({ sessionId: "editor", entrypoint: "sdk-ts" }).user("Fix it").reply("Done.").user("Test it"),
  );
  const offered = (await likelyLogs({ directory: cwd })).map(({ id }) => id);
  expect(offered.slice(0, 3)).toEqual(["editor", "person", "exec"]);
});

it("passes over a session of /clear and a ! command, even the one that it runs in", async () => {
  claude("work");
  const empty = claudeLog({ sessionId: "empty" })
    .user("<command-name>/clear</command-name>")
    .user("<bash-input>git status</bash-input>")
    .user("<bash-stdout>clean</bash-stdout>")
    .reply("The tree is clean.");
  claude("empty", empty);
  codex("shell", new CodexLog({ id: "shell", cwd }).seen("<user_shell_command>ls</user_shell_command>"));
  vi.stubEnv("CLAUDE_CODE_SESSION_ID", "empty");
  expect(await titles()).toEqual(["work"]);
  expect(await taken()).toBe("work");
});

it("titles a session that began with a handoff by its goal, and takes it for a person's work", async () => {
  const handoff = `## Context

Handoff: what you need to take over the work of an earlier coding session.
Made by pi-handnote on 2026-01-02 from a Pi session. Id 0123456789ab.

### Goal

Add CSV export for @reports.

## Files involved

## Task

1. Go on.

<!-- end of handoff (pi-handnote v3, id 0123456789ab) -->`;
  const request = { text: handoff, folder: home, args: [] };
  pi("person");
  claude("to", claudeLog({ sessionId: "to", entrypoint: "sdk-cli" }).user(successor(request).input));
  codex("seeded", new CodexLog({ id: "seeded", cwd }).seen(handoff).user(TAKE_OVER));
  const row = { title: "Add CSV export for @reports", handoffId: "0123456789ab", isOneShot: false };
  expect(await listLogs({ directory: cwd, limit: 2 })).toMatchObject([row, row]);
});

it("finds a session by its whole id, and never takes the id for a path", async () => {
  const path = claude("abcd-1111");
  expect(await findSession("abcd-1111", home)).toMatchObject({ path });
  for (const id of ["abcd", path, ""]) expect(await findSession(id, home)).toBeUndefined();
});

it("tells of a log that it had to leave out", async () => {
  truncateSync(claude("huge", claudeLog()), 600_000_000);
  await expect(findLog(undefined, cwd)).rejects.toThrow(/Found no session.*huge\.jsonl: it has a line of over 256 MB/);
});

it("opens few of a thousand logs to find the latest", async () => {
  clock = 1e9;
  for (let count = 0; count < 1000; count++) utimesSync(codex(`log${count}`), clock, clock);
  const parse = vi.spyOn(JSON, "parse");
  expect(await taken()).toBe("log999");
  expect(parse.mock.calls.length).toBeLessThan(100);
});
