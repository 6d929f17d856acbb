import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  dataOf,
  entriesOf,
  gate,
  inTurn,
  NEVER,
  needs,
  Rpc,
  STORY,
  sandbox,
  smallSession,
  Terminal,
  until,
} from "../support/e2e.ts";
import type { Received } from "../support/model-server.ts";
import type { Sandbox } from "../support/sandbox.ts";

const RULE = "Never touch migrations/.";
const REQUEST = `Do the steps *one* by one. ${RULE}`;
const step = (n: number, input: number) => ({
  calls: [{ name: "bash", args: { command: `echo STEP-${n} >> steps.log` } }],
  input,
});
const OVER = step(1, 70_000);

/** An agent that knows only its context, which reaches 35% with every third step. */
function scriptTask(box: Sandbox, steps: number) {
  const lastDone = ({ text }: Received) =>
    Math.max(0, ...[...text.matchAll(/STEP-(\d+)/g)].map((match) => Number(match[1])));
  box.model.onTurn = (request) => {
    const here = request.items.filter((item) => item.role === "tool").length;
    return lastDone(request) < steps
      ? step(lastDone(request) + 1, 10_000 + here * 30_000)
      : { text: "ALL-DONE", input: 10_000 };
  };
  box.model.onHandoff = (request) => {
    const rules = box.model.handoffs.length === 1 ? `\n## Standing instructions\n- ${RULE}` : "";
    return `## Context\nDone up to STEP-${lastDone(request)}.\n## Task\nDo the next step.${rules}`;
  };
}

async function started(box: Sandbox, ...args: string[]) {
  const pi = new Rpc(box, ...args);
  await pi.command("/handoff auto on");
  await pi.send("prompt", { message: REQUEST });
  return pi;
}

const finished = (pi: Rpc) =>
  until(() => pi.records.some((record) => record.type === "agent_end" && JSON.stringify(record).includes("ALL-DONE")));
const sessionsBeside = (file: string) =>
  readdirSync(dirname(file))
    .sort()
    .map((name) => ({ file: join(dirname(file), name), entries: entriesOf(join(dirname(file), name)) }));

it("runs a task unattended through six parts, each step once", async () => {
  const box = await sandbox();
  box.git("init");
  scriptTask(box, 16);
  const pi = new Rpc(box);
  await pi.send("set_model", { provider: "mock", modelId: "other" });
  await pi.send("set_thinking_level", { level: "high" });
  await pi.send("set_session_name", { name: "Steps" });
  await pi.command("/handoff auto on");
  await pi.send("prompt", { message: REQUEST });
  await finished(pi);

  expect(box.read("steps.log")).toBe(Array.from({ length: 16 }, (_, n) => `STEP-${n + 1}\n`).join(""));
  expect(new Set(box.model.turns.map(({ body }) => `${body.model} ${body.reasoning_effort}`))).toEqual(
    new Set(["other high"]),
  );
  expect(box.model.turns).toHaveLength(17);
  expect(box.model.turns.at(-1)?.text).toMatch(new RegExp(`### Standing instructions\n\nFrom .*\n\n- ${RULE}`));
  expect(box.model.turns.at(-1)?.text).toContain(`## Original request\n\n\`\`\`text\n${REQUEST}\n`);
  expect(await pi.command("/handoff status")).toContain(
    "on; the work moves to a fresh session at 30%; this is part 6 of at most 10",
  );

  const parts = sessionsBeside(await pi.file());
  expect(parts).toHaveLength(6);
  parts.slice(1).forEach(({ entries }, index) => {
    const before = parts[index]?.entries ?? [];
    expect(entries[0].parentSession).toBe(parts[0]?.file);
    expect(entries.find((entry) => entry.type === "session_info").name).toBe(`Steps (part ${index + 2})`);
    expect(dataOf(entries, "handoff-arrival")[0].from).toBe(before[0].id);
    expect(dataOf(entries, "handoff-verified")).toMatchObject([{ matches: true }]);
    expect([dataOf(before, "handoff-link")[0].next, dataOf(before, "handoff-auto").at(-1).on]).toEqual([
      entries[0].id,
      false,
    ]);
  });
  const [chain] = readdirSync(join(box.project, ".handoff"));
  expect(box.read(`.handoff/${chain}/HANDOFF.md`)).toBe(
    `${dataOf(parts[4]?.entries ?? [], "handoff-checkpoint")[0].text}\n`,
  );
  expect(box.git("status", "--short")).toBe("?? steps.log");
});

