import { mkdirSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { inTurn, Rpc, STORY, sandbox, smallSession, until } from "../support/e2e.ts";

const story = (status: string) => STORY.replace("The parser is done.", status);
const DOWN = { status: 400, error: "provider is down" };

async function opened() {
  const box = await sandbox();
  return { box, pi: new Rpc(box, ...box.session(smallSession())) };
}

describe("a side task", () => {
  it("does not displace the main work's story, and --last says which it reuses", async () => {
    const { box, pi } = await opened();
    box.model.onHandoff = inTurn(story("MAIN-STORY"), story("SIDE-STORY"));
    await pi.command("/handoff");
    await pi.command("/handoff:copy fix the README typo");
    await pi.turn("one more");
    expect(await pi.command("/handoff:copy --last")).toMatch(/for the goal "fix the README typo", and work went on/);
    expect(await pi.command("/handoff status")).toMatch(/Checkpoint: out of date, made .* for the main work/);
    await pi.command("/handoff:copy --no-model");
    expect((await pi.handoff()).match(/\w+-STORY/g)).toEqual(["MAIN-STORY"]);
  });
});

describe("a checkpoint", () => {
  it("is reused only in the same form and from the same writer", async () => {
    const { box, pi } = await opened();
    const requests = [];
    for (const options of ["", "--brief", "", "--brief", "--model mock/main", "--model other", "--model OTHER", ""]) {
      await pi.command(`/handoff:copy ${options}`);
      requests.push(box.model.handoffs.length);
    }
    expect(requests).toEqual([1, 2, 2, 2, 2, 3, 3, 3]);
    expect(await pi.command("/handoff:copy --model nowhere")).toContain('There is no model "nowhere"');
  });

  it.for(["/handoff", "/handoff:copy"])("outlives %s while the provider is down", async (command) => {
    const { box, pi } = await opened();
    box.model.onHandoff = inTurn(story("GOOD-STORY"), DOWN);
    await pi.command("/handoff");
    await pi.turn("one more");
    const said = await pi.command(command);
    expect(said).toMatch(/provider is down.*--last gives it/);
    expect(said).not.toContain("Checkpoint saved");
    await pi.command("/handoff:copy --last");
    const shown = await pi.command("/handoff show");
    expect(shown).toContain("\nGOOD-STORY");
    expect(shown).not.toMatch(/facts-only/i);
  });

  it("is not called saved when the first story fails", async () => {
    const { box, pi } = await opened();
    box.model.onHandoff = () => DOWN;
    expect(await pi.command("/handoff")).toMatch(/No story was written[\s\S]*Kept the facts-only handoff/);
  });

  it("is still quoted after a turn in which Pi retried a 429", async () => {
    const { box, pi } = await opened();
    box.model.onHandoff = () => story("GOOD-STORY");
    box.model.onTurn = inTurn({ status: 429, error: "rate limit" }, "Done.");
    await pi.command("/handoff");
    await pi.turn("one more");
    expect(box.model.turns).toHaveLength(2);
    await pi.command("/handoff:copy --no-model");
    expect(await pi.handoff()).toMatch(/facts-only[\s\S]*GOOD-STORY/i);
  });
});

describe("a paid story", () => {
  it("is kept when the review is left with Escape", async () => {
    const { box, pi } = await opened();
    expect(await pi.command("/handoff:copy --review")).toMatch(/cancelled.*draft is kept.*--last/);
    expect(await pi.command("/handoff:copy")).toContain("no request");
    expect(box.model.handoffs).toHaveLength(1);
  });

  it("is delivered, and reused, when the session file cannot be written", async () => {
    const { box, pi } = await opened();
    const file = await pi.file();
    // Permissions would not stop a test that runs as root.
    rmSync(file);
    mkdirSync(file);
    expect(await pi.command("/handoff")).toMatch(/could not be written to the session file[\s\S]*but not saved/);
    expect(await pi.command("/handoff:copy")).toContain("no request");
    expect(await pi.command("/handoff show")).toContain("Write the exporter");
    expect(await pi.command("/handoff continue")).toContain("Continuing in a new session");
    expect((await until(() => box.model.turns[0])).text).toContain("Write the exporter");
    expect(box.model.handoffs).toHaveLength(1);
    expect(pi.records.filter(({ type }) => type === "extension_error")).toEqual([]);
  });
});
