// What each agent's `logs.ts` is made of.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome, namesIn } from "../system/files.ts";

/** The folder that an environment variable names, or else the usual one under the home directory. */
export function folderFrom(variable: string, ...usual: string[]): string {
  return resolve(expandHome(process.env[variable]?.trim() || join(homedir(), ...usual)));
}

/** The JSON Lines files in a folder, and in those up to `depth` levels below it. */
export function logsIn(folder: string, depth: number = 0): string[] {
  return namesIn(folder).flatMap((name) => {
    if (/\.jsonl(?:\.zst)?$/.test(name)) return [join(folder, name)];
    return depth > 0 ? logsIn(join(folder, name), depth - 1) : [];
  });
}
