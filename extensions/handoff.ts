// Pi's entry. Pi's loader takes seconds to compile our source, so this runs the bundle in dist/pi if it is up to date.
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import type * as Extension from "../lib/hosts/pi/startup/extension.ts";

const ROOT = join(import.meta.dirname, "..");
const BUNDLE = join(ROOT, "dist/pi");

/** Only Pi's loader has Pi's own copies of these, so the bundle gets them from here. */
const modules = new Map<string, unknown>([
  ["@earendil-works/pi-ai", require("@earendil-works/pi-ai")],
  ["@earendil-works/pi-coding-agent", require("@earendil-works/pi-coding-agent")],
  ["@earendil-works/pi-tui", require("@earendil-works/pi-tui")],
  ["typebox", require("typebox")],
]);
const nodeRequire = createRequire(import.meta.url);

function requireInBundle(name: string): unknown {
  if (!modules.has(name) && name.startsWith("./")) {
    const [filename, exports] = [join(BUNDLE, name), {}];
    const run = compileFunction(readFileSync(filename, "utf8"), ["exports", "require", "__filename"], { filename });
    modules.set(name, exports);
    run(exports, requireInBundle, filename);
  }
  return modules.get(name) ?? nodeRequire(name);
}

/** The build lists its sources with their times. An installed package has other times, and nobody edits it. */
function isBundleCurrent(): boolean {
  try {
    const sources = readFileSync(join(BUNDLE, "sources.json"), "utf8");
    if (/[\\/]node_modules[\\/]pi-handnote$/.test(ROOT)) return true;
    return Object.entries(JSON.parse(sources)).every(([path, time]) => statSync(`${ROOT}/${path}`).mtimeMs === time);
  } catch {
    return false;
  }
}

const extension = isBundleCurrent()
  ? (requireInBundle("./start.cjs") as typeof Extension)
  : await import("../lib/hosts/pi/startup/extension.ts");

export default extension.handoff;
