import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { sandboxWithAgents } from "../support/agents.ts";
import { buildPlugin, logsOf, openClaude, setUpClaude } from "../support/claude-plugin.ts";
import { gate, STORY, section, until } from "../support/e2e.ts";
import type { Received, Reply } from "../support/model-server.ts";
import { run } from "../support/programs.ts";

const REQUEST = "Add CSV export to the report page. Never touch migrations/.";
const PIN = "Use *tabs* in `__init__.py`";
const LIMIT = { status: 429, errorType: "rate_limit_error", headers: { "retry-after": "7200" } };
const WITH_RULE = `${STORY}\n\n## Standing instructions\n\n- "Never touch migrations/."`;

const folder = mkdtempSync(join(tmpdir(), "handnote-plugin-"));
let plugin = "";
beforeAll(() => {
  plugin = buildPlugin(folder);
});
afterAll(() => rmSync(folder, { recursive: true }));

const bash = (command: string, more: object = {}) => ({ calls: [{ name: "Bash", args: { command } }], ...more });
const tool = (name: string, args: object) => ({ calls: [{ name: `mcp__handoff__${name}`, args }] });
const conversation = ({ items }: Received) => JSON.stringify(items);

/** A project with the plugin installed. Its `node` counts its starts, and first runs the script in `fault`. */
async function project(settings: object = {}) {
  const box = await sandboxWithAgents();
  setUpClaude(box, settings);
  const [starts, fault] = ["starts", "fault"].map((name) => box.file(join(box.root, name), ""));
  const script = `#!/bin/sh\nprintf x >> ${starts}\n. ${fault}\nexec ${process.execPath} "$@"\n`;
  const node = box.file(join(box.root, "bin/node"), script);
  chmodSync(node, 0o755);
  box.env.PATH = dirname(node) + delimiter + box.env.PATH;
  expect(await run(box, "claude", "plugin", "marketplace", "add", plugin)).toMatchObject({ status: 0 });
  expect(await run(box, "claude", "plugin", "install", "handoff@handnote")).toMatchObject({ status: 0 });

  const replies: (Reply | (() => Reply))[] = [];
  const turns: Received[] = [];
  box.model.onHandoff = () => ({ text: WITH_RULE, cached: 1000 });
  box.model.onTurn = (request) => {
    // Claude Code also asks for a title.
    if (!(request.body.tools as unknown[])?.length) return "Title";
    turns.push(request);
    const next = replies.shift() ?? `Reply ${turns.length}.`;
    const reply = typeof next === "function" ? next() : next;
    return { cached: 1000, ...(typeof reply === "string" ? { text: reply } : reply) };
  };
  const open = async (args?: string) => {
    const screen = openClaude(box, args);
    await screen.shows(/❯/);
    /** An Enter that arrives together with the text counts as pasted. */
    const send = async (typed: string) => {
      await screen.type(typed);
      await until(() =>
        screen
          .screen()
          .replace(/\s/g, "")
          .includes(`─❯${typed.replace(/\s/g, "").slice(0, 20)}`),
      );
      await screen.press("Enter");
    };
    const command = async (typed: string, shown: RegExp) => {
      await send(typed);
      return screen.shows(shown);
    };
    /** Waits until the scripted replies are used up and the turn has ended. Gives its last request. */
    const answered = async (after: number) => {
      await until(
        () => turns.length > after && replies.length === 0,
        () => screen.screen(),
      );
      await screen.shows(new RegExp(`Reply ${turns.length}\\..* done `));
      return turns[turns.length - 1];
    };
    const talk = async (typed: string, ...steps: typeof replies) => {
      const after = turns.length + steps.length;
      replies.push(...steps);
      await send(typed);
      return answered(after);
    };
    return { screen, command, talk, answered, clipboard: () => screen.tmux("show-buffer") };
  };
  return { box, open, replies, turns, fault, starts: () => box.read(starts).length };
}

