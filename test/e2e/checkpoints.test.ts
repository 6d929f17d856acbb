import { describe, expect, it } from "vitest";
import { entriesOf, NEVER, Rpc, STORY, sandbox, smallSession, until } from "../support/e2e.ts";

const LARGE = { text: "Done.", input: 30_000 };
const SOON = ["--handoff-idle-minutes", "0.005"];

it("keeps a checkpoint and pins across restart, reload, fork and moves in the tree", async () => {
  const box = await sandbox();
  const tools = box.extension(`
    pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
    pi.registerCommand("go", { handler: (id, ctx) => ctx.navigateTree(id) });`);
  const args = [...tools, ...box.session(smallSession())];
  const first = new Rpc(box, ...args);
  await first.command('/handoff pin "Use tabs"');
  await first.command("/handoff");
  await first.quit();

  const pi = new Rpc(box, ...args);
  const state = async () =>
    `${/Checkpoint: ([\w ]+)/.exec(await pi.command("/handoff status"))?.[1]}, ${(await pi.command("/handoff pin")).split("\n").at(-1)}`;
  expect(await state()).toBe("up to date, - Use tabs (pinned)");
  await pi.command("/again");
  const { leafId } = await pi.send("get_entries");
  await pi.command("/go 00000004");
  expect(await state()).toMatch(/^none yet, No pins/);
  await pi.command(`/go ${leafId}`);
  expect(await state()).toBe("up to date, - Use tabs (pinned)");
  await pi.turn("more");
  expect(await state()).toMatch(/^out of date/);
  await pi.send("fork", { entryId: (await pi.send("get_fork_messages")).messages.at(-1).entryId });
  expect(await state()).toBe("up to date, - Use tabs (pinned)");
  pi.onDialog = ({ options }) => options[0];
  expect(await pi.command("/handoff unpin")).toBe("Unpinned: Use tabs");
  expect(box.model.handoffs).toHaveLength(1);
});

it("stays fresh, and aligned, through Pi's cache warming", async () => {
  // Pi warms only a cache that is dear enough to lose.
  const cost = { input: 30, output: 150, cacheRead: 3, cacheWrite: 37.5 };
  const box = await sandbox({ api: "anthropic-messages", model: { promptCache: { short: 12 }, cost } });
  box.model.onTurn = () => ({ text: "Done.", input: 130_000, cached: 129_000 });
  const pi = new Rpc(box, ...box.session(smallSession()));
  await pi.turn("go on");
  await pi.command("/handoff");
  const file = await pi.file();
  await until(() => entriesOf(file).at(-1).kind === "cache_warm");
  expect(await pi.command("/handoff:copy")).toContain("no request");
  expect(await pi.command("/handoff --redo")).toContain("written from the whole conversation");
  expect(box.model.handoffs[1]?.body.max_tokens).toBeGreaterThan(1000);
});

