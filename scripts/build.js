// Builds dist/, for the command line and the library: Node 20 cannot run TypeScript. Pi loads the source instead.
// Plain JavaScript, since npm runs this on the user's own Node.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

// The tests name a folder of their own, and then get only the command.
const elsewhere = process.argv[2] && resolve(process.argv[2], "dist");
const dist = elsewhere ?? "dist";
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** One file loads in a fraction of the time that its hundreds of modules take. */
async function bundle(input, output, define) {
  const built = await build({
    input,
    platform: "node",
    transform: { target: "node20", define },
    treeshake: { moduleSideEffects: (id, isExternal) => !isExternal || id === "node:child_process" },
    output: { dir: dist, comments: false, codeSplitting: false, ...output },
  });
  return built.output[0];
}

function licences(modules) {
  const folders = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  return [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : license}\n`;
  });
}

rmSync(dist, { recursive: true, force: true });
// CommonJS starts sooner than an ES module, and its bytecode can be kept.
const script = { format: "cjs", dynamicImportInCjs: false };
const command = await bundle("lib/hosts/cli/main.ts", { ...script, minify: true, entryFileNames: "main-[hash].cjs" });
const define = { BUNDLE_NAME: JSON.stringify(command.fileName) };
await bundle("lib/hosts/cli/launch.ts", { ...script, entryFileNames: "handnote.cjs" }, define);
chmodSync(join(dist, "handnote.cjs"), 0o755);
if (!elsewhere) {
  const library = await bundle("lib/index.ts");
  writeFileSync("dist/BUNDLED-LICENCES.txt", licences([...library.moduleIds, ...command.moduleIds]).join("\n\n"));
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
}
