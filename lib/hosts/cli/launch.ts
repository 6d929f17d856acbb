#!/usr/bin/env node
// The installed command. It runs the bundle of main.ts, and keeps V8's bytecode beside it, as Python keeps a .pyc.
// Compiling is a fifth of a run, and Node's own compile cache leaves out the functions that V8 compiles late.

// Loaded ahead of the flags below, after which V8 turns down the bytecode of Node's own modules.
import "node:child_process";
import "node:crypto";
import "node:fs/promises";
import "node:os";
import "node:readline";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import type * as Main from "./main.ts";

/** Set by the build. It holds a hash, since V8 would take the bytecode of any source of the same length. */
declare const BUNDLE_NAME: string;
/** Set by the build where nothing may be written beside the bundle: the variable that names another folder. */
declare const CACHE_VARIABLE: string;

const bundle = fileURLToPath(new URL(BUNDLE_NAME, import.meta.url));
const folder = CACHE_VARIABLE ? process.env[CACHE_VARIABLE] : dirname(bundle);
const cache = folder ? join(folder, `${BUNDLE_NAME}.${process.version}-${process.arch}.cache`) : "";

/** The cache only saves time. It may be missing, and its folder read-only. */
function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// Otherwise each of our hundreds of patterns is compiled twice: for an interpreter, and then to machine code.
setFlagsFromString("--regexp-tier-up-ticks=0");
// A run is over before most optimised code would have paid for itself. Node 20 has no such flag.
if (Number.parseInt(process.versions.node, 10) >= 22) setFlagsFromString("--invocation-count-for-turbofan=30000");

const source = `(function (exports, require, __filename) {${readFileSync(bundle, "utf8")}\n})`;
const script = new Script(source, { filename: bundle, cachedData: ifPossible(() => readFileSync(cache)) });
const loaded = {} as typeof Main;
script.runInThisContext()(loaded, createRequire(bundle), bundle);

function keepBytecode(): void {
  if (!cache) return;
  writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { flush: true });
  renameSync(`${cache}.${process.pid}`, cache);
}

void loaded
  .main(process.argv.slice(2), () => script.cachedDataRejected === false || ifPossible(keepBytecode))
  .then((status) => {
    process.exitCode = status;
  });
