import { appendFileSync, existsSync, globSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, it, type TestContext } from "vitest";
import { sandbox, smallSession } from "../support/e2e.ts";
import { nodeBinary, run } from "../support/programs.ts";
import { Registry } from "../support/registry.ts";
import { PACKAGE, type Sandbox } from "../support/sandbox.ts";

/** Each install takes many seconds, so only `npm run test:installs`, before a release, tries every way. */
const triesAll = process.env.npm_lifecycle_event === "test:installs";
const some = <T>(usual: T[], others: T[]) => (triesAll ? [...usual, ...others] : usual);

const registry = new Registry();
beforeAll(() => registry.start(), 300_000);
afterAll(() => registry.stop());

async function cleanHome() {
  const box = await sandbox({
    env: { npm_config_registry: registry.url, npm_config_audit: "false", npm_config_update_notifier: "false" },
  });
  box.load = [];
  return box;
}

async function expectHandoff(box: Sandbox, ...args: string[]) {
  const { stdout, stderr } = await box.print(
    "/handoff:copy",
    ...args,
    ...box.session(smallSession().bash("mv a.ts b.ts")),
  );
  expect(stdout, stderr).toMatch(/^## Context[\s\S]*`b\.ts`[\s\S]*Write the exporter/);
}

it.for(
  some<[string, () => string[]]>(
    [
      ["npm", () => ["npm:pi-handnote"]],
      ["a checkout", () => [PACKAGE]],
    ],
    [
      ["npm, pinned, into the project", () => ["-l", `npm:pi-handnote@${registry.version}`]],
      ["a tarball", () => [`npm:pi-handnote@file:${registry.tarball}`]],
    ],
  ),
)("runs after pi install from %s", async ([, source]) => {
  const box = await cleanHome();
  expect(await box.pi("install", ...source())).toMatchObject({ status: 0 });
  await expectHandoff(box, "--approve");
});

it("is built by pi install from git, and runs the source once that is edited", async () => {
  const box = await cleanHome();
  const { status, stdout, stderr } = await box.pi("install", `git:${registry.gitUrl}`);
  expect([status, stdout + stderr]).toEqual([0, expect.not.stringMatching(/warn|not built/i)]);
  const [entry] = globSync(join(box.agentDir, "git/**/extensions/handoff.ts"));
  const checkout = join(entry, "../..");
  expect(box.git("-C", checkout, "status", "--porcelain", "--", ".", ":!package-lock.json")).toBe("");
  appendFileSync(join(checkout, "dist/pi/start.cjs"), '\nconsole.error("from the bundle");');
  const help = async () => Object.values(await box.print("/handoff help")).join("\n");
  expect(await help()).toContain("from the bundle");
  await expectHandoff(box);

  const verbs = join(checkout, "lib/app/verbs.ts");
  box.file(verbs, box.read(verbs).replace('does: "', 'does: "Edited. '));
  expect(await help()).toContain("Edited. ");
});

it.for(some([], ["npm:pi-handnote"]))("runs as a trial from %s", async (source) => {
  const box = await cleanHome();
  // Offline, Pi skips a trial package that it has not cached. The package itself comes from loopback.
  Object.assign(box.env, { PI_OFFLINE: "0", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" });
  await expectHandoff(box, "-e", source);
});

const PROGRAM = `import { type Handoff, makeHandoff, readSession } from "pi-handnote";
const handoff: Handoff = await makeHandoff(await readSession("pi"), {
  writer: async (request) => \`## Context\\n\\n### Goal\\n\\nExport.\\n\\n## Task\\n\\nRead \${request.length} characters.\`,
});
// @ts-expect-error
handoff.nothing;
console.log(handoff.story.kind, handoff.files.map((file) => file.path).sort().join());`;

describe.for(some([20], [22]))("with no Pi, on Node %i", (major) => {
  async function homeWithNode({ skip }: TestContext) {
    const node = nodeBinary(major);
    if (!node) return skip(`needs Node ${major}, on the PATH or as HANDNOTE_NODE`);
    const box = await cleanHome();
    box.env.PATH = [dirname(node), box.env.PATH].join(delimiter);
    box.session(smallSession().bash("mv a.ts b.ts"));
    return box;
  }

  async function install(box: Sandbox, ...args: string[]) {
    const { status, stderr } = await run(box, "npm", "install", ...args);
    expect(status, stderr).toBe(0);
    // From git the package is built, and npm says that a script ran. With -g it also trips over its own link.
    const npmsOwn = /^npm warn (?:install-scripts|tar TAR_ENTRY_ERROR|tarball|cleanup|using --force).*/gm;
    expect(args.at(-1)?.startsWith("git+") ? stderr.replace(npmsOwn, "") : stderr).not.toMatch(/warn/i);
  }

  async function expectCommand(box: Sandbox, handnote: string) {
    expect(await run(box, handnote, "--version")).toEqual({ status: 0, stdout: `${registry.version}\n`, stderr: "" });
    const first = await run(box, handnote);
    expect(first.stdout, first.stderr).toMatch(/^## Context[\s\S]*Never touch migrations[\s\S]*`b\.ts`/);
    const dist = dirname(realpathSync(resolve(box.project, handnote)));
    expect(readdirSync(dist).filter((name) => name.endsWith(".cache"))).toHaveLength(1);
    const id = /, id ([\da-f]{12})/.exec(first.stdout)?.[1] ?? "";
    const again = await run(box, handnote, "resume", id);
    expect(again).toMatchObject({ stdout: expect.stringContaining(first.stdout.slice(first.stdout.indexOf("###"))) });
    expect(first.stderr + again.stderr).not.toMatch(/warning/i);
  }

  const tarball: [string, () => string] = ["the tarball", () => registry.tarball];
  const git: [string, () => string] = ["a git URL", () => `git+${registry.gitUrl}`];

  it.for(some([tarball], [git]))(
    "has the command and the typed library, from %s",
    { timeout: 300_000 },
    async ([, source], context) => {
      const box = await homeWithNode(context);
      box.file("package.json", '{ "type": "module" }');
      await install(box, source());
      expect(existsSync(join(box.project, "node_modules/@earendil-works"))).toBe(false);
      await expectCommand(box, "node_modules/.bin/handnote");

      box.file("program.ts", PROGRAM);
      const tsc = join(PACKAGE, "node_modules/.bin/tsc");
      expect(await run(box, tsc, "--strict", "--module", "nodenext", "program.ts")).toMatchObject({ status: 0 });
      expect(await run(box, "node", "program.js")).toMatchObject({ stdout: "written b.ts,src/parser.ts\n" });
    },
  );

  it.for(some([tarball], [git]))(
    "has the command after npm install -g, from %s",
    { timeout: 300_000 },
    async ([, source], context) => {
      const box = await homeWithNode(context);
      const prefix = join(box.root, "global");
      await install(box, "-g", "--prefix", prefix, source());
      await expectCommand(box, join(prefix, "bin/handnote"));
      expect(existsSync(join(prefix, "lib/node_modules/pi-handnote/node_modules/clipboardy/index.js"))).toBe(true);
    },
  );
});

it("installs from a git URL without a warning, by way of npm pack", { timeout: 300_000 }, async () => {
  const box = await cleanHome();
  const script = 'npm install -g --prefix global "./$(npm pack --silent "$0")" && global/bin/handnote --version';
  const { status, stdout, stderr } = await run(box, "sh", "-c", script, `git+${registry.gitUrl}`);
  expect([status, stderr, stdout.trim().split("\n").at(-1)]).toEqual([0, "", registry.version]);
});

it("names no registry in the lockfile", () => {
  expect(readFileSync(join(PACKAGE, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
