// The built hook, started as Codex starts it, on logs that the test writes. test/agents has it in the real program.
import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { isCommand, typedCommand } from "../../lib/hosts/codex/protocol.ts";
import { built } from "../support/codex-plugin.ts";
import { STORY, sandbox, until } from "../support/e2e.ts";
import { standIn } from "../support/programs.ts";

const plugin = join(built("codex"), "plugins/codex");
const SETTINGS = "../.config/handnote/settings.json";
/** Above any system's highest process id. */
const ENDED = 2 ** 30;

/** Stands in for `codex`: it has no server, and answers `exec` by its model's name. */
const CODEX = `
const args = process.argv.slice(2);
if (args[0] === "exec") {
  require("fs").appendFileSync(process.env.HOME + "/asked", args.join(" ") + "\\n");
  const send = (event) => console.log(JSON.stringify(event));
  send({ type: "turn.started" });
  if (args.includes('model="silent"')) setTimeout(() => {}, 30000);
  else if (args.includes('model="broke"')) send({ type: "turn.failed", error: { message: "You have no credit." } });
  else [{ item: { type: "agent_message", text: ${JSON.stringify(STORY)} } }, { type: "turn.completed" }].forEach(send);
}`;

async function project(settings: object = {}) {
  const box = await sandbox();
  box.file(SETTINGS, JSON.stringify(settings));
  box.env.PLUGIN_DATA = join(box.root, "data");
  standIn(box, "codex", CODEX);
  const asked = box.file("../asked", "");
  const at = { plugin };
  let count = 0;

  function session(header: object = {}, fields: object = {}) {
    const id = `thread-${++count}`;
    const log = box.file(join(box.root, `${id}.jsonl`), "");
    const line = (type: string, payload: object) =>
      appendFileSync(log, `${JSON.stringify({ timestamp: new Date().toISOString(), type, payload })}\n`);
    const meta = { id, cwd: box.project, source: "cli", model_provider: "own", timestamp: new Date().toISOString() };
    line("session_meta", { ...meta, ...header });
    const hook = async (hook_event_name: string, more: object = {}, ...args: string[]) => {
      const child = spawn(process.execPath, [join(at.plugin, "hook.cjs"), ...args], { cwd: box.project, env: box.env });
      box.cleanups.push(() => child.kill());
      const input = { session_id: id, transcript_path: log, cwd: box.project, model: "main", ...fields, ...more };
      child.stdin.end(JSON.stringify({ ...input, hook_event_name }));
      const output = JSON.parse((await text(child.stdout)) || "{}");
      const shown: string = output.stopReason ?? output.systemMessage ?? "";
      return { shown, context: output.hookSpecificOutput?.additionalContext ?? "", stops: output.continue === false };
    };
    const prompt = (prompt: string) => hook("UserPromptSubmit", { prompt });
    return {
      hook,
      prompt,
      line,
      begin: (source: string, first: string = "go on") => hook("SessionStart", { source }).then(() => prompt(first)),
      turn(message: string, tokens: number = 30_000) {
        line("event_msg", { type: "user_message", message });
        line("response_item", { type: "message", role: "assistant", content: [{ text: "Done." }] });
        const info = { last_token_usage: { total_tokens: tokens }, model_context_window: 100_000 };
        line("event_msg", { type: "token_count", info });
        return this;
      },
    };
  }
  return { box, at, session, requests: () => box.read(asked).split("\n").filter(Boolean) };
}

it.for([
  ["$handoff:copy --brief fix it", "copy --brief fix it"],
  ["  $Handoff:Copy\r\nfix it", "Copy\r\nfix it"],
  ["[$handoff:pin](/a b/skills/pin/SKILL.md) No $1 (ever)", "pin No $1 (ever)"],
  ["$handoff continue", "continue"],
  ["$handoff:checkpoint --redo", "--redo"],
  ["$handoff", "help"],
  ["What does $handoff:copy do?", undefined],
  ["$handoffs are nice", undefined],
])("reads the prompt %j", ([prompt = "", typed]) => {
  expect(isCommand(prompt) ? typedCommand(prompt) : undefined).toBe(typed);
});

