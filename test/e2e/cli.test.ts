import { appendFileSync } from "node:fs";
import { expect, it } from "vitest";
import { needs, sandbox, session, smallSession, startDisplay, Terminal } from "../support/e2e.ts";
import { HANDNOTE, handnote, standIn } from "../support/programs.ts";
import { activeAgo } from "../support/stored.ts";

const ON_A_TERMINAL = { script: `node ${HANDNOTE}; echo "status $?"; cat` };

async function twoSessions() {
  const box = await sandbox();
  const [, older] = box.session(activeAgo(session().user("Rename the billing module.").write("billing.ts"), 7_300_000));
  return { box, older, newer: box.session(activeAgo(smallSession(), 0))[1] };
}

it("prints the newest session's handoff alone into a pipe, and says which it took", async () => {
  const { box, newer } = await twoSessions();
  const before = box.read(newer);
  const { status, stdout, stderr } = await handnote(box);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^## Context\n[\s\S]*`src\/parser\.ts`[\s\S]*-->\n$/);
  expect(stderr).toMatch(/^Pi session [\da-f-]{13}, [^:]+: Add CSV export[^\n]*\nThe handoff is facts-only/);
  expect(box.read(newer)).toBe(before);
});

it("lists sessions with ids that it takes back", async () => {
  const { box, older } = await twoSessions();
  const rows = (await handnote(box, "list")).stdout.trimEnd().split("\n");
  expect(rows).toEqual([
    expect.stringMatching(/ {2}pi {2}(?:just now|\d+ seconds ago) +open {2}Add CSV export/),
    expect.stringMatching(/ {2}pi {2}2 hours ago +open {2}Rename the billing module\.$/),
  ]);
  expect((await handnote(box, rows[1].split(" ")[0])).stdout).toContain("`billing.ts`");
  expect(JSON.parse((await handnote(box, "list", "--json")).stdout)[1]).toMatchObject({ agent: "pi", path: older });
});

it("prints JSON, with a note on a line that is still being written", async () => {
  const { box, newer } = await twoSessions();
  appendFileSync(newer, '{"type":"message","id":"torn');
  const { stdout, stderr } = await handnote(box, "--json", "--goal", "Ship it");
  expect(JSON.parse(stdout)).toMatchObject({
    version: 1,
    session: { agent: "pi", path: newer },
    text: expect.stringContaining("Ship it"),
    story: { kind: "skipped" },
    files: [{ path: "src/parser.ts", state: "changed" }],
    warnings: [expect.stringContaining("unfinished last line")],
  });
  expect(stderr).toContain("unfinished last line");
});

it.for([
  [[], 1, /Found no session for .*project\. Looked in .*\.pi\/agent\/sessions.*\.claude\/projects.*\.codex\/sessions/],
  [["list"], 1, /Found no session/],
  [["codex"], 1, /Found no Codex session/],
  [["notes.md"], 1, /notes\.md: it is not a session log/],
  [["gone.jsonl"], 1, /gone\.jsonl: there is no such file/],
  [["."], 1, /it is a folder/],
  [["cursor"], 1, /"cursor" is not an agent/],
  [["empty.jsonl"], 1, /this session is empty(?!.*\/resume)/],
  [["lsit"], 1, /Did you mean handnote list\?/],
  [["--nope"], 2, /no option --nope\. See handnote --help/],
] as const)("answers %j with status %i and the cause", async ([args, status, cause]) => {
  const box = await sandbox();
  box.file("notes.md", "# Notes\n");
  box.file("empty.jsonl", session().jsonl(box.project, "empty"));
  expect(await handnote(box, ...args)).toEqual({ status, stdout: "", stderr: expect.stringMatching(cause) });
});

it("names every option in its help", async () => {
  const { status, stdout } = await handnote(await sandbox(), "--help");
  expect(status).toBe(0);
  for (const word of ["list", "--goal", "--writer", "--brief", "--json", "--to", "--timeout", "--input-tokens"])
    expect(stdout).toContain(word);
});

it.for(["X11", "Wayland with a broken wl-copy"])("copies to the clipboard of %s", async (kind, context) => {
  needs(context, "tmux", "Xvfb", "xclip");
  const { box } = await twoSessions();
  const display = await startDisplay(box);
  if (kind !== "X11") {
    box.env.WAYLAND_DISPLAY = "wayland-test";
    standIn(box, "wl-copy", "process.exit(1)");
  }
  const screen = await new Terminal(box, ON_A_TERMINAL).shows(/status 0/);
  expect(screen).toMatch(/Copied the handoff \([\d.]+ kB, 1 file; facts only\)/);
  expect(screen).not.toContain("## Context");
  expect(await display.clipboard()).toMatch(/^## Context[\s\S]*`src\/parser\.ts`[\s\S]*-->$/);
});

it("without a clipboard, offers the handoff to the terminal and keeps a file", async (context) => {
  needs(context, "tmux");
  const { box } = await twoSessions();
  box.env.TMPDIR = box.root;
  const terminal = new Terminal(box, ON_A_TERMINAL);
  const [, path] = /went to your terminal.* kept in (\S+) status 0/.exec(await terminal.shows(/status 0/)) ?? [];
  expect(box.read(path)).toMatch(/^## Context/);
  expect(`${terminal.tmux("show-buffer")}\n`).toBe(box.read(path));
});