it("works when another extension also registers /handoff, from the shortcut", async (context) => {
  needs(context, "tmux");
  const box = await sandbox();
  scriptTask(box, 7);
  box.load = [...box.extension('pi.registerCommand("handoff", { handler: async () => {} })'), ...box.load];
  const pi = new Terminal(box);
  await pi.shows(/% of context/);
  await pi.press("M-h");
  await pi.shows(/┃.* auto handoff on/);
  await pi.submit(REQUEST);
  await pi.shows(/ALL-DONE.*\(part 3\)/);
  expect(
    box.model.turns.flatMap(({ items }) =>
      items.filter((item) => item.role === "user" && /"\/handoff/.test(JSON.stringify(item))),
    ),
  ).toEqual([]);
});

it("hands off an idle session at once from 20%, and the new one waits, saved", async () => {
  const box = await sandbox();
  box.model.onTurn = () => ({ text: "Shall I push?", input: 42_000 });
  box.model.onHandoff = () => STORY.replace("## Task", "### Open questions\nShall I push?\n## Task");
  const others = [new Rpc(box), new Rpc(box)];
  for (const pi of others) {
    await pi.turn(REQUEST);
    await pi.command("/handoff auto on");
    await pi.said(/part 2.*Waiting for you/);
    expect(box.read(await pi.file())).toMatch(/Open questions\\n\\n(?:- )?Shall I push\?/);
  }
  expect(box.model.turns).toHaveLength(2);
  expect(readdirSync(join(box.project, ".handoff"))).toHaveLength(2);

  const file = await others[0]?.file();
  await others[0]?.quit();
  expect(await new Rpc(box, "--session", file ?? "").command("/handoff status")).toContain(
    "on; the work moves to a fresh session at 30%; this is part 2",
  );
});

it("leaves an agent that has finished waiting, and Pi's compaction does not cut in", async () => {
  const box = await sandbox({ settings: { compaction: { keepRecentTokens: 1 } } });
  box.model.onTurn = () => ({ text: "Shall I push?", input: 190_000 });
  const [flag, old] = box.session(smallSession());
  const pi = await started(box, flag, old);
  await pi.said(/Waiting for you/);
  await pi.atRest();
  expect(box.model.requests).toHaveLength(2);
  expect(entriesOf(old).map((entry) => entry.type)).not.toContain("compaction");
});

it("does not take a reply that was cut off for a finished agent", async () => {
  const box = await sandbox({ settings: { compaction: { keepRecentTokens: 1 } } });
  const next = inTurn(step(1, 1000), { text: "Now I will wri", cutOff: true, input: 70_000 }, "ALL-DONE");
  box.model.onTurn = (request) => (request.body.tools ? next(request) : "Summary.");
  await finished(await started(box));
  expect(box.model.handoffs).toEqual([]);
});

it("keeps the user's own first request for the plan, however short, across /handoff continue", async () => {
  const box = await sandbox();
  box.model.onTurn = () => ({ text: "Done.", input: 50_000 });
  const pi = new Rpc(box);
  await pi.turn("Fix #123");
  await pi.command("/handoff continue now the changelog");
  await until(() => pi.settled === 2);
  await pi.command("/handoff auto on");
  await pi.said(/Waiting for you/);
  expect((await pi.stored("handoff-plan"))[0]).toMatch(
    /## Original request\s+```text\nFix #123\n```\s+## Latest requests\s+```text\nnow the changelog\n/,
  );
});

it.for(["Escape", "a failure"])("makes no checkpoint past 70%% straight after %s", async (cause) => {
  const box = await sandbox();
  box.model.onTurn = () => ({ text: "Done.", input: 150_000 });
  box.model.onHandoff = () => (cause === "Escape" ? NEVER : { status: 401 });
  const pi = await started(box);
  await until(() => box.model.handoffs[0]);
  if (cause === "Escape") await pi.send("abort");
  await until(() => pi.settled);
  await pi.atRest();
  expect(box.model.handoffs).toHaveLength(1);
});

describe("messages", () => {
  // What a handoff quotes is a record, not a message.
  const ORDER = /(?<!> )(?:BEFORE|STEER|FOLLOW|LATER|DRAFT)/g;

  it("queued before the stop are answered in the old session, and later ones in the new", async () => {
    const box = await sandbox();
    const [turn, reply] = [gate<typeof OVER>(), gate<string>()];
    box.model.onTurn = inTurn(turn.promise, step(2, 71_000), "Done.");
    box.model.onHandoff = () => reply.promise;
    const pi = await started(box);
    await until(() => box.model.turns[0]);
    await pi.send("steer", { message: "BEFORE" });
    turn.resolve(OVER);
    await until(() => box.model.handoffs[0]);
    expect(box.model.turns[1]?.text.match(ORDER)).toEqual(["BEFORE"]);
    await pi.send("steer", { message: "STEER" });
    await pi.send("follow_up", { message: "FOLLOW" });
    await pi.send("steer", { message: "LATER" });
    reply.resolve(STORY);
    const last = await until(() => box.model.turns.find(({ text }) => text.includes("LATER")));
    expect(last.text.match(ORDER)).toEqual(["BEFORE", "STEER", "FOLLOW", "LATER"]);
    expect(box.model.turns[2]?.text.match(ORDER), "no step comes before the steering").toEqual(["BEFORE", "STEER"]);
  });

  it("typed in the TUI arrive once and in order, and the draft stays in the editor", async (context) => {
    needs(context, "tmux");
    const box = await sandbox();
    const reply = gate<string>();
    box.model.onTurn = inTurn(OVER, "Done.");
    box.model.onHandoff = () => reply.promise;
    const pi = new Terminal(box);
    await pi.shows(/% of context/);
    await pi.submit("/handoff auto on");
    await pi.submit(REQUEST);
    await until(() => box.model.handoffs[0]);
    await pi.submit("STEER");
    await pi.submit("FOLLOW", "M-Enter");
    await pi.type("DRAFT");
    reply.resolve(STORY);
    await pi.shows(/FOLLOW Done\..*─ DRAFT ─.*part 2/);
    expect(box.model.turns.at(-1)?.text.match(ORDER)).toEqual(["STEER", "FOLLOW"]);
  });

  it("held when Pi exits are back in the editor at the next start", async () => {
    const box = await sandbox();
    box.model.onTurn = () => OVER;
    box.model.onHandoff = () => NEVER;
    const pi = await started(box);
    await until(() => box.model.handoffs[0]);
    await pi.send("steer", { message: "STEER" });
    await pi.quit();
    const again = new Rpc(box, "-c");
    expect(await until(() => again.editor)).toBe("STEER");
  });
});

describe("a pending handoff", () => {
  it("is cancelled by Escape, which restarts nothing", async (context) => {
    needs(context, "tmux");
    const box = await sandbox();
    box.model.onTurn = () => OVER;
    box.model.onHandoff = () => NEVER;
    const pi = new Terminal(box);
    await pi.shows(/% of context/);
    await pi.press("M-h");
    await pi.submit(REQUEST);
    await until(() => box.model.handoffs[0]);
    await pi.submit("STEER");
    await pi.press("Escape");
    await pi.shows(/Handoff cancelled; you stay.*─ STEER ─/);
    await pi.shows(/^(?!.*Working).*% of context · auto handoff on ─/);
    await until(() => box.model.handoffs[0]?.aborted);
    expect([box.model.requests.length, box.model.handoffs[0]?.aborted]).toEqual([2, true]);
  });

  it.for([
    ["the switch is turned off", (pi: Rpc) => pi.command("/handoff auto off")],
    ["everything is paused", (pi: Rpc) => pi.command("/handoff pause")],
    ["the model changes", (pi: Rpc) => pi.send("set_model", { provider: "mock", modelId: "other" })],
  ] as const)("is cancelled when %s, and the work goes on in place", async ([, act]) => {
    const box = await sandbox();
    box.model.onTurn = inTurn(OVER, "ALL-DONE");
    box.model.onHandoff = () => NEVER;
    const pi = await started(box);
    await until(() => box.model.handoffs[0]);
    await pi.send("steer", { message: "STEER" });
    await act(pi);
    await finished(pi);
    expect(box.model.turns[1]?.text.match(/STEER/g)).toHaveLength(1);
    expect(sessionsBeside(await pi.file())).toHaveLength(1);
  });
});

describe("a reason to stop turns the switch off, says why, and lets the work go on", () => {
  const failing = { calls: [{ name: "bash", args: { command: "false" } }], input: 1000 };
  it.for<[string, RegExp, number, { handoff?: object; turns?: object[]; fails?: true; extension?: string }]>([
    ["maxParts", /maxParts is 2/, 2, { handoff: { maxParts: 2 }, turns: [OVER, step(2, 1000), step(3, 70_000)] }],
    ["a threshold below a fresh session", /already starts at 35%/, 2, { turns: [OVER, step(2, 70_000)] }],
    ["a part with no work", /part 2 did no work/, 2, { turns: [OVER, failing, { ...failing, input: 70_000 }] }],
    ["a model failure", /401/, 1, { fails: true }],
    [
      "a switch that another extension stops",
      /Another extension/,
      1,
      { extension: 'pi.on("session_before_switch", () => ({ cancel: true }))' },
    ],
  ])("%s", async ([, reason, parts, { handoff, turns = [OVER], fails, extension = "" }]) => {
    const box = await sandbox({ handoff });
    box.model.onTurn = inTurn(...turns, "ALL-DONE");
    if (fails) box.model.onHandoff = () => ({ status: 401 });
    const pi = await started(box, ...box.extension(extension));
    await finished(pi);
    expect(await pi.said(/is now off/)).toMatch(reason);
    expect(await pi.command("/handoff status")).toContain("Auto handoff: off (");
    expect(sessionsBeside(await pi.file())).toHaveLength(parts);
  });
});

it("says at once, in a part that waits, that the threshold is below a fresh session", async () => {
  const box = await sandbox({ handoff: { autoPercent: 0.1 } });
  const pi = await started(box);
  await pi.said(/Waiting for you/);
  expect(await pi.said(/is now off/)).toMatch(/already starts at 0\.\d%, over the 0\.1% at which/);
});

it("takes RPC's abort as Escape, and a step that the user aborted as no safe point", async () => {
  const box = await sandbox();
  box.model.onTurn = inTurn(OVER, { calls: [{ name: "bash", args: { command: "sleep 60" } }], input: 80_000 });
  box.model.onHandoff = () => NEVER;
  const pi = await started(box);
  await until(() => box.model.handoffs[0]);
  await pi.send("abort");
  await pi.send("prompt", { message: "go on" });
  await until(() => pi.records.some((record) => record.args?.command === "sleep 60"));
  await pi.send("abort");
  await pi.atRest();
  expect([box.model.turns.length, box.model.handoffs.length]).toEqual([2, 1]);
  expect(await pi.command("/handoff status")).toContain("Auto handoff: on; the work moves");
});

it("stops when the notes do not match the checkpoint", async () => {
  const box = await sandbox();
  box.model.onTurn = () => OVER;
  const spoil = `pi.on("session_before_switch", async () => {
    const fs = await import("node:fs");
    fs.appendFileSync(".handoff/" + fs.readdirSync(".handoff")[0] + "/PLAN.md", "Push to main.");
  })`;
  const pi = await started(box, ...box.extension(spoil));
  await pi.said(/PLAN\.md .* does not match/);
  expect(await pi.stored("handoff-verified")).toMatchObject([{ matches: false }]);
  expect([box.model.turns.length, pi.meter]).toEqual([1, expect.stringMatching(/^[^┃]*% of context$/)]);
});

it("says unknown after a compaction, and starts no handoff", async () => {
  const box = await sandbox({ handoff: { checkpointPercent: 0 }, settings: { compaction: { keepRecentTokens: 1 } } });
  box.model.onTurn = () => ({ text: "Summary.", input: 180_000 });
  const pi = new Rpc(box, ...box.session(smallSession()));
  await pi.turn("go on");
  expect(pi.meter).toContain("90%");
  await pi.send("compact");
  await pi.command("/handoff auto on");
  expect(pi.meter).toBe("context usage unknown · auto handoff on");
  await pi.atRest();
  expect(box.model.handoffs).toEqual([]);
});

it("leaves unsaved sessions alone, and hides the meter on request", async () => {
  const box = await sandbox({ handoff: { meter: false, agentTool: true } });
  const pi = new Rpc(box, "--no-session");
  expect(await pi.command("/handoff auto on")).toContain("needs a saved, interactive session");
  await pi.turn("go");
  expect([pi.meter, box.model.turns[0]?.raw.includes('"name":"handoff"')]).toEqual([undefined, false]);
});

it.for([
  ["checkpoint", /Checkpoint saved/],
  ["save", /Saved docs\/handoffs/],
  ["continue", /Handed off to part 2/],
] as const)("lets the agent ask for %s with agentTool", async ([action, notice]) => {
  const box = await sandbox({ handoff: { agentTool: true } });
  box.model.onTurn = inTurn({ calls: [{ name: "handoff", args: { action } }] }, "ALL-DONE");
  const pi = new Rpc(box);
  await pi.send("prompt", { message: "Hand this off when the tests pass." });
  await finished(pi);
  await pi.said(notice);
  expect(await pi.command("/handoff status")).toContain("Auto handoff: off");
});

it("tells the agent when a limit forbids the continuation that it asks for", async () => {
  const box = await sandbox({ handoff: { agentTool: true, maxParts: 1 } });
  box.model.onTurn = inTurn({ calls: [{ name: "handoff", args: { action: "continue" } }] }, "Done.");
  await new Rpc(box).turn("Hand this off.");
  expect(box.model.turns[1]?.items.at(-1)?.content).toMatch(/^No handoff: .*maxParts is 1/);
});

it("colours the meter in a real terminal, at 40 columns, on both themes", async (context) => {
  needs(context, "tmux");
  for (const [theme, orange] of [
    ["dark", "255;150;40"],
    ["light", "205;95;0"],
  ]) {
    const box = await sandbox({ settings: { theme } });
    box.model.onTurn = () => ({ text: "Done.", input: 66_000 });
    const pi = new Terminal(box, ["go"], 40, 20);
    await pi.shows(/█+░+ 33% of context/);
    expect(pi.screen("-e")).toContain(`38;2;${orange}m█`);
  }
});
