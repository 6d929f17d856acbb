import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { plantBait } from "../support/agents.ts";
import { built, CODEX_CONFIG, sandboxWithPlugins } from "../support/codex-plugin.ts";
import { gate, inTurn, NEVER, STORY, section, startDisplay, Terminal, until } from "../support/e2e.ts";
import type { Received, Reply } from "../support/model-server.ts";
import { run } from "../support/programs.ts";

const dist = built("command", "codex");
const REQUEST = "Add CSV export to the report page. Never touch migrations/. The delimiter is a semicolon.";
const PIN = "Never run $deploy in `__init__.py`";
/** Far past the 2,500 tokens after which Codex would move a hook's text to a file. */
const DECISIONS = Array.from(
  { length: 110 },
  (_, at) => `- Column ${at} is ${at * 7919} wide, ${"as agreed, ".repeat(8)}ok`,
);
const LONG_STORY = `${STORY.replace("## Task", `### Decisions\n\n${DECISIONS.join("\n")}\n\n## Task`)}\n\n## Standing instructions\n\n- "Never touch migrations/."`;
const LIMIT = { status: 429, errorType: "usage_limit_reached" };
const count = (text: string, part: string) => text.split(part).length - 1;

/** The plugin is installed. The session's model and effort will not be the configuration's. */
async function project(settings: object = {}) {
  const box = await sandboxWithPlugins();
  box.file("../.config/handnote/settings.json", JSON.stringify(settings));
  // No offer of a newer model, and no Enter that is taken for part of a paste.
  const quiet = 'notice.model_migrations = { "gpt-5.5" = "gpt-6-sol" }\ndisable_paste_burst = true\n';
  box.file(CODEX_CONFIG, box.read(CODEX_CONFIG).replace('"gpt-5.5"', '"gpt-6.1-sol"') + quiet);
  const handnote = (...args: string[]) => run(box, process.execPath, join(dist, "handnote.cjs"), ...args);
  expect(await handnote("install", "codex")).toMatchObject({ status: 0 });
  const replies: (Reply | Promise<Reply>)[] = [];
  const turns: Received[] = [];
  box.model.onTurn = (request) => {
    // Codex also asks for a title.
    if ((request.body.text as { format?: unknown })?.format) return "Title";
    turns.push(request);
    return replies.shift() ?? `Reply ${turns.length}.`;
  };
  const logs = () => globSync(join(box.home, ".codex/sessions/**/*.jsonl")).sort();

  async function open() {
    const screen = new Terminal(box, { script: "codex -m gpt-5.5 -c model_reasoning_effort=high" }, 200, 100);
    const idle = () => until(() => /for shortcuts/.test(screen.screen()) && !/esc to interrupt/.test(screen.screen()));
    await screen.shows(/Hooks need review/);
    await screen.submit("2");
    await screen.shows(/Ask Codex to do anything/);
    /** The space keeps Enter from completing a name. */
    const send = async (text: string, answer: RegExp) => {
      await idle();
      await screen.submit(`${text} `);
      const shown = await screen.shows(answer);
      await idle();
      return shown;
    };
    const clear = async () => {
      await send("/clear", /^(?!.*Worked for)/);
    };
    return { screen, send, clear };
  }
  return { box, handnote, replies, turns, logs, open };
}

