import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { PACKAGE } from "./sandbox.ts";

/** The other dev dependencies, Pi among them, are hundreds of megabytes that no build reads. */
const BUILD_TOOLS = /(?:^|\/)@?(?:rolldown|oxc-project|typescript|modelcontextprotocol|opentelemetry)(?:\/|$)/;
const NOT_IN_GIT = /^(?:node_modules|dist|\.git)$/;

const json = (...path: string[]) => JSON.parse(readFileSync(join(PACKAGE, ...path), "utf8"));

/** A registry of this package and its installed dependencies, and a git remote, so that no test needs the network. */
export class Registry {
  readonly version: string = json("package.json").version;
  url: string = "";
  gitUrl: string = "";
  tarball: string = "";
  private readonly work: string = mkdtempSync(join(tmpdir(), "handnote-registry-"));
  private readonly source: string = join(this.work, "source");
  private readonly packages = new Map<string, Record<string, object>>();
  private readonly server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", this.url).pathname.slice(1));
    const [versions, file] = [this.packages.get(path), join(this.work, path)];
    if (versions)
      response.end(JSON.stringify({ name: path, versions, "dist-tags": { latest: Object.keys(versions)[0] } }));
    else if (/\.tgz$|\.git\//.test(path) && existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end("{}");
  });

  async start(): Promise<void> {
    await new Promise<void>((resolve) => this.server.listen(0, "127.0.0.1", resolve));
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    // A copy, since packing rebuilds dist/.
    cpSync(PACKAGE, this.source, { recursive: true, filter: (path) => !NOT_IN_GIT.test(basename(path)) });
    this.publishPackage();
    this.publishDependencies();
    this.publishRepository();
  }

  stop(): void {
    this.server.close();
    rmSync(this.work, { recursive: true, force: true });
  }

  private publishPackage(): void {
    symlinkSync(join(PACKAGE, "node_modules"), join(this.source, "node_modules"));
    const file = this.run("npm", "pack", "--silent", "--pack-destination", this.work).trim();
    rmSync(join(this.source, "node_modules"));
    this.publish(json("package.json"), file);
    this.tarball = join(this.work, file);
  }

  private publishDependencies(): void {
    const [manifest, lock] = [json("package.json"), json("package-lock.json")];
    const tools = Object.entries(manifest.devDependencies).filter(([name]) => BUILD_TOOLS.test(name));
    manifest.devDependencies = lock.packages[""].devDependencies = Object.fromEntries(tools);
    const needed = Object.entries<{ dev?: boolean; integrity?: string }>(lock.packages).filter(
      ([path, { dev }]) => !dev || BUILD_TOOLS.test(path),
    );
    lock.packages = Object.fromEntries(needed);
    needed.forEach(([path, locked], index) => {
      if (!path || !existsSync(join(PACKAGE, path))) return;
      const [file, parent] = [`${index}.tgz`, join(PACKAGE, dirname(path))];
      this.run("tar", "czf", join(this.work, file), "--exclude=node_modules", "-C", parent, basename(path));
      this.publish(json(path, "package.json"), file);
      // Packed anew, the tarball has another checksum.
      locked.integrity = undefined;
    });
    writeFileSync(join(this.source, "package.json"), JSON.stringify(manifest));
    writeFileSync(join(this.source, "package-lock.json"), JSON.stringify(lock));
  }

  private publishRepository(): void {
    const remote = "../owner/pi-handnote.git";
    for (const command of [
      "init",
      "add .",
      "commit -m release",
      `clone --bare . ${remote}`,
      `-C ${remote} update-server-info`,
    ])
      this.run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ...command.split(" "));
    this.gitUrl = `${this.url}/owner/pi-handnote.git`;
  }

  private publish(manifest: { name: string; version: string }, file: string): void {
    const hash = createHash("sha512").update(readFileSync(join(this.work, file)));
    const dist = { tarball: `${this.url}/${file}`, integrity: `sha512-${hash.digest("base64")}` };
    this.packages.set(manifest.name, {
      ...this.packages.get(manifest.name),
      [manifest.version]: { ...manifest, dist },
    });
  }

  private run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { cwd: this.source, encoding: "utf8", stdio: "pipe" });
  }
}
