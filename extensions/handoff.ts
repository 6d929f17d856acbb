// Pi's entry. Pi's loader takes seconds to compile our source, so this runs the bundle in dist/pi if it is up to date.
import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { Script } from "node:vm";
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
    modules.set(name, exports);
    compile(filename).runInThisContext()(exports, requireInBundle, filename);
  }
  return modules.get(name) ?? nodeRequire(name);
}

/** Compiling is a third of a handoff, so the large file's bytecode is kept, whenever a run has compiled more of it. */
function compile(filename: string): Script {
  const source = `(function (exports, require, __filename) {${readFileSync(filename, "utf8")}\n})`;
  if (!basename(filename).startsWith("rest-")) return new Script(source, { filename });
  const cache = `${filename}.${process.version}-${process.arch}.cache`;
  const cachedData = ifPossible(() => readFileSync(cache));
  const script = new Script(source, { filename, cachedData });
  const keepBytecode = (): void => {
    const bytecode = script.createCachedData();
    if (cachedData && !script.cachedDataRejected && bytecode.length < cachedData.length * 1.05) return;
    writeFileSync(`${cache}.${process.pid}`, bytecode, { flush: true });
    renameSync(`${cache}.${process.pid}`, cache);
  };
  process.once("exit", () => ifPossible(keepBytecode));
  return script;
}

/** The bundle and its bytecode only save time. They may be missing, and their folder read-only. */
function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The build lists its sources with their times. An installed package has other times, and nobody edits it. */
function isBundleCurrent(): boolean {
  const sources = readFileSync(join(BUNDLE, "sources.json"), "utf8");
  if (/[\\/]node_modules[\\/]pi-handnote$/.test(ROOT)) return true;
  return Object.entries(JSON.parse(sources)).every(([path, time]) => statSync(`${ROOT}/${path}`).mtimeMs === time);
}

const extension = ifPossible(isBundleCurrent)
  ? (requireInBundle("./start.cjs") as typeof Extension)
  : await import("../lib/hosts/pi/startup/extension.ts");

export default extension.handoff;
