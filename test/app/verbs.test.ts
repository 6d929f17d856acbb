// The verbs on the plainest host: one that keeps everything in the store, and cannot open a session.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { runAutomatic, skipReason } from "../../lib/app/auto/checkpoints.ts";
import { stopReason } from "../../lib/app/auto/stop-rules.ts";
import type { Host } from "../../lib/app/host.ts";
import { announceNote, announceOpenWork, receiveNote } from "../../lib/app/notes.ts";
import { runCommand } from "../../lib/app/run.ts";
import { loadSettings } from "../../lib/app/settings.ts";
import { StoredSession } from "../../lib/app/stored-session.ts";
import { writeStory } from "../../lib/app/write-story.ts";
import { handoffIdIn } from "../../lib/core/document/locate.ts";
import { Store } from "../../lib/store/store.ts";
import { STORY } from "../support/model-server.ts";
import { record } from "../support/record-builder.ts";

const DECIDED = STORY.replace("## Task", "### Decisions\n\n- Stream the rows, since reports are large.\n\n## Task");

function project() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "handnote-verbs-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  return cwd;
}

/** Each command gets a host of its own, as each of Codex's hooks does. */
function openSession(cwd = project(), story = DECIDED) {
  const log = record(cwd).user("Add CSV export.").write("export.ts").assistant("The parser is done.");
  const [id, remarks, requests] = [randomUUID(), [] as string[], [] as string[]];
  const writer = async (request: string) => {
    requests.push(request);
    await new Promise((resolve) => setTimeout(resolve, 20));
    return story;
  };
  const host = (extra: Partial<Host> = {}): Host => {
    const store = new Store((text) => remarks.push(text));
    const read = structuredClone(log.record);
    return {
      cwd,
      store,
      session: new StoredSession(store, { ...read, source: { ...read.source, id } }),
      commandName: (verb) => `$handoff:${verb || "checkpoint"}`,
      newSessionCommand: "/clear",
      settings: () => loadSettings({}),
      notify: (text) => remarks.push(text),
      writer: { name: () => "model", write: async (input) => ({ draft: await writeStory(input, { writer }) }) },
      ...extra,
    };
  };
  const run = (typed: string, extra?: Partial<Host>) => runCommand(host(extra), typed);
  const text = async (typed = "copy", extra?: Partial<Host>) => (await run(typed, extra)).output ?? "";
  return { cwd, log, remarks, requests, host, run, text };
}

it("writes one story for commands that run at once, reuses it, and quotes it once the session has moved on", async () => {
  const { log, requests, text, run } = openSession();
  const [first, second] = await Promise.all([text(), text()]);
  expect([second, requests.length]).toEqual([first, 1]);

  log.user("haiku", { isAside: true }).bash("handnote --copy", "Copied.", 0, { by: "user" });
  expect(handoffIdIn(await text("copy", { writer: undefined }))).toBe(handoffIdIn(first));

  log.user("Now the tests.").assistant("Written.");
  const later = await run("copy", { writer: undefined });
  expect(later.message).toContain("facts only");
  expect(later.output).toContain("Write the exporter");
  expect(await text("status")).toMatch(/out of date, .*\$handoff:checkpoint writes a new one/);
});

it("does not quote a story of a branch that was rewound", async () => {
  const { log, text } = openSession();
  log.user("Try another way.").assistant("Tried.");
  await text();
  log.record.steps.splice(-2);
  expect(await text("copy --no-model")).not.toContain("Write the exporter");
});

it("stores the text as the user edited it", async () => {
  const { host, text } = openSession();
  const dialogs = {
    select: async () => undefined,
    edit: async (_: string, draft: string) => draft.replace("parser", "lexer"),
  };
  const edited = await text("copy --review", { dialogs });
  expect(edited).toContain("The lexer is done");
  expect([host().store.byId(handoffIdIn(edited) ?? "")?.text, await text("show")]).toEqual([edited, edited]);
});

it("delivers the handoff when the store cannot be written", async () => {
  const { cwd, remarks, text } = openSession();
  const home = process.env.HANDNOTE_HOME;
  onTestFinished(() => void Object.assign(process.env, { HANDNOTE_HOME: home }));
  writeFileSync(join(cwd, "file"), "");
  process.env.HANDNOTE_HOME = join(cwd, "file/store");
  expect(await text()).toContain("Write the exporter");
  expect(await text("continue")).toContain("Write the exporter");
  expect(remarks.join("\n")).toMatch(/not stored.*a file is in the way/);
});

it("lists the ledger, and removes any item by its id, also from a story that is reused", async () => {
  const { run, text, host } = openSession();
  await run("pin Never touch vendor/.");
  await run("");
  const listed = await text("ledger");
  expect(listed).toMatch(/Rules:\n {2}\w{8} {2}user {3}\d{4}-\d\d-\d\d {2}pinned +Never touch vendor/);
  const id = /(\w{8}) {2}model .* active +Stream the rows/.exec(listed)?.[1] ?? "";
  expect((await run(`unpin [${id.toUpperCase()}]`)).message).toContain("Stream the rows");
  expect(await text("ledger")).toMatch(new RegExp(`No longer carried:\\n {2}${id} .* removed`));

  const last = await text("copy --last");
  expect([last.includes("Stream the rows"), last.includes("Never touch vendor/.")]).toEqual([false, true]);
  expect(host().store.byId(handoffIdIn(last) ?? "")?.items).toContainEqual(
    expect.objectContaining({ id, state: "removed" }),
  );
  expect(await text()).not.toContain("Stream the rows");
});

