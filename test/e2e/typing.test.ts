import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { needs, Rpc, sandbox, smallSession, Terminal, until } from "../support/e2e.ts";

describe("commands as people type them", () => {
  it("never reach the model", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(smallSession()));
    const answers = {
      "/Handoff status": "Checkpoint: none",
      "/handoff:copy fix it --no-model": "facts only",
      "/handoff:save --no-model": "Saved docs/handoffs/",
      "/handoff:pin Use tabs": "Pinned",
      "/handoff:contnue": "Did you mean /handoff continue?",
      "/handoff-copy --no-model": "facts only",
      " /HANDOFF:Help": "/handoff from",
      "/handoff\nstatus": "Checkpoint:",
    };
    for (const [typed, answer] of Object.entries(answers)) expect(await pi.command(typed), typed).toContain(answer);
    expect(await box.print("/Handoff:Copy --no-model", ...box.session(smallSession()))).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^## Context[\s\S]*-->\n$/),
    });
    expect(box.model.requests).toEqual([]);
  });

  it("leave a path and another package's prompt template alone", async () => {
    const box = await sandbox();
    box.file(join(box.agentDir, "prompts/handoff-notes.md"), "THEIR-TEMPLATE");
    const pi = new Rpc(box);
    for (const typed of ["/handoff-notes", "/handoff/a.ts is broken", "/handoff-old.md is stale"]) await pi.turn(typed);
    expect(box.model.turns.at(-1)?.text).toMatch(/THEIR-TEMPLATE[\s\S]*is broken[\s\S]*is stale/);
  });

  it("ask what a bare goal is for, and spend nothing before the answer", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(smallSession()));
    expect(await pi.command("/handoff fix the tests")).toContain("cancelled");
    expect(pi.ui("select")[0].options.join()).toMatch(/Continue.*Copy.*Save/);
    expect(box.model.requests).toEqual([]);
    pi.onDialog = ({ options }) => options.at(-1);
    expect(await pi.command("/handoff fix the tests")).toMatch(/Saved .*fix-tests\.md/);
  });
});

describe("/handoff save <file>", () => {
  it("overwrites only when the user says so, and asks before it spends", async () => {
    const box = await sandbox();
    const args = box.session(smallSession());
    box.file("NEXT.md", "mine");
    expect(await box.print("/handoff save NEXT.md", ...args)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("not overwritten"),
    });
    const pi = new Rpc(box, ...args);
    expect(await pi.command("/handoff save NEXT.md")).toContain("NEXT.md is unchanged");
    expect(box.model.requests).toEqual([]);
    pi.onDialog = ({ options }) => options[0];
    expect(await pi.command("/handoff save NEXT.md")).toContain("Saved NEXT-2.md");
    expect(box.read("NEXT.md")).toBe("mine");
    pi.onDialog = ({ options }) => options[1];
    await pi.command("/handoff save NEXT.md");
    expect(box.read("NEXT.md")).toBe(`${await pi.handoff()}\n`);
    expect(await pi.command('/handoff save "notes/für später.md" fix it')).toContain("Saved notes/für später.md");
  });

  it("is the user's own after a torn line in the receipts", async () => {
    const box = await sandbox();
    box.file(join(box.agentDir, "handoff/saved.jsonl"), '{"version":1,"path":"/torn');
    await box.print("/handoff save NEXT.md", ...box.session(smallSession()));
    const pi = new Rpc(box);
    pi.onDialog = ({ options }) => options[0];
    expect(await pi.command("/handoff resume")).toContain("Resumed from NEXT.md");
  });

  it("leaves nothing in the project when Pi is killed during it", async () => {
    const box = await sandbox();
    const args = box.session(smallSession());
    const killer = box.file(
      join(box.root, "kill-at-link.cjs"),
      `const fs = require("node:fs"), link = fs.linkSync;
       fs.linkSync = (from, to) => to.endsWith(".md") ? process.kill(process.pid, "SIGKILL") : link(from, to);
       require("node:module").syncBuiltinESMExports();`,
    );
    const staging = join(box.home, ".local/state/handnote/v1/tmp");
    box.env.NODE_OPTIONS = `--require ${killer}`;
    await box.print("/handoff save NEXT.md", ...args);
    expect([readdirSync(box.project), readdirSync(staging).length]).toEqual([[], 1]);
    box.env.NODE_OPTIONS = "";
    await box.print("/handoff save NEXT.md", ...args);
    expect([readdirSync(box.project), readdirSync(staging)]).toEqual([["NEXT.md"], []]);
  });

  it("stays inside the project when a setting names the file", async () => {
    const box = await sandbox({ handoff: { idleMinutes: 0.01, idleCommand: "/handoff:save ../outside.md" } });
    box.model.onTurn = () => ({ text: "Done.", input: 30_000 });
    const pi = new Rpc(box);
    await pi.turn("work");
    await pi.said(/stays inside the project/);
    expect([existsSync(join(box.home, "outside.md")), box.model.handoffs]).toEqual([false, []]);
  });
});

describe("a parked note", () => {
  it("can be declined by a command, and stays in the picker", async () => {
    const box = await sandbox();
    await box.print("/handoff park", ...box.session(smallSession()));
    const pi = new Rpc(box);
    await pi.said(/waiting.*"Add CSV export to the report page".*\/handoff decline/);
    expect(await pi.command("/handoff decline")).toContain("Declined");
    await pi.turn("what is a monad?");
    expect(box.model.turns[0]?.text).not.toContain("Write the exporter");
    await pi.command("/handoff resume");
    expect(pi.ui("select")[0].options).toEqual([expect.stringContaining("Add CSV export")]);
  });

  it("is used in the TUI only after a yes, and waits for another session after a no", async (context) => {
    needs(context, "tmux");
    const box = await sandbox();
    await box.print("/handoff park", ...box.session(smallSession()));
    const pi = new Terminal(box, ["what is a monad?"]);
    await pi.shows(/Use the parked handoff "Add CSV export/);
    expect(box.model.turns).toEqual([]);
    await pi.press("Escape");
    await pi.shows(/Done\./);
    await pi.submit("/new");
    await pi.shows(/A handoff is waiting/);
    await pi.submit("go on");
    await pi.shows(/Use the parked handoff/);
    await pi.press("Enter");
    await until(() => box.model.turns[1]);
    expect(box.model.turns.map(({ text }) => text.includes("Write the exporter"))).toEqual([false, true]);
  });
});
