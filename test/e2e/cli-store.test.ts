// The built command with its store: when that fails, and between sessions and people.
import { chmodSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { handoffIdIn } from "../../lib/core/document/locate.ts";
import { needs, STORY, sandbox, section, session, smallSession, Terminal } from "../support/e2e.ts";
import { builtCommand } from "../support/hosts.ts";
import { run, standIn } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { activeAgo } from "../support/stored.ts";

const HANDOFF = /^## Context[\s\S]*Write the exporter\.[\s\S]*-->\n$/;
/** Root may write anywhere, unless it gives up that right. */
const AS_A_USER = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] : ["env"];

async function setUp() {
  const box = await sandbox();
  box.git("init");
  box.git("commit", "--allow-empty", "-m", "first");
  box.session(activeAgo(smallSession().bash("npm test", "Tests  1 failed", 1), 60_000));
  const writer = ["--writer", `cat ${box.file(join(box.root, "story.md"), STORY)}`];
  const handnote = (...args: string[]) => run(box, builtCommand(), ...args);
  return { box, writer, handnote, store: join(box.home, ".local/state/handnote") };
}

it("delivers the handoff from a read-only home, and names the cause", async () => {
  const { box, writer } = await setUp();
  chmodSync(box.home, 0o555);
  box.cleanups.push(() => chmodSync(box.home, 0o755));
  const [program, ...drop] = AS_A_USER;
  const handnote = (...args: string[]) => run(box, program, ...drop, builtCommand(), ...args);
  const cause = expect.stringMatching(/state\/handnote: permission was denied.*HANDNOTE_HOME/);
  expect(await handnote(...writer)).toEqual({ status: 0, stdout: expect.stringMatching(HANDOFF), stderr: cause });
  expect(await handnote("save", "NEXT.md")).toMatchObject({ status: 0, stdout: "NEXT.md\n" });
  expect(await handnote("pin", "Use tabs.")).toMatchObject({ status: 1, stderr: cause });
});

