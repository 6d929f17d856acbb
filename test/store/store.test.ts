import { chmodSync, existsSync, globSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { earlierPath, hashedName, storePath } from "../../lib/store/folders.ts";
import { keepNote, listNotes, NOTE_MINUTES, takeNote } from "../../lib/store/notes.ts";
import { appendLine, linesFromEnd } from "../../lib/store/records.ts";
import { isPaused, Store, setPaused } from "../../lib/store/store.ts";
import { repositoryOf } from "../../lib/system/repository.ts";
import { sandbox } from "../support/e2e.ts";
import { handoffData } from "../support/stored.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

async function setUp() {
  const box = await sandbox();
  const home = join(box.root, "store");
  vi.stubEnv("HANDNOTE_HOME", home);
  vi.stubEnv("PI_CODING_AGENT_DIR", box.agentDir);
  const remarks: string[] = [];
  const session = { agent: "codex", id: "one", directory: box.project };
  return { box, home, remarks, session, store: new Store((text) => remarks.push(text)) };
}

describe("handoffs", () => {
  it("come back whole, with fields that this version does not know", async () => {
    const { box, store, remarks } = await setUp();
    const data = { ...handoffData(box.project), later: { field: ["naïve", "日本語"] } };
    expect(store.save(data, { basis: "x" })).toBe(true);
    expect(store.get(data.id)).toMatchObject({ handoff: data, repository: box.project, checkpoint: { basis: "x" } });
    store.save({ ...data, text: "edited" });
    expect(store.ofSession(data.session).map(({ handoff }) => handoff.text)).toEqual(["edited"]);
    expect([store.byId("0".repeat(12)), store.byId("../paused"), remarks]).toEqual([undefined, undefined, []]);
  });

  it("keep a session's story within reach behind any number of facts-only ones", async () => {
    const { box, store, session } = await setUp();
    const story = handoffData(box.project, { hasStory: true, createdAt: 0 });
    store.save(story);
    for (let createdAt = 1; createdAt <= 30; createdAt++) store.save(handoffData(box.project, { createdAt }));
    expect(store.ofSession(session).map(({ handoff }) => handoff.createdAt)).toEqual([0, 26, 27, 28, 29, 30]);
  });

  it("count as continued once a later one names them", async () => {
    const { box, store } = await setUp();
    const first = handoffData(box.project);
    store.save(first);
    expect(store.continuation(first.id)).toBeUndefined();
    store.save(handoffData(box.project, { parents: [first.id, "f".repeat(12)] }, "two"));
    expect(store.continuation(first.id)).toMatchObject({ agent: "codex", session: "two" });
  });
});

describe("a repository", () => {
  it("takes in its subdirectories, links and worktrees, and `forget` deletes only its part", async () => {
    const { box, home, store, session } = await setUp();
    box.git("init");
    box.git("commit", "--allow-empty", "-m", "first");
    box.git("worktree", "add", "../tree");
    const [inner, tree, link, other] = ["project/src", "tree", "link", "project-2"].map((name) => join(box.home, name));
    for (const folder of [inner, other]) mkdirSync(folder);
    symlinkSync(inner, link);
    const places = [box.project, inner, tree, link, join(box.project, "deleted/worktree")];
    expect(places.map(repositoryOf)).toEqual(places.map(() => box.project));

    for (const [createdAt, place] of places.entries())
      store.save(handoffData(place, { createdAt, text: "MINE" }, `s${createdAt}`));
    const foreign = handoffData(other, { createdAt: 9 }, "foreign");
    store.save(foreign);
    store.addPin(session, { action: "pin", rule: "MINE" });
    store.setState(session, "meter", "MINE");
    keepNote(tree, { text: "MINE" });
    const times = (directory?: string) => store.latest(directory, 3).map(({ handoff }) => handoff.createdAt);
    expect([times(tree), times()]).toEqual([
      [4, 3, 2],
      [9, 4, 3],
    ]);

    expect(store.forget(inner)).toBe(5);
    const files = () => globSync(`${home}/**`).filter((path) => statSync(path).isFile());
    expect(files().filter((path) => readFileSync(path, "utf8").includes("MINE"))).toEqual([]);
    expect(store.byId(foreign.id)).toEqual(foreign);
    expect([store.forget(), files()]).toEqual([1, []]);
  });
});

describe("the folder", () => {
  it("is closed to other users, also when it was there before", async () => {
    const { box, home, store, session } = await setUp();
    mkdirSync(home, { mode: 0o755 });
    store.save(handoffData(box.project));
    store.addPin(session, { action: "pin", rule: "x" });
    keepNote(box.project, { text: "x" });
    expect(globSync(`${home}/**`).filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });

  it("leaves other files in HANDNOTE_HOME alone", async () => {
    const { box, home, store } = await setUp();
    const theirs = box.file(join(home, "diary.txt"), "mine");
    chmodSync(home, 0o755);
    store.save(handoffData(box.project));
    expect([home, storePath()].map((path) => statSync(path).mode & 0o777)).toEqual([0o755, 0o700]);
    store.forget();
    expect(existsSync(theirs)).toBe(true);
  });

  it("is not created by reading", async () => {
    const { box, home, store, session } = await setUp();
    const read = [store.latest(box.project, 1), store.pins(session), store.ofSession(session), listNotes(box.project)];
    expect([read.flat(), store.forget(), isPaused(), existsSync(home)]).toEqual([[], 0, false, false]);
  });
});

it("keeps pins and state apart for each session", async () => {
  const { store, session } = await setUp();
  store.addPin(session, { action: "pin", rule: "Use tabs." });
  store.addPin(session, { action: "unpin", rule: "Use tabs." });
  store.setState(session, "../warned", { percent: 80 });
  expect(store.pins(session).map(({ action }) => action)).toEqual(["pin", "unpin"]);
  expect(store.state(session, "../warned")).toEqual({ percent: 80 });
  const other = { ...session, agent: "claude-code" };
  expect([store.pins(other), store.state(other, "../warned")]).toEqual([[], undefined]);
  store.setState(session, "../warned", undefined);
  expect(store.state(session, "../warned")).toBeUndefined();
});

it("does not keep a lock for a process id that was given out again", async () => {
  const { box, store, session } = await setUp();
  expect([store.lock(session, "story"), store.lock(session, "story")]).toEqual([expect.any(Function), undefined]);
  const [path] = globSync(storePath("sessions/*/lock-*"));
  const held = JSON.parse(box.read(path));
  for (const earlier of [{ started: 1 }, { pid: process.ppid, time: 1 }]) {
    box.file(path, JSON.stringify({ ...held, ...earlier }));
    const release = store.lock(session, "story");
    expect(release).toBeTypeOf("function");
    release?.();
  }
});

it("reads a journal backwards, whatever the length of its lines", async () => {
  await setUp();
  const lines = [1, 16_383, 5, 40_000, 8191, 0, 3].map((length) => ({ version: 1, text: "é".repeat(length) }));
  for (const line of lines) appendLine(storePath("journal"), line);
  expect([...linesFromEnd(storePath("journal"))]).toEqual(lines.toReversed());
});

describe("notes", () => {
  it("are taken newest first, each once, and only in their own directory", async () => {
    const { box } = await setUp();
    vi.useFakeTimers({ toFake: ["Date"] });
    box.git("init");
    for (const text of ["stale", "first", "second"]) {
      keepNote(box.project, { text, goal: `${text} goal` });
      vi.advanceTimersByTime(text === "stale" ? NOTE_MINUTES * 60_000 : 1000);
    }
    expect(takeNote(join(box.project, "web"))).toBeUndefined();
    expect([1, 2, 3].map(() => takeNote(box.project))).toMatchObject([
      { text: "second", goal: "second goal" },
      { text: "first" },
      undefined,
    ]);
    expect(listNotes(box.project).map(({ state }) => state)).toEqual(["used", "used", "expired"]);
  });

  it("and the pause of version 0.1 still hold", async () => {
    const { box } = await setUp();
    const note = { version: 1, directory: box.project, createdAt: Date.now(), text: "old" };
    box.file(earlierPath("notes", hashedName(box.project), `${note.createdAt}-ab.waiting.json`), JSON.stringify(note));
    box.file(earlierPath("paused"), "");
    expect([takeNote(box.project), isPaused()]).toEqual([note, true]);
    setPaused(false);
    expect(isPaused()).toBe(false);
  });
});
