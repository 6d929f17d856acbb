import { chmodSync, rmSync } from "node:fs";
import { expect, it } from "vitest";
import { inTurn, needs, Rpc, sandbox, section, smallSession, Terminal, until } from "../support/e2e.ts";

it("lists what a script changed and committed, and marks a reused check stale after the user's edit", async () => {
  const box = await sandbox();
  box.file("package.json", JSON.stringify({ scripts: { test: "true" } }));
  box.file("api/types.ts", "old");
  const commit = "git -c user.name=test -c user.email=test@example.invalid commit -qam 'Regenerate types'";
  chmodSync(box.file("codegen.sh", `echo new > api/types.ts; ${commit}; echo new > api/client.ts`), 0o755);
  box.git("init");
  box.git("add", ".");
  box.git("commit", "-m", "first");
  box.file("mine.txt", "dirty before");
  box.model.onTurn = inTurn(
    { calls: [{ name: "bash", args: { command: "./codegen.sh" } }] },
    { calls: [{ name: "bash", args: { command: "npm test" } }] },
    "Done.",
  );
  const pi = new Rpc(box);
  await pi.turn("Regenerate the types.");
  const copy = () => pi.command("/handoff:copy").then(() => pi.handoff());
  await pi.command("/handoff save");
  const first = await copy();
  expect(section(first, "### Changed")).toBe("- `api/client.ts`\n- `api/types.ts`");
  expect(section(first, "### Checks")).toBe("- `npm test`: passed");
  expect(section(first, "### Repository")).toMatch(
    /oldest first:\n {2}- `\w+` `Regenerate types`: not pushed\n- Session.*\n- Log: `~\/.*\.jsonl`/,
  );

  const requests = box.model.requests.length;
  box.file("api/types.ts", "broken in the editor");
  expect(section(await copy(), "### Checks")).toBe("- `npm test`: passed, stale (files changed since)");
  expect(box.model.requests).toHaveLength(requests);
});

it("names the cause when the project's directory was deleted under it", async () => {
  const box = await sandbox();
  const pi = new Rpc(box, ...box.session(smallSession()));
  await pi.command("/handoff status");
  rmSync(box.project, { recursive: true });
  await pi.command("/handoff:copy");
  expect(await pi.handoff()).toContain("- Git: the directory no longer exists");
  await pi.command("/handoff save");
  expect(pi.notices.at(-1)).toMatch(/no longer exists: it was deleted or moved/);
  await pi.command("/handoff park");
  expect(pi.notices.at(-1)).toContain("directory no longer exists");
});

it.for([
  [80, "light"],
  [130, "dark"],
] as const)("keeps drift on screen after a long paste, at %s columns, %s", async ([columns, theme], context) => {
  needs(context, "tmux");
  const box = await sandbox({ settings: { theme } });
  box.file("src/parser.ts", "old");
  box.git("init");
  box.git("add", ".");
  box.git("commit", "-m", "first");
  box.file("src/parser.ts", "new");
  const { stdout: copied } = await box.print("/handoff:copy", ...box.session(smallSession()));
  box.git("stash");
  box.git("checkout", "-b", "other");
  for (const subject of ["Add the tax table", "Round half up"]) box.git("commit", "--allow-empty", "-m", subject);
  box.model.onTurn = inTurn(`${"A long reply.\n\n".repeat(30)}The end.`, "Second reply.");

  const terminal = new Terminal(box, [], columns, 24);
  await terminal.shows(/main/);
  await terminal.paste(copied);
  await terminal.press("Enter");
  const screen = await terminal.shows(/The end\./);
  expect(screen).toMatch(
    /Branch: was main, is now other.*stashed in stash@\{0\}: src\/parser\.ts.*"Round half up", "Add the tax table"/,
  );
  await terminal.submit("Go on.");
  await terminal.shows(/Second reply/);
  await until(() => !terminal.screen().includes("Branch: was"));
});
