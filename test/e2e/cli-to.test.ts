import { existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, it } from "vitest";
import { needs, STORY, sandbox, smallSession, Terminal } from "../support/e2e.ts";
import { HANDNOTE, handnote, standIn } from "../support/programs.ts";
import { PACKAGE } from "../support/sandbox.ts";

const SHELL_TEXT = `Explain $(touch ran), "%PATH%" and 'x'; touch ran`;
/** Prints what it was given, and the file that its prompt names. */
const REPORTER = `const args = process.argv.slice(2);
const path = /^(?:@|Read the whole of )(\\S+)/.exec(args.at(-1))?.[1];
console.log(JSON.stringify({ args, cwd: process.cwd(), path, file: path && require("fs").readFileSync(path, "utf8") }));`;

async function project() {
  const box = await sandbox();
  box.env.TMPDIR = box.root;
  box.session(smallSession().user(SHELL_TEXT));
  return box;
}

const LONG = `${"work ".repeat(9000)}END`;

it.for(["pi", "claude", "codex"])("starts %s here, with a long handoff whole as its prompt", async (name) => {
  const box = await project();
  standIn(box, name, REPORTER);
  const goal = ["--goal", LONG];
  const { args, cwd } = JSON.parse((await handnote(box, ...goal, "--to", name, "--", "--model", "x")).stdout);
  expect(cwd).toBe(box.project);
  expect(args).toEqual(["--model", "x", "--", (await handnote(box, ...goal)).stdout.trimEnd()]);
  expect(args[3].length).toBeGreaterThan(45_000);
  expect(args[3]).toContain(SHELL_TEXT);
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

const TOO_LONG = `${"漢字を書く".repeat(8400)}END`;

it("names a file, for as long as the agent runs, when the handoff is too long for an argument", async () => {
  const box = await project();
  standIn(box, "codex", REPORTER);
  const { path, file } = JSON.parse((await handnote(box, "--goal", TOO_LONG, "--to", "codex")).stdout);
  expect(file).toContain(TOO_LONG);
  expect(existsSync(path)).toBe(false);
});

it.for([
  ["an argument", LONG],
  ["a file", TOO_LONG],
])("reaches real Pi's model as %s, and is a handoff at the next hop", async ([, goal]) => {
  const box = await project();
  box.env.PATH += delimiter + join(PACKAGE, "node_modules/.bin");
  expect(await handnote(box, "--goal", goal, "--to", "pi", "--", "-p")).toMatchObject({ status: 0, stdout: "Done.\n" });
  expect(box.model.turns[0].text).toContain(goal);
  expect(JSON.parse((await handnote(box, "list", "--json")).stdout)).toHaveLength(2);
  expect(JSON.parse((await handnote(box, "--json")).stdout).files).toMatchObject([{ path: "src/parser.ts" }]);
});

it("hands the terminal to Pi, and gets it back when Pi quits", async (context) => {
  needs(context, "tmux");
  const box = await project();
  box.env.PATH += delimiter + join(PACKAGE, "node_modules/.bin");
  const terminal = new Terminal(box, { script: `node ${HANDNOTE} --to pi; echo "status $?"; cat` });
  await terminal.shows(/Done\./);
  await terminal.submit("/quit");
  await terminal.shows(/status 0/);
  expect(box.model.turns[0].text).toContain("`src/parser.ts`");
});

it.for([
  ["is not installed", undefined, 1, /Could not start Codex.*there is no "codex" on your PATH/],
  ["fails", "process.exit(7)", 7, /Codex exited with status 7/],
] as const)("keeps the story when the agent %s", async ([, script, status, cause]) => {
  const box = await project();
  box.env.PATH = box.project;
  if (script) standIn(box, "codex", script);
  const exit = await handnote(box, "--to", "codex", "--writer", `echo '${STORY}'`);
  expect(exit).toMatchObject({ status, stderr: expect.stringMatching(cause) });
  const path = /kept in (\S+)/.exec(exit.stderr)?.[1] ?? "";
  expect(box.read(path)).toContain("Write the exporter.");
  expect(statSync(path).mode & 0o077).toBe(0);
});