describe("automatic checkpoints", () => {
  it("come once per absence, and the first says how to turn them off", async () => {
    const box = await sandbox();
    box.model.onTurn = () => LARGE;
    const pi = new Rpc(box, ...SOON);
    await pi.turn("work");
    await pi.said(/turn automatic checkpoints off.*idleMinutes/);
    await pi.atRest();
    expect(box.model.handoffs).toHaveLength(1);
    await pi.turn("more");
    await until(async () => (await pi.stored("handoff-checkpoint")).length === 2);
    expect(pi.notices.filter((notice) => notice.includes("idleMinutes"))).toHaveLength(1);
    expect(pi.stderr).not.toContain("\u001b]52");
  });

  it("come once per crossing", async () => {
    const box = await sandbox();
    box.model.onTurn = () => LARGE;
    const pi = new Rpc(box, "--handoff-context-percent=10");
    await pi.turn("work");
    await pi.said(/Checkpoint saved/);
    await pi.turn("more");
    expect(await pi.command("/handoff status")).toMatch(
      /out of date[\s\S]*Context: 15%[\s\S]*next in 50 minutes\n.*saved at 10%/,
    );
    await pi.atRest();
    expect(box.model.handoffs).toHaveLength(1);
  });

  it('come just before the cache expires with "cache"', async () => {
    const box = await sandbox({
      model: { promptCache: { short: 6 } },
      settings: { cacheWarming: "off" },
      handoff: { idleMinutes: "cache" },
    });
    box.model.onTurn = () => LARGE;
    const pi = new Rpc(box);
    await pi.turn("work");
    expect(await pi.command("/handoff status")).toMatch(/next in \d seconds?, at the lower price/);
    await pi.said(/Checkpoint saved/);
  });

  it.for<[string, string[], object]>([
    ["a small context", [], { input: 1000 }],
    ["an unsaved session", ["--no-session"], {}],
    ["a pause from another session", [], { pause: true }],
  ])("do not come for %s", async ([, args, how]) => {
    const box = await sandbox();
    box.model.onTurn = () => ({ ...LARGE, ...how });
    const pi = new Rpc(box, ...SOON, "--handoff-context-percent=0.1", ...args);
    if ("pause" in how) await box.print("/handoff pause");
    await pi.turn("work");
    await pi.atRest();
    expect(box.model.handoffs).toEqual([]);
    if (!("pause" in how)) return;
    await box.print("/handoff unpause");
    await pi.turn("more");
    await pi.said(/Checkpoint saved/);
  });

  it("do not come in print mode", async () => {
    const box = await sandbox();
    box.model.onTurn = () => LARGE;
    expect((await box.print("work", "--handoff-context-percent=1")).stdout).toBe("Done.\n");
    expect(box.model.handoffs).toEqual([]);
  });

  it("are cancelled by input or a model change, and never keep Pi from exiting", async () => {
    const box = await sandbox();
    box.model.onTurn = () => LARGE;
    box.model.onHandoff = () => NEVER;
    const pi = new Rpc(box, ...SOON);
    await pi.turn("work");
    await until(() => box.model.handoffs[0]);
    await pi.turn("more");
    await until(() => box.model.handoffs[0]?.aborted && box.model.handoffs[1]);
    await pi.send("set_model", { provider: "mock", modelId: "other" });
    await until(() => box.model.handoffs[1]?.aborted);
    await pi.turn("again");
    await until(() => box.model.handoffs[2]);
    expect(await pi.quit()).toBe(0);
    expect(pi.notices).toEqual([]);
  });

  it("show a failure in status, keep the last good one, and do not loop", async () => {
    const box = await sandbox();
    box.model.onTurn = () => LARGE;
    const pi = new Rpc(box, ...SOON, ...box.session(smallSession()));
    await pi.command("/handoff");
    box.model.onHandoff = () => ({ status: 500 });
    await pi.turn("work");
    await pi.said(/automatic checkpoint failed/);
    await pi.atRest();
    expect(box.model.handoffs).toHaveLength(2);
    expect(await pi.command("/handoff status")).toMatch(/Last error: .*500/);
    expect(await pi.handoff()).toContain(STORY.slice(12, 50));
  });

  it.for([
    ["/handoff save", /Saved docs\/handoffs/, 1],
    ["/skill:wrap-up", /That was automatic/, 2],
    ["/compact", /\/compact, which is not a registered command/, 1],
  ] as const)("run the idle command %s once", async ([idleCommand, notice, turns]) => {
    const box = await sandbox({ handoff: { idleCommand } });
    box.file(`${box.agentDir}/skills/wrap-up/SKILL.md`, "---\nname: wrap-up\ndescription: Wrap up\n---\nWrite notes.");
    box.model.onTurn = () => LARGE;
    const pi = new Rpc(box, ...SOON);
    await pi.turn("work");
    await pi.said(notice);
    await pi.atRest();
    expect(box.model.turns).toHaveLength(turns);
    expect(pi.notices.filter((said) => notice.test(said))).toHaveLength(1);
  });
});

it("falls back on the user's value when the project's is wrong", async () => {
  const box = await sandbox({ handoff: { checkpointPercent: 0 } });
  box.file(".pi/settings.json", JSON.stringify({ handoff: { checkpointPercent: "never" } }));
  box.model.onTurn = () => ({ text: "Done.", input: 150_000 });
  const pi = new Rpc(box, "--approve");
  await pi.turn("go");
  expect(await pi.said(/checkpointPercent/)).toContain("Using 0.");
  await pi.atRest();
  expect(box.model.handoffs).toEqual([]);
});

it("spends nothing unasked while the settings cannot be read, and says so", async () => {
  const box = await sandbox({ handoff: { idleMinutes: 0.01 } });
  box.file(".pi/settings.json", '{ "handoff": { "idleMinutes": 0, "checkpointPercent": 0, } }');
  box.model.onTurn = () => ({ text: "Done.", input: 150_000 });
  const pi = new Rpc(box, "--approve");
  await pi.said(/\.pi\/settings\.json cannot be read: .* none is made until you have mended it and run \/reload/);
  await pi.turn("work");
  await pi.atRest();
  expect(await pi.command("/handoff status")).toContain("not while the settings cannot be read");
  expect(box.model.handoffs).toEqual([]);
  expect(await pi.command("/handoff")).toContain("Checkpoint saved");
});
