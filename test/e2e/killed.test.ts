import { describe, expect, it } from "vitest";
import { gate, inTurn, NEVER, Rpc, STORY, sandbox, smallSession, until } from "../support/e2e.ts";

const OVER = { calls: [{ name: "bash", args: { command: "ls" } }], input: 70_000 };
const KILL = 'process.kill(process.pid, "SIGKILL")';

/** A chain that is writing its handoff, with one message held. */
async function holding(box, reply, ...args) {
  box.model.onTurn = inTurn(OVER, "Done.");
  box.model.onHandoff = () => reply;
  const pi = new Rpc(box, ...args);
  await pi.send("set_model", { provider: "mock", modelId: "other" });
  await pi.command("/handoff auto on");
  await pi.send("prompt", { message: "Do the steps." });
  await until(() => box.model.handoffs[0]);
  await pi.send("steer", { message: "HELD" });
  await pi.said(/Held until/);
  return pi;
}

/** Our start-up has run once a command of ours is answered. */
async function reopened(box, ...args) {
  const pi = new Rpc(box, ...args);
  await pi.command("/handoff status");
  return pi;
}

it("offers a message again that /handoff continue held when Pi was killed, until one is sent", async () => {
  const box = await sandbox();
  box.model.onHandoff = () => NEVER;
  const args = box.session(smallSession());
  const pi = new Rpc(box, ...args);
  void pi.command("/handoff continue");
  await until(() => box.model.handoffs[0]);
  for (const message of ["ONE", "TWO"]) await pi.send("prompt", { message });
  await pi.said(/Held until.*TWO/);
  await pi.kill();
  await (await reopened(box, ...args)).kill();
  const again = await reopened(box, ...args);
  expect(again.editor).toBe("ONE\n\nTWO");
  await again.turn(again.editor);
  expect((await reopened(box, ...args)).editor).toBeUndefined();
});

describe("after a kill during a chain's switch, the next start says where it stands", () => {
  it("while the handoff was being written", async () => {
    const box = await sandbox();
    await (await holding(box, NEVER)).kill();
    const again = await reopened(box, "-c");
    expect(again.notices[0]).toMatch(
      /from part 1, and there is no part 2\. The work is still here.*Auto handoff is on/,
    );
    expect(again.editor).toBe("HELD");
    await again.quit();
    expect((await reopened(box, "-c")).notices.join()).not.toContain("Pi was closed");
  });

  it("before the next part was saved", async () => {
    const box = await sandbox();
    const reply = gate();
    // Pi loads its extensions again between closing one session and setting up the next.
    const killer = `if (globalThis.loaded) ${KILL}; globalThis.loaded = true;`;
    const pi = await holding(box, reply.promise, ...box.extension(killer));
    reply.resolve(STORY);
    await pi.exited;
    const again = await reopened(box, "-c");
    expect(again.notices[0]).toMatch(/no part 2.*off: \/handoff auto on/);
    expect(again.editor).toBe("HELD");
  });

  it("before the next part began", async () => {
    const box = await sandbox();
    const reply = gate();
    box.load = [
      ...box.extension(`pi.on("session_start", ({ reason }) => { if (reason === "new") ${KILL}; })`),
      ...box.load,
    ];
    const pi = await holding(box, reply.promise);
    const old = await pi.file();
    reply.resolve(STORY);
    await pi.exited;
    const again = await reopened(box, "-c");
    expect(again.notices[0]).toMatch(/This is part 2, and it has the handoff.*Auto handoff is on/);
    await again.turn(again.editor);
    expect(box.model.turns[1]).toMatchObject({ body: { model: "other" }, text: expect.stringContaining("HELD") });
    expect((await reopened(box, "--session", old)).editor).toBeUndefined();
  });
});

it("has nothing to say or offer in either session after a switch that ended", async () => {
  const box = await sandbox();
  const reply = gate();
  const pi = await holding(box, reply.promise);
  const old = await pi.file();
  reply.resolve(STORY);
  await until(() => pi.settled === 2);
  const next = await pi.file();
  await until(async () => !(await pi.stored("handoff-pending")).at(-1).chain);
  await pi.kill();
  for (const file of [old, next]) {
    const again = await reopened(box, "--session", file);
    expect([again.notices.length, again.editor]).toEqual([1, undefined]);
  }
});