it("copies, continues, recalls, parks and resumes", async () => {
  const { box, open, turns, starts } = await project({ idleMinutes: "cache" });
  const { screen, command, talk, answered, clipboard } = await open("--model claude-sonnet-5-6");
  await command("/handoff status", /Checkpoint: none yet/);
  const seen: number[] = [];
  const step = (script: string) => () => (seen.push(starts()) && bash(script)) || "";
  const first = await talk(REQUEST, step("echo zebra crossing > csv.js"), step("cat csv.js"), step("true"));
  expect(new Set(seen).size, "no process for a tool call").toBe(1);
  expect(JSON.stringify(first.body.tools)).not.toContain("mcp__handoff");
  await screen.shows(/░ \d+% of context/);
  await command("/handoff status", /just before the provider's cache expires; next in [45] minutes/);
  expect(await command(`/handoff:pin ${PIN}`, /Pinned for/)).toContain(`here on: ${PIN}`);

  // The story is asked on the unchanged prefix, and once.
  await command("/handoff:copy", /written from the whole conversation, \d+% from cache.* checkpoint ready/);
  const [fork] = box.model.handoffs;
  for (const key of ["model", "system", "tools", "thinking", "output_config", "tool_choice"])
    expect(fork.body[key]).toEqual(first.body[key]);
  expect(fork.items.slice(0, 3)).toEqual(first.items.slice(0, 3));
  expect(fork.text).toContain("Reply 4.");
  expect(section(clipboard(), "### Standing instructions")).toContain("Never touch migrations/.");
  expect(section(clipboard(), "### Changed")).toContain("csv.js");
  await command("/handoff copy", /checkpoint reused, no request/);
  await command("/handoff copy --model openai/gpt", /cannot ask openai\/gpt/);
  await command("/handoff:save --model haiku --brief", /Saved docs\/handoffs\/.*from excerpts by haiku/);
  expect(box.model.handoffs.map(({ body }) => body.model)).toEqual([first.body.model, expect.stringMatching(/haiku/)]);
  expect(clipboard()).not.toContain("no request to you");
  const next = conversation(await talk("Thanks."));
  expect(next).toContain("It is no request to you.");
  expect(next).not.toMatch(/handoff-request|Pinned for|The parser is done/);

  // One command clears and goes on, in the same model and mode, with what was typed meanwhile.
  await screen.press("BTab");
  await screen.shows(/plan mode on/);
  const story = gate<Reply>();
  box.model.onHandoff = () => story.promise;
  await command("/handoff continue write the exporter", /writing the handoff/);
  await command("Quote every comma.", /Queued/);
  const before = turns.length;
  story.resolve(WITH_RULE);
  const second = await answered(before);
  expect(turns).toHaveLength(before + 1);
  expect(second.body.model).toBe(first.body.model);
  expect(second.text).toMatch(/<!-- end of handoff .* -->\n\nQuote every comma\./);
  expect(conversation(second)).not.toContain('"tool_use"');
  expect(await screen.shows(/plan mode on/)).not.toMatch(/─ ❯ Quote/);
  expect(conversation(await talk("Where?", tool("handoff_recall", { query: "zebra" })))).toMatch(
    /1 session back.*zebra crossing/,
  );

  // The second handoff holds the first, and only what was typed is the user's.
  box.model.onHandoff = () => STORY;
  await command("/handoff park", /Parked the handoff/);
  const { steps } = await readLog(logsOf(box)[1].path);
  expect(steps.flatMap((each) => (each.kind === "user" && each.words) || [])).toEqual(["Quote every comma.", "Where?"]);
  box.git("commit", "--allow-empty", "-m", "Moved on");
  await command("/clear", /A handoff is waiting in this directory/);
  const third = (await talk("Go on.")).text;
  for (const part of ["Never touch migrations/.", PIN, "`csv.js`", '1 new commit: "Moved on"'])
    expect(third).toContain(part);
  await screen.shows(/Picked up the handoff.*The workspace differs/);

  // A long text comes back from the editor whole.
  await command(`/handoff:copy --no-model --review ${"goal ".repeat(100)}END`, /Review the handoff/);
  await screen.submit(" EDITED");
  await screen.shows(/facts only/);
  expect(clipboard()).toMatch(/^## Context[\s\S]*Never touch migrations\/\.[\s\S]*goal END[\s\S]*EDITED/);

  await command("/clear", /Nobody has taken up the handoff/);
  expect((await talk("Something else.")).text).not.toContain("migrations");
  await command("/handoff resume", /Resume which work\?.*1: .*2: .*3: /);
  const resumed = turns.length;
  await screen.press("2");
  expect((await answered(resumed)).text).toContain("Never touch migrations/.");
});

it("makes checkpoints, and moves through a chain until a rule stops it", async () => {
  const { box, open, turns, replies } = await project({ idleMinutes: 0.02, maxParts: 3, agentTool: true });
  const { screen, command, talk } = await open();
  const reply = (input: number) => () => ({ text: `Reply ${turns.length}.`, input });
  const say = (typed: string, input: number) => {
    replies.push(reply(input));
    return command(typed, new RegExp(`Reply ${turns.length + 1}`));
  };
  await say(REQUEST, 50_000);
  await screen.shows(/Checkpoint saved.*the session was idle.*5% of context · checkpoint ready/);
  box.file("../.config/handnote/settings.json", JSON.stringify({ idleMinutes: 0, checkpointPercent: 20, maxParts: 3 }));
  await say("More.", 250_000);
  await until(() => box.model.handoffs.length === 2);
  await screen.shows(/25% of context · checkpoint ready/);
  await talk("Save it.", tool("handoff", { action: "save" }));
  await screen.shows(/Saved docs\/handoffs/);

  // Escape while the handoff is written stops the work, and leaves the switch on.
  await command("/handoff auto on", /Auto handoff is on/);
  const full = { input: 310_000 };
  box.model.onHandoff = () => gate<Reply>().promise;
  replies.push(bash("echo zero", full));
  await command("Work.", /handing off · writing the handoff/);
  await screen.press("Escape");
  await screen.shows(/Handoff cancelled; you stay in this session/);
  await until(() => box.model.handoffs.at(-1)?.aborted);

  // An agent at work goes on in part 2. It finishes there, so part 3 waits.
  box.model.onHandoff = () => WITH_RULE;
  replies.push(bash("echo $((6*7))first > one.js; cat one.js", full), bash("echo b > two.js"), reply(310_000));
  const before = turns.length;
  await command("Work again.", /Handed off to part 3.*Waiting for you/);
  expect(box.model.handoffs.at(-2)?.text).toContain("42first");
  expect(turns).toHaveLength(before + 3);
  expect(turns[before + 1].text).toMatch(/Original request[\s\S]*stopped in the middle of its work[\s\S]*`one\.js`/);
  box.git("commit", "--allow-empty", "-m", "Meanwhile");
  const last = await talk("Last part.", bash("true"), bash("true", full));
  for (const part of ["`one.js`", "`two.js`", "Never touch migrations/.", '1 new commit: "Meanwhile"'])
    expect(last.text).toContain(part);
  await screen.shows(/Auto handoff stopped and is now off: this is part 3/);
  const records = await Promise.all(logsOf(box).map(({ path }) => readLog(path)));
  const words = records
    .slice(1)
    .map(({ steps }) => steps.flatMap((each) => (each.kind === "user" && each.words) || []));
  expect(words).toEqual([[], ["Last part."]]);
  expect(box.git("status", "--short")).not.toContain(".handoff");
});

it("makes compaction safe, and hands off at a usage limit with no request", async () => {
  const { box, open, replies } = await project({ checkpointPercent: 0 });
  const { screen, command, talk, clipboard } = await open();
  const set = (onCompact: string) =>
    box.file("../.config/handnote/settings.json", JSON.stringify({ onCompact, checkpointPercent: 0 }));
  const full = { input: 990_000 };
  box.file("Makefile", "test:\n\t@echo 'AssertionError: a comma is not quoted'; exit 1\n");
  await talk(REQUEST, bash("true"));

  // The result just before the compaction is not in the log yet.
  const added = await talk("Test it.", bash("make test", full), "<summary>Their summary.</summary>");
  expect(added.text).toMatch(/Their summary[\s\S]*kept these facts[\s\S]*Never touch migrations/);
  expect(added.text.split("kept these facts")[1]).toContain("`make test`");
  expect(box.model.handoffs).toHaveLength(0);

  set("replace");
  await talk("And?");
  const replaced = await talk("Write it.", bash("echo x > late.js", full));
  expect(replaced.text).toMatch(/this handoff is its summary[\s\S]*### Changed\n\n- `late\.js`/);
  expect(replaced.text).not.toContain("Their summary");

  set("off");
  await talk("Fine.");
  replies.push("<summary>Only theirs.</summary>");
  await command("/compact", /Compacted/);
  expect(await command("/handoff:copy --no-model", /facts only/)).not.toContain("has not saved");
  expect((await talk("Next.")).text).not.toContain("kept these facts");

  replies.push(LIMIT);
  await command("One more thing.", /To go on in another agent, \/handoff:copy/);
  const requests = box.model.requests.length;
  await command("/handoff:copy", /at a usage or rate limit, so it was not asked.*facts only/);
  expect(clipboard()).toMatch(/One more thing[\s\S]*Never touch migrations/);
  await screen.submit("/exit");
  await until(() => !screen.isRunning());

  // After a restart nothing can be forked. The limit is remembered, and a refusal is not asked again.
  const print = (typed: string) => run(box, "claude", "-c", "-p", typed);
  const { stdout } = await print("/handoff:copy");
  expect(stdout).toMatch(/it was not asked[\s\S]*\n## Context[\s\S]*-->\n$/);
  expect(stdout).not.toContain("has not saved");
  expect(box.model.requests).toHaveLength(requests);
  box.model.onHandoff = () => LIMIT;
  expect((await print("/handoff:copy --redo")).stdout).toContain("(HTTP 429)");
  expect(box.model.requests).toHaveLength(requests + 1);
  box.model.onHandoff = () => STORY;
  expect((await print("/handoff:copy --redo")).stdout).toMatch(/written from excerpts[\s\S]*The parser is done/);
});

it("harms no session when it fails", async () => {
  const { box, open, turns, fault } = await project();
  const { screen, command, talk } = await open();
  await command("/handoff status", /Checkpoint: none yet/);
  box.file(fault, "exec sleep 60");
  expect((await talk(REQUEST)).text).toContain(REQUEST);
  await screen.shows(/The plugin failed: its Node process did not answer for 6 seconds/);
  await screen.submit("/handoff continue");
  await screen.shows(/esc to interrupt/);
  await screen.press("Escape");
  box.file(fault, "echo 'RangeError: broken' >&2; exit 3");
  await command("/handoff:copy fix it", /ended with status 3: RangeError: broken\. Your session is unchanged/);

  // No file can grow, as on a full disk.
  box.file(fault, "trap '' XFSZ; ulimit -f 0");
  await command("/handoff continue", /could not be stored, so this session was not cleared/);
  expect((await talk("Still here?")).text).toContain(REQUEST);
  expect(logsOf(box)).toHaveLength(1);
  expect(turns).toHaveLength(2);

  const off = await run(box, "claude", "--settings", '{"disableAllHooks":true}', "-p", "/handoff:continue drop it");
  expect(off.status).toBe(0);
  expect(turns[2].text).toContain("nothing was done and the text after the command is no task");
  box.file(fault, "");
  const own = box.file("../.claude/commands/handoff.md", "The user's own command.");
  await run(box, "claude", "-p", "/handoff");
  expect(turns[3].text).toContain("The user's own command.");
  expect((await run(box, "claude", "-p", "/handoff:status")).stdout).toContain("/handoff:checkpoint makes one");
  rmSync(own);

  const claude = box.env.PATH.split(delimiter).find((each) => existsSync(join(each, "claude"))) ?? "";
  box.env.PATH = claude;
  expect(await run(box, join(claude, "claude"), "-p", "/handoff:copy")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Node could not be started.*Put Node 20 or newer on your PATH/),
  });
  expect(turns).toHaveLength(4);
});
