import { existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, it } from "vitest";
import { STORY, sandbox, smallSession } from "../support/e2e.ts";
import { handnote, standIn } from "../support/programs.ts";
import { PACKAGE } from "../support/sandbox.ts";

const SHELL_TEXT = `Explain $(touch ran), "%PATH%" and 'x'; touch ran`;
/** Prints what it was given, and the file that its arguments name. It has no server, like an old Codex. */
const REPORTER = `const { readFileSync, statSync } = require("fs");
const args = process.argv.slice(2);
if (args[0] === "app-server") process.exit(2);
const path = /\\S+handoff\\.(?:md|js)/.exec(args.join(" "))?.[0];
const given = path ? readFileSync(path, "utf8") : readFileSync(0, "utf8");
const mode = path && statSync(path).mode & 0o077;
console.log(JSON.stringify({ args, cwd: process.cwd(), path, mode, given, inside: process.env.CODEX_THREAD_ID }));`;

async function project() {
  const box = await sandbox();
  box.env.TMPDIR = box.root;
  box.session(smallSession().user(SHELL_TEXT));
  return box;
}

const LONG = `${"漢字を書く".repeat(8400)}END`;

it.for(["pi", "claude", "codex"])("starts %s here, with the handoff whole and not in its arguments", async (name) => {
  const box = await project();
  box.env.CODEX_THREAD_ID = "outer-session";
  standIn(box, name, REPORTER);
  const { stdout } = await handnote(box, "--goal", LONG, "--to", name, "--", "--model", "x");
  const { args, cwd, path, mode, given, inside } = JSON.parse(stdout);
  expect([cwd, inside]).toEqual([box.project, undefined]);
  expect(args.join(" ")).toContain("--model x");
  expect(args.join(" ").length).toBeLessThan(300);
  expect(given).toContain(LONG);
  expect(given).toContain("Explain $(touch ran)");
  expect(mode ?? 0).toBe(0);
  expect([path ?? "", join(box.project, "ran")].filter(existsSync)).toEqual([]);
});

it("reaches real Pi's model whole, and is a handoff at the next hop", async () => {
  const box = await project();
  box.env.PATH += delimiter + join(PACKAGE, "node_modules/.bin");
  expect(await handnote(box, "--goal", LONG, "--to", "pi", "--", "-p")).toMatchObject({ status: 0, stdout: "Done.\n" });
  expect(box.model.turns[0].text).toContain(LONG);
  expect(box.model.turns[0].text).toContain(SHELL_TEXT);
  expect(JSON.parse((await handnote(box, "--json")).stdout).files).toMatchObject([{ path: "src/parser.ts" }]);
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
