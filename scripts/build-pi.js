// Builds dist/pi, which extensions/handoff.ts runs: start.cjs when Pi starts, and the rest at the first use.
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const AT_START = /lib[\\/](?:hosts[\\/]pi[\\/]startup[\\/]|app[\\/](?:load|verbs)\.ts)/;

/** Gives the modules in the bundle. */
export async function buildForPi() {
  const dir = join(ROOT, "dist/pi");
  // Taken as each file is read, so that an edit during the build outdates it.
  const times = {};
  const noteTime = (path) => {
    if (existsSync(path)) times[relative(ROOT, path)] = statSync(path).mtimeMs;
  };
  noteTime(join(ROOT, "package-lock.json"));
  rmSync(dir, { recursive: true, force: true });
  const { output } = await build({
    cwd: ROOT,
    input: { start: "lib/hosts/pi/startup/extension.ts" },
    platform: "node",
    external: [/^@earendil-works\//, "typebox"],
    checks: { ineffectiveDynamicImport: false },
    preserveEntrySignatures: "allow-extension",
    treeshake: { moduleSideEffects: "no-external" },
    plugins: [{ name: "times", load: (id) => (relative(ROOT, id).startsWith("lib") ? noteTime(id) : undefined) }],
    output: {
      dir,
      format: "cjs",
      dynamicImportInCjs: false,
      comments: false,
      minify: true,
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      // One file, so that a running Pi outlives an update. A module in it still runs only when it is imported.
      strictExecutionOrder: true,
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ name: "rest", test: (id) => !AT_START.test(id) }],
      },
    },
  });
  writeFileSync(join(dir, "sources.json"), JSON.stringify(times));
  return output.flatMap((chunk) => chunk.moduleIds ?? []);
}
