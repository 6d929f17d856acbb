import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { sandbox, smallSession } from "../support/e2e.ts";
import { PACKAGE, type Sandbox } from "../support/sandbox.ts";

const work = mkdtempSync(join(tmpdir(), "handnote-install-"));
const run = (program: string, args: string[], cwd = work) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
const packages = new Map<string, Record<string, object>>();
let url = "";

/** A registry of this package and its installed dependencies, and a git remote, so that no test needs the network. */
const server = createServer((request, response) => {
  const path = decodeURIComponent(new URL(request.url ?? "", url).pathname.slice(1));
  const versions = packages.get(path);
  if (versions)
    response.end(JSON.stringify({ name: path, versions, "dist-tags": { latest: Object.keys(versions)[0] } }));
  else if (/\.tgz$|\.git\//.test(path) && existsSync(join(work, path))) response.end(readFileSync(join(work, path)));
  else response.writeHead(404).end("{}");
});

function publish(manifest: { name: string; version: string }, file: string) {
  const integrity = `sha512-${createHash("sha512")
    .update(readFileSync(join(work, file)))
    .digest("base64")}`;
  packages.set(manifest.name, {
    ...packages.get(manifest.name),
    [manifest.version]: { ...manifest, dist: { tarball: `${url}/${file}`, integrity } },
  });
}

beforeAll(async () => {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const json = (...path: string[]) => JSON.parse(readFileSync(join(PACKAGE, ...path), "utf8"));
  const tarball = run("npm", ["pack", "--silent", "--pack-destination", work], PACKAGE).trim();
  publish(json("package.json"), tarball);
  run("tar", ["xzf", tarball]);

  const lock = json("package-lock.json");
  Object.entries<{ dev?: boolean; peer?: boolean; integrity?: string }>(lock.packages).forEach(
    ([path, locked], index) => {
      if (!path || locked.dev || !existsSync(join(PACKAGE, path))) return;
      run("tar", [
        "czf",
        `${index}.tgz`,
        "--exclude=node_modules",
        "-C",
        join(PACKAGE, path, ".."),
        path.split("/").at(-1) ?? "",
      ]);
      publish(json(path, "package.json"), `${index}.tgz`);
      // Packed anew, the tarball has another checksum.
      locked.integrity = undefined;
    },
  );

  const source = join(work, "source");
  cpSync(join(work, "package"), source, { recursive: true });
  cpSync(join(PACKAGE, ".npmrc"), join(source, ".npmrc"));
  writeFileSync(join(source, "package-lock.json"), JSON.stringify(lock));
  const git = (...args: string[]) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], source);
  mkdirSync(join(work, "owner"));
  for (const command of [
    "init",
    "add .",
    "commit -m release",
    "tag v0.1.0",
    "clone --bare . ../owner/pi-handnote.git",
    "-C ../owner/pi-handnote.git update-server-info",
  ])
    git(...command.split(" "));
});

afterAll(() => {
  server.close();
  rmSync(work, { recursive: true, force: true });
});

async function cleanHome() {
  const box = await sandbox({
    env: { npm_config_registry: url, npm_config_audit: "false", npm_config_update_notifier: "false" },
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

it.for([
  ["npm", () => ["npm:pi-handnote"]],
  ["npm, pinned, into the project", () => ["-l", "npm:pi-handnote@0.1.0"]],
  ["a tarball", () => [`npm:pi-handnote@file:${work}/pi-handnote-0.1.0.tgz`]],
  ["git", () => [`git:${url}/owner/pi-handnote.git`]],
] as const)("runs after pi install from %s", async ([, source]) => {
  const box = await cleanHome();
  expect(await box.pi("install", ...source())).toMatchObject({ status: 0 });
  await expectHandoff(box, "--approve");
});

it("runs as a trial from npm", async () => {
  const box = await cleanHome();
  // Offline, Pi skips a trial package that it has not cached. The package itself comes from loopback.
  Object.assign(box.env, { PI_OFFLINE: "0", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" });
  await expectHandoff(box, "-e", "npm:pi-handnote");
});

it("runs the demo with no model, and with one", async () => {
  for (const [model, expected] of [
    [false, /without a model/],
    [{}, /Write the exporter/],
  ] as const) {
    const box = await sandbox({ model });
    const stdout = await new Promise((resolve) =>
      execFile(process.execPath, [join(PACKAGE, "demo/run.ts")], { env: box.env }, (_error, out) => resolve(out)),
    );
    expect(stdout).toMatch(expected);
    expect(stdout).toMatch(/`npm test`: failed[\s\S]*### Deleted\n\n- `src\/tsv\.ts`/);
  }
});