it("delivers the handoff when the disk is full or a record is damaged, and loses no other record", async () => {
  const { box, writer, handnote, store } = await setUp();
  await handnote("pin", "Use tabs.");
  const first = (await handnote(...writer)).stdout;
  const delivers = (cause: RegExp) => ({
    status: 0,
    stdout: expect.stringMatching(HANDOFF),
    stderr: expect.stringMatching(cause),
  });

  // No file may grow past 512 bytes, so the record is cut off in the middle.
  const limited = await run(box, "sh", "-c", 'ulimit -f 1; exec "$@"', "sh", builtCommand(), ...writer, "--redo");
  expect(limited).toEqual(delivers(/not stored.*limit on a file's size/));
  // Every write to this device fails as on a full disk.
  const [journal] = globSync(`${store}/v1/repositories/*/handoffs.jsonl`);
  const lines = readFileSync(journal);
  rmSync(journal);
  symlinkSync("/dev/full", journal);
  expect(await handnote(...writer, "--redo")).toEqual(delivers(/not stored.*the disk is full/));
  rmSync(journal);
  box.file(journal, lines);
  expect((await handnote()).stdout).toBe(first);

  const second = handoffIdIn((await handnote(...writer, "--redo")).stdout);
  box.file(`${store}/v1/handoffs/${second}.json`, '{"version":1,"hand');
  expect(await handnote()).toEqual({ ...delivers(new RegExp(`${second}.json is damaged`)), stdout: first });
  expect(first).toContain("Use tabs.");
});

it("asks for one story when two commands run at once, and gives a reused one's facts as JSON", async () => {
  const { box, writer, handnote } = await setUp();
  const slow = ["--json", "--writer", `printf x >> ${box.root}/count; sleep 1; ${writer[1]}`];
  const [one, other] = (await Promise.all([handnote(...slow), handnote(...slow)])).map((e) => JSON.parse(e.stdout));
  expect([box.read(`${box.root}/count`), other]).toEqual(["x", one]);
  expect(one).toMatchObject({
    story: { kind: "written" },
    turn: { state: "unfinished", request: expect.stringContaining("Add CSV export") },
    checks: [{ command: "npm test", result: "failed" }],
  });
});

it("carries on what came in by `!handnote` or by a file's name, until it is forgotten", async () => {
  const { box, handnote, store } = await setUp();
  await handnote("pin", "Use tabs.");
  const { stdout: text } = await handnote();
  box.file("docs/handoffs/api.md", text);
  const logs = [session().shell("handnote", text).user("Go on."), session().user("Continue from docs/handoffs/api.md")];
  const paths = logs.map((log) => box.session(activeAgo(log.assistant("Done."), 0))[1]);
  const rulesOf = async (path: string) => JSON.parse((await handnote(path, "--json")).stdout).rules;
  for (const path of paths) expect(await rulesOf(path)).toContain("Use tabs.");
  expect((await handnote("list")).stdout).toMatch(/continued +Add CSV export/);
  expect((await handnote("recall", "parser")).stdout).toContain("The parser is done.");

  expect((await handnote("forget")).stderr).toContain("3 handoffs");
  expect(globSync(`${store}/v1/{handoffs,sessions,repositories,continued}/*`)).toEqual([]);
  expect(await rulesOf(paths[1])).toEqual([]);
});

function claude(box: Sandbox): void {
  const script = `const fs = require("fs");
    const named = process.argv.slice(2).join(" ").match(/\\/[^\\s"@]+\\.md/)?.[0];
    console.log(process.cwd(), named ? fs.readFileSync(named, "utf8") : fs.readFileSync(0, "utf8"));`;
  standIn(box, "claude", script);
}

it("lets a colleague with no store and no session start from a saved file", async () => {
  const { box, writer, handnote } = await setUp();
  await handnote("save", "NEXT.md", ...writer);
  const colleague = await sandbox();
  colleague.file("docs/handoffs/x.md", `\uFEFF${box.read("NEXT.md").replaceAll("\n", "\r\n")}`);
  claude(colleague);
  const theirs = (...args: string[]) => run(colleague, builtCommand(), ...args);
  expect(await theirs("resume", "docs/handoffs/x.md", "--to", "claude", "--", "-p")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/The workspace differs[\s\S]*not a git repository[\s\S]*Write the exporter/),
  });
  expect((await theirs("list")).stdout).toMatch(/^docs\/handoffs\/x\.md .* open +Add CSV export/);
  expect(JSON.parse((await theirs("docs/handoffs/x.md", "--json")).stdout)).toMatchObject({
    story: { kind: "written" },
    turn: { state: "unfinished" },
    checks: [{ command: "npm test", result: "failed" }],
  });
  expect(section((await theirs("docs/handoffs/x.md", "--goal", "Only the docs")).stdout, "## Task")).toContain(
    "Only the docs",
  );
});

it("works from a subdirectory, and starts the agent where the session worked", async () => {
  const { box } = await setUp();
  claude(box);
  mkdirSync(join(box.project, "src"));
  const inSource = (...args: string[]) => run(box, "env", "-C", "src", builtCommand(), ...args);
  const { stdout } = await inSource("save");
  expect([stdout.startsWith("../docs/handoffs/"), existsSync(join(box.project, "src", stdout.trim()))]).toEqual([
    true,
    true,
  ]);
  expect((await inSource("--to", "claude", "--", "-p")).stdout).toContain(`${box.project} ## Context`);
  expect((await inSource("list")).stdout).toContain("continued");
});

it("asks on a terminal when several sessions were active, with a preview", async (context) => {
  needs(context, "tmux");
  const { box } = await setUp();
  box.session(activeAgo(session().user("Réparer le café").assistant("Done."), 1000));
  const script = `${builtCommand()} save NEXT.md; echo "status $?"; ${builtCommand()}; echo "then $?"; cat`;
  const terminal = new Terminal(box, { script }, 80, 24);
  expect(await terminal.shows(/Which one\?.*Last request: Réparer le café/)).not.toContain("Failing");
  await terminal.type("CSV export");
  await terminal.shows(/1 match.*Last request: Add CSV export.*Failing: npm test/);
  await terminal.press("Enter");
  await terminal.shows(/status 0.*Search/);
  expect(box.read("NEXT.md")).toContain("`src/parser.ts`");
  await terminal.press("C-c");
  await terminal.shows(/Cancelled\. then 130/);
});
