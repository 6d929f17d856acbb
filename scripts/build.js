// Builds dist/, for the command line and the library: Node 20 cannot run TypeScript. Pi loads the source instead.
// Plain JavaScript, since npm runs this on the user's own Node.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** One bundle loads in a fraction of the time that its hundreds of modules take. */
async function bundle() {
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

rmSync("dist", { recursive: true, force: true });
writeFileSync("dist/BUNDLED-LICENCES.txt", licences(await bundle()).join("\n\n"));
chmodSync("dist/handnote.js", 0o755);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