it("continues by a note that comes in once, and tells a new session of work that nobody took up", async () => {
  const { run, host } = openSession();
  await run("copy ship it");
  expect(announceOpenWork(host())).toMatch(/"ship it" \(just now\)\. \$handoff:resume/);
  expect((await run("continue ship it")).message).toContain("Type /clear");
  expect(announceNote(host(), false)).toContain('"ship it"');
  expect(await receiveNote(host())).toContain("Write the exporter");
  expect([await receiveNote(host()), announceOpenWork(host())]).toEqual([undefined, undefined]);
});

it("gives an addressed note only to the session that it is meant for", async () => {
  const { run, host } = openSession();
  await run("continue", { noteAddress: () => ({ terminal: 7 }) });
  const takenBy = (terminal: number) => receiveNote(host(), undefined, (address) => address.terminal === terminal);
  expect([announceNote(host(), false), await receiveNote(host()), await takenBy(8)]).toEqual(Array(3).fill(undefined));
  expect(await takenBy(7)).toContain("Write the exporter");
});

it("says when saved work is uncommitted or unpushed", async () => {
  const { cwd, run } = openSession();
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], { cwd, stdio: "pipe" });
  git("init");
  writeFileSync(join(cwd, "export.ts"), "");
  expect((await run("save")).message).toContain("uncommitted changes in 1 file");
  git("add", "export.ts");
  git("commit", "-m", "Add the export");
  expect((await run("save")).message).toMatch(/has commits that are not pushed: .* until you push\./);
  git("update-ref", "refs/remotes/origin/main", "HEAD");
  expect((await run("save")).message).not.toContain("will lack");
});

it("merges a file and an id, and does not start a stranger's file unread", async () => {
  const one = openSession();
  const other = openSession(
    one.cwd,
    DECIDED.replace("Add CSV export to", "Speed up").replace("Stream the rows", "Cache totals"),
  );
  await one.run("pin Never touch vendor/.");
  await one.run('save "my export.md"');
  const id = handoffIdIn(await other.text()) ?? "";
  const opened: Parameters<NonNullable<Host["openSession"]>>[0][] = [];
  const resume = (names: string) => one.run(`resume ${names}`, { openSession: async (next) => void opened.push(next) });

  await resume(`"my export.md" ${id.slice(0, 7)}`);
  for (const part of ["Never touch vendor/.", "Stream the rows", "Cache totals", "Add CSV export", "Speed up"])
    expect(opened[0]?.text).toContain(part);
  expect(opened[0]?.readFirst).toBeUndefined();
  expect(one.host().store.byId(handoffIdIn(opened[0]?.text ?? "") ?? "")?.parents).toContain(id);

  writeFileSync(join(one.cwd, "theirs.md"), readFileSync(join(one.cwd, "my export.md"), "utf8").replace("Never", "Do"));
  await resume(`theirs.md ${id}`);
  expect(opened[1]?.readFirst?.refusal).toContain("No session of yours wrote theirs.md");

  writeFileSync(join(one.cwd, "notes.md"), "Some notes.");
  await expect(resume("my\\ export.md notes.md")).rejects.toThrow(/cannot be merged/);
});

it("makes an automatic checkpoint once, explains the first, and makes none without readable settings", async () => {
  const { host, remarks } = openSession();
  const contextUsage = () => ({ tokens: 150_000, contextWindow: 200_000, percent: 75 });
  const settings = () => loadSettings({ unreadable: [{ path: "settings.json", cause: "a comma" }] });
  expect(skipReason(host({ contextUsage, settings }), "idle")).toBe("the settings cannot be read");
  expect(skipReason(host({ contextUsage }), "idle")).toBeUndefined();
  await runAutomatic(host(), { trigger: "idle", signal: new AbortController().signal });
  expect(remarks).toEqual([expect.stringContaining("Checkpoint saved"), expect.stringContaining("$handoff:pause")]);
  expect(skipReason(host({ contextUsage }), "idle")).toBe("the last checkpoint is up to date");
});

it("stops a chain whose part only read again what its handoff lists", () => {
  const { log, host, cwd } = openSession();
  const link = { id: "x", part: 2, title: "x", requests: [], files: ["export.ts"] };
  log.record.steps.length = 0;
  log.user("", { handoff: "A handoff." }).read(join(cwd, "export.ts")).read(".handoff/x/PLAN.md").bash("make", "", 2);
  expect(stopReason(host(), { link })).toContain("did no work");
  log.read("other.ts");
  expect(stopReason(host(), { link })).toBeUndefined();
  expect(stopReason(host(), { link, startPercent: 31 })).toContain("already starts at 31%");
});