it("gives what `continue` left to the session that follows /clear in the same Codex, and to no other", async () => {
  const { session } = await project();
  const openedBefore = session();
  const old = session().turn("Add CSV export");
  await old.prompt("$handoff:continue --no-model");
  const others = await Promise.all([
    openedBefore.begin("clear"),
    session().begin("startup"),
    session({ source: "exec" }).begin("startup"),
    session({}, { owner: process.ppid }).begin("clear"),
    session({}, { agent_id: "sub" }).begin("clear"),
  ]);
  expect(others.map(({ context, stops }) => context || stops)).toEqual(others.map(() => false));
  expect(others[1].shown).toContain("Type /clear to start from it");

  old.turn("One more question");
  const next = session();
  expect((await next.begin("clear", "$handoff:status")).context).toBe("");
  const { context, shown, stops } = await next.prompt("go on");
  expect([context, stops]).toEqual([expect.stringMatching(/Add CSV export.*may be out of date/s), false]);
  expect(shown).toContain("may be out of date");
  expect([(await next.prompt("more")).context, (await session().begin("clear")).context]).toEqual(["", ""]);
});

it("gives it to a plain start after Codex has quit, and in an app, which has no /clear", async () => {
  const { session } = await project();
  await session({}, { owner: ENDED }).turn("Add CSV export").prompt("$handoff:continue --no-model");
  expect((await session().begin("startup")).context).toContain("Add CSV export");
  await session().turn("Fix the login").prompt("$handoff:continue --no-model");
  expect((await session({ source: "vscode" }).begin("startup")).context).toContain("Fix the login");
});

it("does not guess between two sessions' handoffs, or repeat one that is pasted, or bring one that is declined", async () => {
  const { session } = await project();
  const [one, two] = [session().turn("Add CSV export"), session().turn("Fix the login")];
  for (const each of [one, two]) await each.prompt("$handoff:continue --no-model");
  expect(await session().begin("clear")).toMatchObject({
    context: "",
    shown: expect.stringContaining("$handoff:resume"),
  });
  const pasted = (await one.prompt("$handoff:show")).shown;
  expect(await session().begin("clear", pasted)).toEqual({ context: "", shown: "", stops: false });
  expect((await session().begin("clear")).context).toContain("Fix the login");

  await one.prompt("$handoff:park --no-model");
  const next = session();
  expect((await next.begin("startup", "$handoff:decline")).shown).toContain("Declined");
  expect((await next.prompt("Something else")).context).toBe("");
});

it("loses nothing where nothing can be written", async () => {
  const { box, session } = await project();
  const old = session().turn("Add CSV export");
  await old.prompt("$handoff:park --no-model");
  box.env.PLUGIN_DATA = join(box.file("in the way", ""), "data");
  expect((await session().hook("SessionStart", { source: "startup" })).context).toContain("Add CSV export");
  box.env.HANDNOTE_HOME = box.env.PLUGIN_DATA;
  const { shown } = await old.prompt("$handoff:continue --no-model");
  expect(shown).toMatch(/Add CSV export.*a file is in the way.*printed instead/s);
  expect(shown).not.toContain("Type /clear");
});

it("says in one line that it crashed or hung, and lets every prompt but its own commands through", async () => {
  const { box, at, session } = await project();
  const stuck = session();
  await stuck.hook("SessionStart", { source: "startup" });
  box.env.XDG_CONFIG_HOME = join(box.root, "stuck");
  const fifo = join(box.env.XDG_CONFIG_HOME, "handnote/settings.json");
  mkdirSync(dirname(fifo), { recursive: true });
  execFileSync("mkfifo", [fifo]);
  const hung = stuck.prompt("go on");

  at.plugin = join(box.root, "damaged");
  cpSync(plugin, at.plugin, { recursive: true });
  writeFileSync(join(at.plugin, "run.cjs"), 'Promise.reject(new Error("it broke\\nin two"))');
  const shown = expect.stringMatching(/^The handoff plugin failed: it broke\. .*$/);
  const one = session();
  expect(await one.begin("clear")).toEqual({ shown, context: "", stops: false });
  expect(await one.hook("PreCompact")).toEqual({ shown, context: "", stops: false });
  expect(await one.prompt("$handoff:copy")).toEqual({ shown, context: "", stops: true });
  expect(await hung).toMatchObject({ shown: expect.stringContaining("took over 10 seconds"), stops: false });
});

