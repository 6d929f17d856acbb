// Builds dist/, for the command line, the library, the plugins and Pi.
// Plain JavaScript, since npm runs this on the user's own Node.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { buildForPi } from "./build-pi.js";

/**
 * Each becomes dist/plugins/NAME, which is both the plugin and its marketplace. It is made of plugins/NAME and, from
 * lib/hosts/NAME, of main.ts (as run.cjs), the files that stubs.ts lists, and `bundles`.
 * Codex stops trusting a plugin whose folder changes, so its bytecode goes to the folder in the variable `cacheIn`.
 */
const PLUGINS = {
  "claude-code": { manifest: ".claude-plugin/plugin.json", bundles: { "mod.ts": "hooks/mod.js" } },
  codex: {
    manifest: ".codex-plugin/plugin.json",
    bundles: { "hook.ts": "hook.cjs", "recall-server.ts": "recall-server.cjs" },
    cacheIn: "PLUGIN_DATA",
    hasClipboard: true,
  },
};

// The tests name a folder of their own. They get only the command there or, if they list any, those plugins;
// "command" in the list adds the command.
const parts = process.argv.length > 3 ? process.argv.slice(3) : ["command"];
const elsewhere = process.argv[2] && resolve(process.argv[2], "dist");
const dist = elsewhere ?? "dist";
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** One file loads in a fraction of the time that its hundreds of modules take. */
async function bundle(input, output, define) {
  const built = await build({
    input,
    platform: "node",
    transform: { target: "node20", define },
    treeshake: { moduleSideEffects: (_id, isExternal) => !isExternal || input.endsWith("launch.ts") },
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

/** Builds a program that starts at `main` of its input. Gives the modules in it. */
async function program(input, dir, name, cacheIn = "") {
  // CommonJS starts sooner than an ES module, and its bytecode can be kept.
  const script = { dir, format: "cjs", dynamicImportInCjs: false };
  const main = await bundle(input, { ...script, minify: true, entryFileNames: "main-[hash].cjs" });
  const define = { BUNDLE_NAME: JSON.stringify(main.fileName), CACHE_VARIABLE: JSON.stringify(cacheIn) };
  await bundle("lib/hosts/cli/launch.ts", { ...script, entryFileNames: name }, define);
  chmodSync(join(dir, name), 0o755);
  return main.moduleIds;
}

async function plugin(name) {
  const { manifest, bundles, cacheIn, hasClipboard } = PLUGINS[name];
  const [source, dir] = [`lib/hosts/${name}`, join(dist, "plugins", name)];
  const write = (path, text) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  cpSync(`plugins/${name}`, dir, { recursive: true });
  const modules = await program(`${source}/main.ts`, dir, "run.cjs", cacheIn);
  const add = async (input, path) => {
    const format = path.endsWith(".cjs") ? "cjs" : "esm";
    modules.push(...(await bundle(input, { dir, entryFileNames: path, format })).moduleIds);
  };
  for (const [input, path] of Object.entries(bundles)) await add(`${source}/${input}`, path);
  if (hasClipboard) {
    // It looks for its programs in ../fallbacks.
    await add("node_modules/clipboardy/index.js", "clipboardy/lib/index.mjs");
    cpSync("node_modules/clipboardy/fallbacks", join(dir, "clipboardy/fallbacks"), { recursive: true });
  }
  write("BUNDLED-LICENCES.txt", licences(modules).join("\n\n"));
  const [stubs] = (await build({ input: `${source}/stubs.ts`, platform: "node", write: false })).output;
  const { STUBS } = await import(`data:text/javascript,${encodeURIComponent(stubs.code)}`);
  for (const [path, text] of Object.entries(STUBS)) write(path, text);

  // A host updates a plugin only when its version has changed.
  const hash = createHash("sha256");
  for (const path of readdirSync(dir, { recursive: true }).sort())
    if (statSync(join(dir, path)).isFile()) hash.update(path).update(readFileSync(join(dir, path)));
  const version = `${JSON.parse(readFileSync("package.json", "utf8")).version}-h${hash.digest("hex").slice(0, 10)}`;
  write(manifest, JSON.stringify({ ...JSON.parse(readFileSync(join(dir, manifest), "utf8")), version }, null, 2));
}

rmSync(dist, { recursive: true, force: true });
if (elsewhere) {
  for (const part of parts)
    await (part === "command" ? program("lib/hosts/cli/main.ts", dist, "handnote.cjs") : plugin(part));
} else {
  const command = await program("lib/hosts/cli/main.ts", dist, "handnote.cjs");
  const library = await bundle("lib/index.ts");
  const pi = await buildForPi();
  writeFileSync("dist/BUNDLED-LICENCES.txt", licences([...library.moduleIds, ...command, ...pi]).join("\n\n"));
  for (const name of Object.keys(PLUGINS)) await plugin(name);
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    stdio: "inherit",
  });
}
