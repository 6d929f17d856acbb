import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { sandboxWithAgents } from "./agents.ts";
import { PACKAGE, type Sandbox } from "./sandbox.ts";

export const CODEX_CONFIG = "../.codex/config.toml";

/** Builds parts of dist/ for the tests of one file, and gives that folder. See scripts/build.js. */
export function built(...parts: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), "handnote-built-"));
  beforeAll(() => void execFileSync(process.execPath, [join(PACKAGE, "scripts/build.js"), folder, ...parts]), 120_000);
  afterAll(() => rmSync(folder, { recursive: true }));
  return join(folder, "dist");
}

/** With plugins on, Codex tries outside hosts. So it gets a proxy on loopback that refuses them all. */
export async function sandboxWithPlugins(): Promise<Sandbox> {
  const box = await sandboxWithAgents();
  const proxy = createServer((_request, response) => response.writeHead(403).end());
  proxy.on("connect", (_request, socket) => socket.on("error", () => undefined).end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  box.cleanups.push(() => proxy.close().closeAllConnections());
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  for (const [name, value] of Object.entries({
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    ALL_PROXY: url,
    NO_PROXY: "127.0.0.1",
  }))
    Object.assign(box.env, { [name]: value, [name.toLowerCase()]: value });
  box.file(CODEX_CONFIG, box.read(CODEX_CONFIG).replace(" plugins = false,", ""));
  return box;
}
