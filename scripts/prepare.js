// npm runs this after an install in a checkout, before and after packing, and when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const { npm_config_global, npm_config_location, npm_execpath, npm_lifecycle_event, _PACOTE_NO_PREPARE_ } = process.env;
const isGlobal = npm_config_global === "true" || npm_config_location === "global";
/** For a git URL, npm first runs `npm install` in its clone, and then this script once more. */
const isInnerInstall = Boolean(_PACOTE_NO_PREPARE_);
const isNpmsClone = basename(process.cwd()).startsWith("git-clone");

function npm(...args) {
  execFileSync(process.execPath, [npm_execpath, ...args, "--ignore-scripts", "--no-audit"], { stdio: "inherit" });
}

function renameScript(from, to) {
  writeFileSync("package.json", readFileSync("package.json", "utf8").replace(`"${from}":`, `"${to}":`));
}

/** The bundler is fetched for this build only, since it is larger than all that we depend on. */
function buildForPiAlone() {
  const { rolldown } = JSON.parse(readFileSync("package.json", "utf8")).devDependencies;
  try {
    npm("install", "--prefix", "scripts", "--no-save", "--no-fund", "--silent", `rolldown@${rolldown}`);
    // In a process of its own: Windows cannot delete a native module that is loaded.
    execFileSync(process.execPath, ["-e", 'import("./scripts/build-pi.js").then((module) => module.buildForPi())']);
  } catch (error) {
    console.error(`pi-handnote was not built. It works in Pi, but its first handoff is slower. ${error.message}`);
  } finally {
    rmSync("scripts/node_modules", { recursive: true, force: true });
  }
}

if (npm_lifecycle_event === "postpack") {
  renameScript("prepared", "prepare");
} else if (existsSync("node_modules/rolldown")) {
  await import("./build.js");
} else if (isGlobal && !isInnerInstall && existsSync("package-lock.json")) {
  // The inner install inherited -g, and left the package as a link to this clone. The outer one is still unpacking
  // through that link, and will then delete the clone. So the link goes now, and a real copy replaces it at the end.
  if (isNpmsClone) npm("uninstall", process.env.npm_package_name);
  // `npm install -g` fetches no build tools, from a checkout or from git.
  npm("ci", "--global=false", "--location=project", "--include=dev");
  await import("./build.js");
  if (isNpmsClone) npm("install", "--install-links", "--force", ".");
} else if (!isGlobal && process.env.npm_config_user_agent?.startsWith("npm/")) {
  // There are no dev dependencies, as with `pi install git:…`.
  buildForPiAlone();
}

// A tarball is built already and runs nothing when installed. npm would still warn of a script named "prepare" in it.
if (npm_lifecycle_event === "prepack" || (isNpmsClone && !isInnerInstall)) renameScript("prepare", "prepared");
