import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { needs, STORY, sandbox, smallSession, Terminal, until } from "../support/e2e.ts";
import { HANDNOTE, handnote, start } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";

const SHELL_TEXT = "Explain $(touch ran) and `touch ran`; touch ran";
/** Only the end of its child closes the pipe, so `ended` shows that the whole tree went. */
const HANGING = "mkfifo alive; node watch.cjs; sleep 600 > alive & touch started; wait";
const WATCH = `require("child_process")
  .spawn("sh", ["-c", "cat alive; touch ended"], { detached: true, stdio: "ignore" }).unref()`;

async function project() {
  const box = await sandbox();
  box.session(smallSession().user(SHELL_TEXT));
  box.file("story.md", STORY);
  box.file("watch.cjs", WATCH);
  return box;
}

const appears = (box: Sandbox, name: string) => until(() => existsSync(join(box.project, name)));

it("gives the writer its request on standard input, and no shell sees it", async () => {
  const box = await project();
  box.env.HANDNOTE_WRITER = "KEY='two words' cat > request.txt; cat story.md";
  const { stdout, stderr } = await handnote(box, "--goal", SHELL_TEXT);
  expect(stdout).toContain("Write the exporter.");
  expect(stderr).toMatch(/\nWriting the story with cat…\n$/);
  expect(box.read("request.txt")).toContain(SHELL_TEXT);
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

it.for([
  ["with a BOM, colours and CRLF", String.raw`printf '\357\273\277\033[1m'; sed 's/$/\r/' story.md`],
  ["from a writer that leaves a process behind", "sleep 5 & cat story.md"],
  ["after an echo of the request", "cat - story.md"],
  ["at the second try", "test -e tried && cat story.md; touch tried"],
])("takes a reply %s", async ([, writer]) => {
  const { stdout } = await handnote(await project(), "--json", "--writer", writer);
  expect(JSON.parse(stdout)).toMatchObject({
    story: { kind: "written" },
    text: expect.stringContaining("### Status\n\nThe parser is done.\n"),
  });
});

it.for([
  ["fails", "echo 'Usage limit reached' >&2; exit 3", /exited with status 3: Usage limit reached/],
  ["fails after its reply", "cat story.md; exit 1", /exited with status 1/],
  ["is not installed", "no-such-writer", /status 127: .*no-such-writer.*not found/],
  ["is killed", "kill -9 $$", /ended by SIGKILL/],
  ["prints nothing", "true", /empty/],
  ["only echoes the request", "cat", /empty/],
  ["prints no story", "echo Hello", /^: \w+/],
  ["never stops printing", "yes", /over a million characters/],
] as const)("is facts-only, and says why, when the writer %s", async ([, writer, cause]) => {
  const { status, stdout, stderr } = await handnote(await project(), "--writer", writer);
  expect(status).toBe(0);
  expect(stdout).toMatch(/facts-only[\s\S]*`src\/parser\.ts`/i);
  expect(stderr.split("No story was written")[1]).toMatch(cause);
});

it("ends a writer that hangs, with all that it started", async () => {
  const box = await project();
  const { stdout, stderr } = await handnote(box, "--writer", HANGING, "--timeout", "5");
  expect(stderr).toMatch(/timed out: no complete reply within 5 seconds\..*--timeout gives the writer longer/s);
  expect(stdout).toContain("`src/parser.ts`");
  await appears(box, "ended");
});

it.for([
  ["SIGINT", [], 0],
  ["SIGTERM", ["--to", "pi"], 143],
  ["SIGHUP", [], 129],
] as const)("ends the writer on %s, and still prints the facts", async ([signal, args, status]) => {
  const box = await project();
  const { child, exit } = start(box, process.execPath, HANDNOTE, "--writer", HANGING, ...args);
  await appears(box, "started");
  child.kill(signal);
  expect(await exit).toEqual({
    status,
    stdout: expect.stringContaining("`src/parser.ts`"),
    stderr: expect.stringMatching(/No story was written: the writer was interrupted\./),
  });
  await appears(box, "ended");
});

it("shows progress on a terminal, where Ctrl+C skips the story", async (context) => {
  needs(context, "tmux");
  const box = await project();
  const script = `trap : INT; node ${HANDNOTE} --writer 'sleep 600' > handoff.md; echo "status $?"; cat`;
  const terminal = new Terminal(box, { script });
  await terminal.shows(/Writing the story with sleep… [1-9]\d* s \(Ctrl\+C skips the story\)/);
  await terminal.press("C-c");
  expect(await terminal.shows(/was interrupted\..* status 0/)).not.toContain("Writing the story");
  expect(box.read("handoff.md")).toContain("`src/parser.ts`");
});