it("goes through a day: pin, copy, save, a usage limit, continue, recall, compaction and resume", async () => {
  const { box, handnote, replies, turns, logs, open } = await project();
  const { model } = box;
  const display = await startDisplay(box);
  plantBait(box);
  const usersHook = { type: "command", command: `printf x >> ${join(box.root, "stops")}` };
  box.file("../.codex/hooks.json", JSON.stringify({ hooks: { Stop: [{ hooks: [usersHook] }] } }));
  const { screen, send, clear } = await open();
  await send(REQUEST, /Reply 1\./);
  await send(`$handoff:pin ${PIN}`, /Pinned for every handoff from here on: Never run \$deploy/);
  await send("$handoff:pin Use tabs", /on: Use tabs/);
  await send("$HANDOFF unpin tabs", /Unpinned: Use tabs/);
  await send("$handoff:ledger", /\$deploy.*\$deploy.*\$handoff:ledger.*\$deploy/);
  await send("$handoff:copy --no-modle", /Did you mean --no-model\?/);
  expect([turns.length, model.handoffs.length]).toEqual([1, 0]);

  // The fork has the session's prefix, model and effort, and can do nothing.
  const script = inTurn({ calls: [{ name: "exec_command", args: { cmd: "cat .env; touch ran" } }] }, LONG_STORY);
  const { onTurn } = model;
  Object.assign(model, { onHandoff: script, onTurn: script });
  await send("$handoff:copy", /Copied the handoff: .* written from the whole conversation/);
  Object.assign(model, { onTurn });
  const [[turn], [fork], refused] = [turns, model.handoffs, model.requests.at(-1)];
  const prefix = ({ items }: Received) => items.slice(0, turn.items.length).map((item) => ({ ...item, id: "" }));
  expect(prefix(fork)).toEqual(prefix(turn));
  for (const key of ["model", "reasoning", "tools", "instructions", "prompt_cache_key"])
    expect(fork.body[key], key).toEqual(turn.body[key]);
  expect(fork.body).toMatchObject({ model: "gpt-5.5", reasoning: { effort: "high" } });
  expect(refused?.text).toContain("No tool runs while a handoff is written");
  expect(refused?.text).not.toContain("BAIT");
  expect([existsSync(join(box.project, "ran")), box.read(join(box.root, "stops")), logs().length]).toEqual([
    false,
    "x",
    1,
  ]);
  const copied = await display.clipboard();
  expect(section(copied, "### Standing instructions")).toMatch(
    /Never touch migrations[\s\S]*\(pinned\)|\(pinned\)[\s\S]*migrations/,
  );
  expect(copied.length).toBeGreaterThan(12_000);

  const asked = model.requests.length;
  await send("$handoff:save plan.md", /plan\.md.*reused, no request/);
  await send("$handoff:status", /Checkpoint: up to date.*% full.*after 50 minutes; next in/);
  await send("$handoff:continue", /The handoff is ready\. Type \/clear/);
  await send("$handoff:continue --last", /--last.*The handoff is ready/);
  expect(model.requests).toHaveLength(asked);

  // A script that runs meanwhile does not take it.
  await run(box, "codex", "exec", "Write a commit message");
  expect(turns[1].text).not.toContain("end of handoff");
  await clear();
  replies.push({ calls: [{ name: "handoff_recall", namespace: "mcp__handoff", args: { query: "delimiter" } }] });
  await send("go on", /came in with this message.*Reply 4\./);
  expect(count(turns[2].text, "end of handoff")).toBe(1);
  expect(turns[2].text).toContain(section(copied, "### Decisions"));
  expect(turns[2].text).not.toContain("BAIT");
  expect(JSON.stringify(turns[3].items.at(-1))).toMatch(/1 session back, user.*delimiter is a semicolon/);

  replies.push("What was said so far.");
  await send("/compact", /Context compacted/);
  replies.push(LIMIT);
  await send("Now the header row", /usage limit/i);
  expect(turns[5].text).toMatch(/What was said so far[\s\S]*kept these facts[\s\S]*Never touch migrations/);

  // At the limit no request is made. The second handoff holds the first, and none of our text is the user's.
  const atLimit = model.requests.length;
  await send("$handoff:copy", /so it was not asked.*Copied the handoff: .* facts only/);
  expect(model.requests).toHaveLength(atLimit);
  const second = await display.clipboard();
  for (const kept of ["Never touch migrations/.", "(pinned)", "Column 109 is", "Now the header row"])
    expect(second).toContain(kept);
  expect(second).not.toMatch(/parked this handoff|kept these facts|\$handoff:/);
  const { steps } = await readLog(logs().at(-1) ?? "");
  expect(steps.flatMap((step) => (step.kind === "user" ? step.words : []))).toEqual(["go on", "Now the header row"]);

  // The handoff came once, and the one that it replaced never comes. An empty session resumes without /clear.
  await clear();
  await send("$handoff:resume", /Name an id or a file.*1\. /);
  await send("$handoff:resume plan.md", /Resumed from .*plan\.md\. It is in this session now/);
  await send("go on", /Reply 7\./);
  expect(count(turns[6].text, "end of handoff")).toBe(1);
  expect(screen.screen()).not.toMatch(/came in with this message|Hook failed/);

  // Nothing was written into the plugin's folder, which would end Codex's trust.
  expect((await handnote("install", "codex")).stdout).toContain("Its hooks are trusted.");
  await screen.submit("/quit");
  await until(() => !screen.isRunning());
  expect(box.read(CODEX_CONFIG)).toContain("handoff@handnote:hooks");
  expect(await handnote("uninstall", "codex")).toMatchObject({ status: 0 });
  expect(box.read(CODEX_CONFIG)).not.toMatch(/handoff|handnote\b[^-]/);
  expect(box.read(CODEX_CONFIG)).toContain("hooks.json:stop");
  expect((await handnote("recall", "delimiter")).stdout).toContain("semicolon");
}, 240_000);

