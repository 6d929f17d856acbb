// The command wrote this store from the two logs beside it. Never change it: add a folder for a new version.
import { cpSync, globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { listWork } from "../../lib/app/list.ts";
import { upToDate } from "../../lib/app/reuse.ts";
import { StoredSession } from "../../lib/app/stored-session.ts";
import { makeHandoff, readSession } from "../../lib/index.ts";
import { storePath } from "../../lib/store/folders.ts";
import { listNotes, readNote } from "../../lib/store/notes.ts";
import { hasReceipt } from "../../lib/store/receipts.ts";
import { isPaused, Store } from "../../lib/store/store.ts";
import { scratchFolder, writeLog } from "../support/agent-logs.ts";
import { session } from "../support/session-builder.ts";

const FIXTURE = join(import.meta.dirname, "../fixtures/store-v1");
const PROJECT = "/home/dev/project";
const store = new Store((remark) => expect.fail(remark));

beforeAll(() => cpSync(join(FIXTURE, "v1"), storePath(), { recursive: true }));

const chain = () => store.latest(PROJECT, 5).map(({ handoff }) => handoff);

it("opens every record of version 1 whole", () => {
  const files = globSync(`${FIXTURE}/v1/handoffs/*.json`);
  expect(files).toHaveLength(2);
  for (const file of files) expect(store.get(basename(file, ".json"))).toEqual(JSON.parse(readFileSync(file, "utf8")));

  const [second, first] = chain();
  expect([second.parents, store.continuation(first.id)?.session]).toEqual([[first.id], "second"]);
  expect(store.pins(first.session).map(({ action }) => action)).toEqual(["pin", "pin", "unpin"]);
  expect(store.state(first.session, "note")).toEqual({ shown: true });
  expect(listNotes(PROJECT).map(readNote)).toMatchObject([{ goal: "Write the docs", text: second.text }]);
  expect([hasReceipt(PROJECT, "/elsewhere.md", undefined, second.text), isPaused()]).toEqual([true, true]);
});

it("lists its work, and reuses its story", async () => {
  expect(await listWork({ directory: PROJECT, store })).toMatchObject([{ state: "open" }, { state: "continued" }]);
  const stored = new StoredSession(store, await readLog(join(FIXTURE, "logs/second.jsonl")));
  expect(upToDate(stored).map(({ text }) => text)).toEqual([chain()[0].text]);
});

it("carries its items into a new handoff, less the one that had left", async () => {
  const log = session().user(chain()[0].text).assistant("Ready.").jsonl(PROJECT, "third");
  const { text, rules } = await makeHandoff(await readSession(writeLog(join(scratchFolder(), "third.jsonl"), log)));
  expect(rules.toSorted()).toEqual(["Never touch migrations/.", "Use tabs."]);
  for (const item of ["npm publish", "is a semicolon", "quoted cells", "café sample"]) expect(text).toContain(item);
  expect(text).not.toContain("Should the file have a header row?");
});
