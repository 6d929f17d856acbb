import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = join(import.meta.dirname, "../fixtures/runners");

export function realRun(name: string) {
  const text = readFileSync(join(FOLDER, `${name}.txt`), "utf8");
  const [, command = "", output = "", status] = /^\$ (.*)\n([\s\S]*)\[exit (\d+)\]\n$/.exec(text) ?? [];
  return { name, command, output, status: Number(status) };
}

export const REAL_RUNS = readdirSync(FOLDER)
  .filter((file) => file.endsWith(".txt"))
  .map((file) => realRun(file.slice(0, -4)));
