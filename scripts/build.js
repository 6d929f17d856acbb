// Builds dist/, for the command line and the library: Node 20 cannot run TypeScript. Pi loads the source instead.
// Plain JavaScript, since npm runs this on the user's own Node.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const TSC = "node_modules/typescript/bin/tsc";

/** One bundle loads in a fraction of the time that its hundreds of modules take. */
async function bundle() {
  const { build } = await import("rolldown");
  const { output } = await build({
    input: { index: "lib/index.ts", handnote: "lib/cli/handnote.ts" },
    platform: "node",
    transform: { target: "node20" },
    output: { dir: "dist", comments: false },
  });
  return output.flatMap((chunk) => chunk.moduleIds ?? []);
}

function licences(modules) {
  const folders = modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  return [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : license}\n`;
  });
}

// `pi install git:…` runs `prepare` without dev dependencies, and needs no dist/.
if (existsSync(TSC) || !process.argv.includes("--if-able")) {
  rmSync("dist", { recursive: true, force: true });
  writeFileSync("dist/BUNDLED-LICENCES.txt", licences(await bundle()).join("\n\n"));
  chmodSync("dist/handnote.js", 0o755);
  execFileSync(process.execPath, [TSC, "-p", "tsconfig.build.json"], { stdio: "inherit" });
}
