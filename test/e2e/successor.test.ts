import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { inTurn, Rpc, sandbox, session, smallSession, until } from "../support/e2e.ts";
import { PACKAGE } from "../support/sandbox.ts";

const PLAN_MODE = ["-e", join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode")];
const LOCK = 'pi.registerCommand("lock", { handler: async () => pi.setActiveTools(["read", "grep"]) })';
const bash = (command, input?) => ({ calls: [{ name: "bash", args: { command } }], ...(input && { input }) });
const toolsOf = (request) => request.body.tools.map((tool) => tool.function.name).sort();
const lastResult = (box) => box.model.turns.at(-1).items.findLast(({ role }) => role === "tool").content;

describe("rights", () => {
  it("stay narrowed by an unknown extension, and nothing starts unread", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.extension(LOCK), ...box.session(smallSession()));
    await pi.command("/lock");
    expect(await pi.command("/handoff continue")).toMatch(/stay off here: bash, edit, write\..*press Enter/);
    expect(box.model.turns).toEqual([]);
    await pi.turn(pi.editor);
    expect(toolsOf(box.model.turns[0])).toEqual(["grep", "read"]);
  });

  it("stay narrowed in a chain, whose next part waits, also after a restart", async () => {
    const box = await sandbox();
    box.model.onTurn = inTurn({ calls: [{ name: "grep", args: { pattern: "x" } }], input: 70_000 }, "Done.");
    const pi = new Rpc(box, ...box.extension(LOCK));
    await pi.command("/lock");
    await pi.command("/handoff auto on");
    await pi.send("prompt", { message: "Look around." });
    await pi.said(/stay off here.*send a message/);
    await pi.quit();
    expect(box.model.turns).toHaveLength(1);
    await new Rpc(box, "-c").turn("Go on.");
    expect(toolsOf(box.model.turns[1])).toEqual(["grep", "read"]);
  });

  it("include tools that were turned on, and no late tool that was turned off", async () => {
    const box = await sandbox();
    const late = box.extension(`
      const tool = { name: "deploy", label: "d", description: "d", parameters: { type: "object" }, execute() {} };
      pi.on("input", () => void pi.registerTool(tool));
      pi.registerCommand("set", { handler: async () => pi.setActiveTools(["read", "bash", "edit", "write", "ls"]) });`);
    const pi = new Rpc(box, ...late);
    await pi.turn("Do the work.");
    await pi.command("/set");
    await pi.command("/handoff continue");
    await until(() => pi.settled === 2);
    expect(toolsOf(box.model.turns[1])).toEqual(["bash", "edit", "handoff_recall", "ls", "read", "write"]);
  });

  it("include plan mode with its guard on the shell, until the user ends it", async () => {
    const box = await sandbox();
    box.model.onTurn = inTurn(bash("touch made"), "Done.");
    const pi = new Rpc(box, ...PLAN_MODE, ...box.session(smallSession()));
    await pi.command("/plan");
    await pi.command("/handoff continue");
    await until(() => pi.settled);
    expect(toolsOf(box.model.turns[0])).toEqual(["bash", "find", "grep", "handoff_recall", "ls", "read"]);
    expect(lastResult(box)).toContain("Plan mode: command blocked");
    await pi.command("/plan");
    await pi.turn("Now do it.");
    expect(toolsOf(box.model.turns[2])).toEqual(["bash", "edit", "handoff_recall", "read", "write"]);
  });

  it("include plan mode in a chain", async () => {
    const box = await sandbox();
    box.model.onTurn = inTurn(bash("ls", 70_000), bash("touch made"), "Done.");
    const pi = new Rpc(box, ...PLAN_MODE);
    await pi.command("/plan");
    await pi.command("/handoff auto on");
    await pi.send("prompt", { message: "Look around." });
    await pi.said(/Handed off to part 2/);
    await until(() => box.model.turns[2]);
    expect(lastResult(box)).toContain("Plan mode: command blocked");
  });

  it("are those of the session that saved the handoff, when another one resumes it", async () => {
    const box = await sandbox();
    const first = new Rpc(box, ...PLAN_MODE);
    await first.command("/plan");
    await first.turn("Look around.");
    const resume = `/handoff resume ${/docs\/handoffs\/\S+\.md/.exec(await first.command("/handoff save"))}`;
    box.model.onTurn = inTurn(bash("touch made"), "Done.");
    const planning = new Rpc(box, ...PLAN_MODE);
    await planning.command(resume);
    await until(() => planning.settled);
    expect(lastResult(box)).toContain("Plan mode: command blocked");
    expect(await new Rpc(box).command(resume)).toContain("stay off here: edit, write.");
  });

  it("are not widened in print mode, which says why nothing started", async () => {
    const box = await sandbox();
    const { status, stderr } = await box.pi(
      ...box.load,
      ...box.extension(LOCK),
      ...box.session(smallSession()),
      "-p",
      "/lock",
      "/handoff continue",
    );
    expect([status, box.model.turns]).toEqual([1, []]);
    expect(stderr).toContain("Nothing was started");
  });
});

describe("the images of an unfinished request", () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  const image = { type: "image", mimeType: "image/png", data };
  const ask = (builder, text, ...images) =>
    builder.message({ role: "user", content: [{ type: "text", text }, ...images] });
  const asked = () =>
    ask(ask(session(), "What is this?", image).assistant("A dot."), "Why do these two charts differ?", image, image);
  const imagesIn = (request) => request.raw.match(/data:image\/png/g)?.length;

  it.for(["", " --no-model"])("go along with /handoff continue%s", async (option) => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(asked()));
    await pi.command(`/handoff continue${option}`);
    if (option) await pi.turn(pi.editor);
    expect(imagesIn(await until(() => box.model.turns[0]))).toBe(2);
  });

  it("go along a chain", async () => {
    const box = await sandbox();
    box.model.onTurn = inTurn(bash("ls", 70_000), bash("ls", 1000), bash("ls", 70_000), "Done.");
    const pi = new Rpc(box);
    await pi.command("/handoff auto on");
    await pi.send("prompt", { message: "Build this page.", images: [image] });
    await pi.said(/Handed off to part 3/);
    expect(imagesIn(await until(() => box.model.turns[3]))).toBe(1);
  });

  it("are left behind by a copy, which says so", async () => {
    const box = await sandbox();
    const { stdout, stderr } = await box.print("/handoff:copy", ...box.session(asked()));
    expect(stdout).toContain("had 2 images, left behind");
    expect(stderr).toContain("leaves 2 images of your unfinished request behind");
    expect((await box.print("/handoff:copy", ...box.session(asked().assistant("Scale.")))).stdout).not.toContain(
      "left behind",
    );
  });
});

it("tells the successor and the user of the jobs that the switch ended", async () => {
  const box = await sandbox();
  const details = { process: { id: "proc_1", status: "running" } };
  const builder = smallSession()
    .tool("process", { action: "start", command: "vite dev" }, { details })
    .bash("worker &");
  const pi = new Rpc(box, ...box.session(builder.assistant("Both run.")));
  const told = /ended 1 background job\. Start again what is still needed:\n- vite dev$/m;
  expect(await pi.command("/handoff continue")).toMatch(told);
  expect((await until(() => box.model.turns[0])).text).toMatch(told);
});
