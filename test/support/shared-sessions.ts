import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { PACKAGE, type Sandbox } from "./sandbox.ts";

/** Public Pi sessions, kept outside the repository. */
export const SESSIONS = process.env.HANDNOTE_SESSIONS ?? resolve(PACKAGE, "../shared/sessions");

export function sharedSessions(): string[] {
  const files = existsSync(SESSIONS) ? readdirSync(SESSIONS) : [];
  return files.filter((name) => name.endsWith(".jsonl")).map((name) => name.slice(0, -".jsonl".length));
}

export interface Copy {
  args: ["--session", string];
  /** The directory and home that the session was recorded in. */
  cwd: string;
  home: string;
}

/** Pi needs a session's directory to exist, so the copy has its home moved into the sandbox. */
export function copySession(sandbox: Sandbox, name: string): Copy {
  const text = readFileSync(join(SESSIONS, `${name}.jsonl`), "utf8");
  const cwd: string = JSON.parse(text.slice(0, text.indexOf("\n"))).cwd;
  const home = /^\/(?:Users|home)\/[^/]+|^\/root/.exec(cwd)?.[0] ?? cwd;
  mkdirSync(cwd.replace(home, sandbox.home), { recursive: true });
  return {
    args: [
      "--session",
      sandbox.file(join(sandbox.root, "copies", `${name}.jsonl`), text.replaceAll(`${home}/`, `${sandbox.home}/`)),
    ],
    cwd,
    home,
  };
}
