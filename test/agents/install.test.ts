import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { built, CODEX_CONFIG, sandboxWithPlugins } from "../support/codex-plugin.ts";
import { sandbox } from "../support/e2e.ts";
import { run, standIn } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";

const dist = built("command", "codex", "claude-code");
const CLAUDE_SETTINGS = "../.claude/settings.json";
const handnote = (box: Sandbox, from: string, ...args: string[]) =>
  run(box, process.execPath, join(from, "handnote.cjs"), ...args);

it("installs in both agents from a package that then goes away, updates, and leaves the configuration as it was", async () => {
  const box = await sandboxWithPlugins();
  box.file(CLAUDE_SETTINGS, `${JSON.stringify({ model: "opus", enabledPlugins: {} }, null, 2)}\n`);
  box.file(CODEX_CONFIG, `# Mine\n${box.read(CODEX_CONFIG)}`);
  const configuration = () => [CODEX_CONFIG, CLAUDE_SETTINGS].map((path) => box.read(path));
  const before = configuration();
  const listed = async (program: string) => (await run(box, program, "plugin", "list", "--json")).stdout;

  // An older package, which its user had registered in place.
  const older = join(box.root, "npx cache");
  cpSync(dist, older, { recursive: true });
  for (const manifest of ["codex/.codex-plugin", "claude-code/.claude-plugin"]) {
    const path = join(older, "plugins", manifest, "plugin.json");
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), version: "0.0.1" }));
  }
  await run(box, "codex", "plugin", "marketplace", "add", join(older, "plugins/codex"));
  await run(box, "claude", "plugin", "marketplace", "add", join(older, "plugins/claude-code"));
  const first = await handnote(box, older, "install");
  expect(first).toMatchObject({ status: 0, stderr: "" });
  expect(first.stdout).toMatch(
    /Claude Code: installed.*Codex: installed.*not trusted yet.*50 minutes.*70% full.*one request/s,
  );
  rmSync(older, { recursive: true });
  expect(configuration().join()).not.toContain("npx cache");

  // While its hooks are not trusted, a command only explains itself.
  await run(box, "codex", "exec", "$handoff:copy delete the branch");
  expect(box.model.turns[0].text).toContain("not a task for the model, and it did not run");
  expect(box.model.turns[0].text).not.toContain("handoff:pin");

  const second = await handnote(box, dist, "install");
  expect(second.stdout).toMatch(/Claude Code: updated.*Codex: updated/s);
  for (const program of ["claude", "codex"]) expect(await listed(program)).toMatch(/"version": "[\d.]+-h[\da-f]+"/);

  expect(await handnote(box, dist, "uninstall")).toMatchObject({ status: 0, stderr: "" });
  // Claude Code had the marketplace's key before our install, from the line above.
  expect(configuration().map((text) => text.replace(/,\s*"extraKnownMarketplaces": \{\}/, ""))).toEqual(before);
  for (const home of [".codex", ".claude"]) expect(existsSync(join(box.home, home, "handnote-plugin"))).toBe(false);
  expect((await handnote(box, dist, "uninstall", "Claude", "Code")).stdout).toBe(
    "Claude Code: the plugin is not installed.\n",
  );
});

it("leaves no file in a home that had no settings, and changes nothing where the plugin could not run", async () => {
  const box = await sandboxWithPlugins();
  box.file(CODEX_CONFIG, box.read(CODEX_CONFIG).replace("features = {", "features = { hooks = false,"));
  const before = box.read(CODEX_CONFIG);
  const { status, stdout, stderr } = await handnote(box, dist, "install");
  expect([status, box.read(CODEX_CONFIG)]).toEqual([1, before]);
  expect(stderr).toContain('Run "codex features enable hooks"');
  expect(stdout).toContain("Claude Code: installed");
  await handnote(box, dist, "uninstall", "claude");
  expect(existsSync(join(box.project, CLAUDE_SETTINGS))).toBe(false);
});

it("says what is missing, too old or failing", async () => {
  const box = await sandbox();
  box.env.PATH = join(box.root, "bin");
  const fails = async (message: RegExp, ...args: string[]) => {
    const { status, stderr } = await handnote(box, dist, "install", ...args);
    expect([stderr, status === 0]).toEqual([expect.stringMatching(message), false]);
  };
  await fails(/no "claude" and no "codex" on your PATH\. Install Claude Code \(npm install -g/);
  await fails(/takes claude or codex, not "pi".*pi install/, "pi");
  standIn(box, "codex", 'console.log("codex-cli 0.99.0")');
  await fails(/no "claude" on your PATH/, "claude");
  await fails(/there is no "node" on your PATH/);
  standIn(box, "node", 'console.log("v18.20.0")');
  await fails(/Node\.js 20 or later, and the "node" on your PATH is 18\.20\.0/);
  standIn(box, "node", 'console.log("v20.0.0")');
  await fails(/Codex: version 0\.99\.0 is too old.*Update it/, "Codex");
  const refusing = 'if (process.argv[3] === "add") throw "not allowed by your organisation"; console.log("1.0.0")';
  standIn(box, "codex", refusing);
  await fails(/"codex plugin add handoff@handnote" failed: .*not allowed by your organisation/);
  expect(existsSync(join(box.home, ".codex/handnote-plugin"))).toBe(false);
});
