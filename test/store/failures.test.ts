// The store under real failures, each in processes of its own.
import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { storePath } from "../../lib/store/folders.ts";
import { keepNote } from "../../lib/store/notes.ts";
import { Store } from "../../lib/store/store.ts";
import { sandbox } from "../support/e2e.ts";
import { run } from "../support/programs.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { handoffData } from "../support/stored.ts";

afterEach(() => vi.unstubAllEnvs());

const PRELUDE = `
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Store } from "${PACKAGE}/lib/store/store.ts";
import { takeNote } from "${PACKAGE}/lib/store/notes.ts";
import { handoffData } from "${PACKAGE}/test/support/stored.ts";
const store = new Store(console.error);
const session = { agent: "codex", id: "one", directory: process.cwd() };
const [, argument] = process.argv;`;

async function setUp() {
  const box = await sandbox();
  box.env.HANDNOTE_HOME = join(box.root, "store");
  vi.stubEnv("HANDNOTE_HOME", box.env.HANDNOTE_HOME);
  const remarks: string[] = [];
  const session = { agent: "codex", id: "one", directory: box.project };
  const inProcess = (script: string, argument: string = "") =>
    run(box, process.execPath, "--no-warnings", "--input-type=module", "-e", PRELUDE + script, argument);
  return { box, remarks, session, inProcess, store: new Store((text) => remarks.push(text)) };
}

it("loses nothing with two processes at once, and gives each note and the lock to one", async () => {
  const { box, store, session, remarks, inProcess } = await setUp();
  for (let note = 0; note < 30; note++) keepNote(box.project, { text: `note ${note}` });
  const script = `
    const meet = (name) => {
      fs.writeFileSync(name + argument, "");
      while (!fs.existsSync(name + "a") || !fs.existsSync(name + "b")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    };
    meet("start");
    const result = { locked: store.lock(session, "story") !== undefined, ids: [], notes: [] };
    for (let turn = 0; turn < 30; turn++) {
      const data = handoffData(process.cwd(), { text: argument.repeat(50_000) }, turn % 2 ? "one" : argument + turn);
      if (store.save(data)) result.ids.push(data.id);
      store.addPin(session, { action: "pin", rule: argument + turn });
      result.notes.push(takeNote(process.cwd())?.text ?? []);
    }
    meet("end");
    console.log(JSON.stringify(result));`;
  const exits = await Promise.all([inProcess(script, "a"), inProcess(script, "b")]);
  expect(exits.map(({ stderr }) => stderr)).toEqual(["", ""]);
  const results = exits.map(({ stdout }) => JSON.parse(stdout));
  expect(results.map(({ locked }) => locked).sort()).toEqual([false, true]);
  const notes = results.flatMap(({ notes }) => notes.flat());
  expect([notes.length, new Set(notes).size]).toEqual([30, 30]);
  expect(results.flatMap(({ ids }) => ids).map((id) => store.byId(id)?.text.length)).toEqual(Array(60).fill(50_000));
  expect([store.pins(session).length, store.latest(box.project, 100).length, remarks]).toEqual([60, 31, []]);
  expect(store.lock(session, "story"), "the lock of a process that has ended").toBeTypeOf("function");
});

it("keeps every other record when a process is killed half way through any of its writes", async () => {
  const { box, store, session, remarks, inProcess } = await setUp();
  const first = handoffData(box.project, { hasStory: true });
  store.save(first);
  store.addPin(session, { action: "pin", rule: "Before" });
  const script = `
    let left = Number(argument);
    const write = fs.writeFileSync;
    // appendFileSync calls this too.
    fs.writeFileSync = (path, text, options) => {
      if (--left > 0) return write(path, text, options);
      write(path, text.slice(0, text.length / 2), options);
      process.kill(process.pid, "SIGKILL");
    };
    syncBuiltinESMExports();
    store.save({ ...store.byId("${first.id}") });
    store.save(handoffData(process.cwd(), { hasStory: true, parents: ["${first.id}"] }));
    store.addPin(session, { action: "pin", rule: "During" });`;
  let kills = 0;
  while ((await inProcess(script, `${kills + 1}`)).status !== 0) {
    expect(++kills).toBeLessThan(20);
    expect(store.ofSession(session)[0]?.handoff).toEqual(first);
    const next = handoffData(box.project, { createdAt: Date.now() + 1 });
    store.save(next);
    expect(store.latest(box.project, 1)[0]?.handoff).toEqual(next);
  }
  expect(kills).toBeGreaterThanOrEqual(5);
  expect(store.pins(session).map(({ rule }) => rule)).toEqual(["Before", "During"]);
  expect(remarks.filter((remark) => !remark.includes("pins.jsonl"))).toEqual([]);
  expect(globSync(storePath("tmp/.*"))).toEqual([]);
  store.forget(box.project);
  const files = globSync(storePath("**")).filter((path) => statSync(path).isFile());
  expect(files).toEqual([]);
});

it.for([
  ["is cut short", (text: string) => text.slice(0, 100), /is damaged/],
  ["is empty", () => "", /is damaged/],
  ["holds other JSON", () => "[null]", /is damaged/],
  ["has lost its items", (text: string) => text.replace('"items":[]', '"items":[7]'), /is damaged/],
  ["is from a later version", (text: string) => text.replace('"version":1', '"version":2'), /newer pi-handnote/],
] as const)("passes over a record that %s, and says so once", async ([, damage, cause]) => {
  const { box, store, session, remarks } = await setUp();
  const [whole, broken] = [handoffData(box.project), handoffData(box.project)];
  for (const data of [whole, broken]) store.save(data);
  const path = storePath("handoffs", `${broken.id}.json`);
  box.file(path, damage(readFileSync(path, "utf8")));
  expect([store.ofSession(session), store.latest(box.project, 5)]).toMatchObject(Array(2).fill([{ handoff: whole }]));
  expect(remarks).toEqual([expect.stringMatching(cause)]);
  expect(remarks[0]).toContain(path);
});