it("warns and saves a checkpoint once each time that the context fills", async () => {
  const { box, session, requests } = await project({ idleMinutes: 0 });
  const one = session();
  const after = async (tokens: number) => {
    one.turn("More", tokens);
    const [{ shown }] = await Promise.all([one.hook("Stop"), one.hook("Stop", {}, "Idle")]);
    return [/\d+%/.exec(shown)?.[0], requests().length];
  };
  expect(await after(69_000)).toEqual([undefined, 0]);
  expect(await after(71_000)).toEqual(["71%", 1]);
  expect(await after(80_000)).toEqual([undefined, 1]);
  expect(await after(30_000)).toEqual([undefined, 1]);
  await one.prompt("$handoff:pause");
  expect(await after(75_000)).toEqual(["75%", 1]);
  await one.prompt("$handoff:unpause");
  box.file(SETTINGS, '{ "idleMinutes": 0, "meter": false }');
  await after(30_000);
  expect(await after(75_000)).toEqual([undefined, 2]);
});

it("ends the idle wait when the user is back, and spends nothing on a script or a session that was left", async () => {
  const { box, session, requests } = await project();
  const one = session().turn("Add CSV export");
  const waiting = one.hook("Stop", {}, "Idle");
  await until(async () => (await one.prompt("$handoff:status")).shown.includes("next in"));
  one.turn("Back again");
  await waiting;

  box.file(SETTINGS, '{ "idleMinutes": 0.001 }');
  await session({ source: "exec" }).turn("Write a commit message").hook("Stop", {}, "Idle");
  await one.prompt("$handoff:continue --no-model");
  await session().begin("clear");
  await one.hook("Stop", {}, "Idle");
  expect(requests()).toEqual([]);
  await one.turn("Still here").hook("Stop", {}, "Idle");
  expect(requests()).toHaveLength(1);
});

it("never forks unless Codex confirms that tools are refused, and names why a model wrote nothing", async () => {
  const { box, session, requests } = await project({ timeoutSeconds: 1, writerModel: "anthropic/haiku" });
  const one = session().turn("Add CSV export");
  one.line("turn_context", { effort: "low" });
  const shown = async (prompt: string) => (await one.prompt(`$handoff:checkpoint ${prompt}`)).shown;
  expect(await shown("")).toMatch(/writerModel names anthropic\/haiku, which Codex cannot ask.*from excerpts/s);
  expect(requests()).toEqual([expect.stringMatching(/model="main".*provider="own".*effort="low".*read-only/)]);
  expect(requests()[0]).not.toContain("fork");
  expect(await shown("--model silent")).toContain("silent timed out: no complete reply within 1 second");
  expect(await shown("--model nobody/x")).toContain('Codex has no provider "nobody"');
  box.file(SETTINGS, '{ "fallbackModel": "openai/spare" }');
  expect(await shown("--model broke")).toMatch(/You have no credit\. Your fallback model, openai\/spare, wrote/);
  expect(requests().at(-1)).toContain('model="spare" -c model_provider="openai"');
  box.env.PATH = box.root;
  expect(await shown("--redo")).toContain('there is no "codex" on your PATH');
});

it("adds nothing after a compaction when that is off, or there is nothing to add", async () => {
  const { box, session, requests } = await project();
  const one = session().turn("Hello");
  const compact = async () => {
    expect((await one.hook("PreCompact")).stops).toBe(false);
    return (await one.hook("SessionStart", { source: "compact" })).context;
  };
  expect(await compact()).toBe("");
  await one.prompt("$handoff:pin Use tabs");
  expect([await compact(), requests()]).toEqual([expect.stringContaining("Use tabs"), []]);
  box.file(SETTINGS, '{ "onCompact": "replace", "writerModel": "broke" }');
  expect(await compact()).toMatch(/^pi-handnote kept these facts.*Use tabs/s);
  box.file(SETTINGS, '{ "onCompact": "off" }');
  expect(await compact()).toBe("");
});
