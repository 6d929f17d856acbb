import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { type Exit, PACKAGE, type Sandbox } from "./sandbox.ts";

/** The source, which the Node of the tests runs as it is. */
export const HANDNOTE = join(PACKAGE, "lib/hosts/cli/handnote.ts");

/** Starts a program in the sandbox's project, with nothing on its standard input. */
export function start(box: Sandbox, program: string, ...args: string[]): { child: ChildProcess; exit: Promise<Exit> } {
  const child = spawn(program, args, { cwd: box.project, env: box.env, stdio: ["ignore", "pipe", "pipe"] });
  box.cleanups.push(() => child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { child, exit: ended.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })) };
}

export function run(box: Sandbox, program: string, ...args: string[]): Promise<Exit> {
  return start(box, program, ...args).exit;
}

export function handnote(box: Sandbox, ...args: string[]): Promise<Exit> {
  return run(box, process.execPath, HANDNOTE, ...args);
}

/** Puts a Node script first on the sandbox's PATH, as a program. */
export function standIn(box: Sandbox, name: string, script: string): void {
  const path = box.file(join(box.root, "bin", name), `#!${process.execPath}\n${script}`);
  chmodSync(path, 0o755);
  box.env.PATH = [dirname(path), box.env.PATH].join(delimiter);
}

export function nodeBinary(major: number): string | undefined {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "node"));
  return [process.execPath, process.env.HANDNOTE_NODE, ...onPath].find(
    (path) => path && spawnSync(path, ["--version"], { encoding: "utf8" }).stdout?.startsWith(`v${major}.`),
  );
}
