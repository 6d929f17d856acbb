// Where the store keeps each thing. docs/formats.md describes the files.
import { chmodSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { attempt, expandHome, namesIn, PRIVATE, sha256 } from "../system/files.ts";
import { repositoryOf } from "../system/repository.ts";

/** All our files are in this subfolder, so `HANDNOTE_HOME` may name a folder that holds other things too. */
const FORMAT = "v1";

/** Names a session of any agent. A record's `source` and a handoff's `session` both fit. */
export interface SessionKey {
  agent: string;
  id: string;
  directory: string;
}

export function storeHome(): string {
  const chosen = process.env.HANDNOTE_HOME?.trim();
  if (chosen) return resolve(expandHome(chosen));
  const { log, data } = envPaths("handnote", { suffix: "" });
  // `log` is XDG's folder for state. On macOS and Windows it is a folder that cleaners empty.
  return ["darwin", "win32"].includes(process.platform) ? data : log;
}

export function storePath(...parts: string[]): string {
  return join(storeHome(), FORMAT, ...parts);
}

/** Creates the store, and closes it to other users. A home that holds other things keeps its permissions. */
export function prepareStore(): void {
  const [home, own] = [storeHome(), storePath()];
  mkdirSync(own, { recursive: true, mode: PRIVATE.folder });
  const isOpen = (folder: string): boolean => (statSync(folder).mode & 0o077) !== 0;
  if (isOpen(own)) chmodSync(own, PRIVATE.folder);
  if (isOpen(home) && namesIn(home).length === 1) attempt(() => chmodSync(home, PRIVATE.folder));
}

/** A file name for any text. */
export function hashedName(text: string): string {
  return sha256(text).slice(0, 24);
}

export function sessionName({ agent, id }: Pick<SessionKey, "agent" | "id">): string {
  return hashedName(`${agent} ${id}`);
}

export function repositoryPath(directory: string, ...parts: string[]): string {
  return storePath("repositories", hashedName(repositoryOf(directory)), ...parts);
}

/** Where version 0.1 kept notes, receipts and the pause: in Pi's folder. */
export function earlierPath(...parts: string[]): string {
  return join(expandHome(process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent")), "handoff", ...parts);
}