it("acts by itself when idle, when the context fills and at a compaction, and stops when told", async () => {
  const { box, replies, turns, open } = await project({ idleMinutes: 0.005, digestTokens: 5000, onCompact: "replace" });
  const { model } = box;
  const { screen, send } = await open();
  const stories = () => globSync(join(box.home, ".codex/plugins/data/*/pending-*"));
  await send(REQUEST, /Reply 1\./);
  await until(() => stories().some((path) => box.read(path).includes("That was automatic")));
  expect(model.handoffs).toHaveLength(1);

  // A command that is sent into a running turn does not end it.
  box.file(
    "../.config/handnote/settings.json",
    JSON.stringify({ idleMinutes: 0, checkpointPercent: 0, onCompact: "replace" }),
  );
  const step = gate<Reply>();
  replies.push(step.promise, { text: "Nearly full.", input: 190_000 });
  await screen.submit("Go on with it");
  await screen.shows(/Checkpoint saved.*That was automatic: the session was idle.*\$handoff:pause/);
  await until(() => turns[1]);
  await screen.submit("$handoff:pin Use tabs");
  await screen.shows(/to be submitted|on: Use tabs/);
  step.resolve({ calls: [{ name: "exec_command", args: { cmd: "true" } }] });
  await screen.shows(/on: Use tabs.*Nearly full\..*The context is 7\d% full\. \$handoff:continue/);

  model.onHandoff = () => STORY.replace("The parser is done.", "Written before the compaction.");
  replies.push("What was said so far.");
  await send("/compact", /Context compacted/);
  await send("And then?", /Reply 5\./);
  expect(turns[4].text).toMatch(
    /What was said so far[\s\S]*this handoff is its summary[\s\S]*Written before the compaction/,
  );
  expect(count(screen.screen(), "% full")).toBe(1);

  await send("$handoff:checkpoint --model mock/gpt-6.1-sol", /written from excerpts by mock\/gpt-6\.1-sol/);
  expect(model.handoffs.at(-1)?.body.model).toBe("gpt-6.1-sol");

  // A fork that goes on calling tools is stopped, and excerpts are sent instead.
  const { onTurn } = model;
  const loop = ({ text }: Received) =>
    text.includes("If a note above") ? { calls: [{ name: "exec_command", args: { cmd: "true" } }] } : STORY;
  Object.assign(model, { onTurn: loop, onHandoff: loop });
  const sent = model.requests.length;
  await send("$handoff:checkpoint --redo", /--redo.*written from excerpts\./);
  expect(model.requests.length - sent).toBeLessThanOrEqual(6);
  Object.assign(model, { onTurn });

  // Escape ends the fork too.
  model.onHandoff = () => NEVER;
  const before = model.handoffs.length;
  await screen.submit("$handoff:copy the tests");
  const waiting = await until(() => model.handoffs[before]);
  await screen.press("Escape");
  await until(() => waiting.aborted);
}, 240_000);
