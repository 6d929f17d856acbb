import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseEntry } from "../../lib/agents/pi/entries.ts";
import { sha256 } from "../../lib/system/files.ts";
import { entriesOf, Rpc, sandbox, smallSession, until } from "../support/e2e.ts";
import type { Sandbox } from "../support/sandbox.ts";

// These files were written by the release that introduced version 1. Never change them: add a folder.
const V1 = join(import.meta.dirname, "../fixtures/v1");
const fixture = (box: Sandbox, name: string) => readFileSync(join(V1, name), "utf8").replaceAll("/home/dev", box.home);
const FACTS =
  /Never touch migrations\/\.\n- Use tabs \(pinned\)[\s\S]*`src\/parser\.ts`: reads the rows[\s\S]*`old\.ts`[\s\S]*`review`/;

it("reads every version 1 entry whole", () => {
  const entries = ["first-part.jsonl", "second-part.jsonl", "continued.jsonl"]
    .flatMap((name) => entriesOf(join(V1, name)))
    .filter((entry) => entry.type === "custom");
  expect(new Set(entries.map((entry) => entry.customType)).size).toBe(7);
  for (const { customType, data } of entries) expect(parseEntry(customType, data)).toEqual(data);
});

it("opens version 1 sessions with their checkpoint, pins, chain and unsent text", async () => {
  const box = await sandbox();
  const open = (name: string) => new Rpc(box, "--session", box.file(join(box.root, name), fixture(box, name)));
  const first = open("first-part.jsonl");
  expect(await first.command("/handoff status")).toContain("Checkpoint: up to date");
  expect(await first.command("/handoff show")).toMatch(FACTS);

  const second = open("second-part.jsonl");
  expect(await second.command("/handoff status")).toContain(
    "on; the work moves to a fresh session at 30%; this is part 2",
  );
  expect(second.editor).toBe("Also add a header row.");
  expect(await second.stored("handoff-plan")).toEqual([fixture(box, "PLAN.md").trimEnd()]);
  await second.command("/handoff");
  expect(await second.handoff()).toMatch(FACTS);
});

it("starts a chain's plan from the requests in a version 1 arrival", async () => {
  const box = await sandbox();
  box.model.onTurn = () => ({ text: "Done.", input: 50_000 });
  const pi = new Rpc(box, "--session", box.file(join(box.root, "s.jsonl"), fixture(box, "continued.jsonl")));
  await pi.turn("And the README.");
  await pi.command("/handoff auto on");
  await pi.said(/Waiting for you/);
  expect((await pi.stored("handoff-plan"))[0]).toMatch(
    /Original request.*Never touch migrations.*Latest requests.*now the changelog.*And the README/s,
  );
});

it("resumes a version 1 file by its receipt, and a version 1 parked note", async () => {
  const box = await sandbox();
  const notes = join(box.agentDir, "handoff/notes", sha256(box.project).slice(0, 24));
  box.file(join(notes, "1000-ab.used.json"), fixture(box, "parked-note.json"));
  box.file(join(box.agentDir, "handoff/saved.jsonl"), fixture(box, "saved.jsonl"));
  box.file("handoff.md", fixture(box, "handoff.md"));

  const pi = new Rpc(box);
  pi.onDialog = ({ options }) => options.at(-1);
  for (const [turn, command] of ["/handoff resume handoff.md", "/handoff resume"].entries()) {
    await pi.command(command);
    await until(() => pi.settled > turn);
    expect(box.model.turns[turn]?.text).toMatch(FACTS);
  }
});

it("passes over a damaged entry, and one from a later version", async () => {
  const box = await sandbox();
  const builder = smallSession()
    .custom("handoff-checkpoint", { version: 1, text: 7 })
    .custom("handoff-pin", { version: 99 })
    .custom("handoff-auto", null);
  expect(await new Rpc(box, ...box.session(builder)).command("/handoff")).toContain("Checkpoint saved");
});
