import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { titleOf } from "../../core/document/title.ts";
import { asFields, asText, type Fields } from "../../core/text/fields.ts";
import { startProgram } from "../../system/command-writer.ts";
import { promptFromFile, TAKE_OVER, writeBeside } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";
import { configFolder } from "./logs.ts";
import { parseSettings, settingsAt, settingsIn } from "./settings.ts";

const DEADLINE_MS = 60_000;
const MINIMAL =
  "OpenCode 1 opens in its minimal interface, the only one that takes a handoff privately. Later, `opencode -c` shows the session in the full one.";
/** What a writer keeps of the user's settings: how to reach a model. */
const MODEL_SETTINGS = /^(?:model|providers?|(?:en|dis)abled_providers|experimental)$/;
const NO_TOOLS = JSON.stringify({ permission: { "*": "deny" } });
/** Version 1 installs a package into its settings folder, unless a lock file there lists it. */
const LOCK_FILE = JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } });

/**
 * No way in expands `@path`. The full interface takes a prompt only as an argument (from a pipe, version 1 loses the
 * keyboard). So version 2 imports a session that holds the handoff, and version 1 reads it in its minimal interface.
 */
export async function successor(request: StartRequest): Promise<Launch> {
  const { text, args, mode } = request;
  // OpenCode works where this variable says, and not in its own directory.
  const env = { PWD: process.cwd() };
  const agent = mode && !args.some((arg) => /^--agent\b/.test(arg)) ? ["--agent", mode] : [];
  if (args.includes("run") || args[0] === "mini") return { args: [...args, ...agent], input: text, env };
  if (!process.stdout.isTTY) return { args: ["run", ...args, ...agent], input: text, env };
  const help = await ask(["--help"], env);
  if (isVersion2(help)) {
    const id = args.some((arg) => /^(?:-[cs]|--continue|--session)\b/.test(arg)) ? "" : await imported(request, env);
    if (id) return { args: [...args, "--session", id, "--prompt", TAKE_OVER], env };
    return { args: ["mini", ...args, ...agent], input: text, env };
  }
  if (!help.includes("--mini")) return { args: [...args, ...agent, "--prompt", promptFromFile(request)], env };
  const isAskedFor = args.includes("--mini");
  return {
    args: [...(isAskedFor ? [] : ["--mini"]), ...args, ...agent],
    input: text,
    env,
    remark: isAskedFor ? undefined : MINIMAL,
  };
}

/** The id of a new session whose one message is the handoff. Empty if OpenCode did not take it. */
async function imported(request: StartRequest, env: Record<string, string>): Promise<string> {
  const { text, args, mode } = request;
  const [id, now] = [newId("ses"), Date.now()];
  const info = {
    id,
    projectID: "global",
    agent: mode,
    title: titleOf(text) ?? "Handoff",
    location: { directory: process.cwd() },
    time: { created: now, updated: now },
    cost: 0,
    tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } },
  };
  const messages = [{ id: newId("msg"), type: "user", time: { created: now }, text }];
  const file = writeBeside(request, "session.json", JSON.stringify({ info, messages }));
  const server = args.filter((arg, at) => /^--(?:standalone|server)\b/.test(arg) || args[at - 1] === "--server");
  return (await ask(["session", "import", ...server, file], env)).includes(`Imported session: ${id}`) ? id : "";
}

/** OpenCode has no switch for the user's own instructions, servers and plugins, so it gets a settings folder without. */
export async function writer(prompt: Prompt): Promise<Launch> {
  const { text, folder } = prompt;
  const [settings, own] = [modelSettings(), join("config", "opencode")];
  mkdirSync(join(folder, own, "node_modules"), { recursive: true });
  writeBeside(prompt, join(own, "package-lock.json"), LOCK_FILE);
  const env = {
    PWD: folder,
    XDG_CONFIG_HOME: join(folder, "config"),
    OPENCODE_CONFIG_DIR: join(folder, own),
    OPENCODE_CONFIG: writeBeside(prompt, join(own, "opencode.json"), JSON.stringify(settings)),
    OPENCODE_CONFIG_CONTENT: NO_TOOLS,
    OPENCODE_PERMISSION: JSON.stringify({ "*": "deny" }),
    // Where it looks for `.opencode`, `.claude` and `.agents`. Its logins stay where they are.
    OPENCODE_TEST_HOME: folder,
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    OPENCODE_CONFIG_PROJECT_DISABLE: "1",
    OPENCODE_DISABLE_CLAUDE_CODE: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_AUTO_SHARE: "0",
    OPENCODE_PURE: "1",
  };
  const [run, unsaved] = [["run", "--title", "handnote"], { ...env, OPENCODE_DB: ":memory:" }];
  if (!isVersion2(await ask(["--help"], unsaved, folder))) return { args: run, input: text, env: unsaved };
  if (holdsKey(settings)) return { args: [...run, "--standalone"], input: text, env: unsaved };
  // Version 2 keeps logins in its database, so it needs the real one.
  const id = newId("ses");
  const cleanUp = (): Promise<unknown> => ask(["session", "delete", "--standalone", id], env, folder);
  return { args: [...run, "--standalone", "--session", id], input: text, env, cleanUp };
}

/** The user's settings, in OpenCode's order, but for those of a project. */
function modelSettings(): Fields {
  const { OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG_CONTENT = "" } = process.env;
  const layers = [
    ...settingsAt(join(configFolder(), "config.json")),
    ...settingsIn(configFolder()),
    ...(OPENCODE_CONFIG ? settingsAt(OPENCODE_CONFIG) : []),
    ...settingsIn(join(homedir(), ".opencode")),
    ...(OPENCODE_CONFIG_DIR ? settingsIn(OPENCODE_CONFIG_DIR) : []),
    parseSettings(OPENCODE_CONFIG_CONTENT),
  ];
  const kept = Object.entries(layers.reduce(merged)).filter(([key]) => MODEL_SETTINGS.test(key));
  // An entry that starts with a minus turns a built-in plugin off.
  const plugins = layers.flatMap((layer) => layer.plugins ?? []).filter((entry) => asText(entry).startsWith("-"));
  return { ...Object.fromEntries(kept), ...(plugins.length > 0 && { plugins }) };
}

function merged(earlier: Fields, later: Fields): Fields {
  const both = Object.entries(later).map(([key, value]) => [
    key,
    value === asFields(value) && !Array.isArray(value) ? merged(asFields(earlier[key]), asFields(value)) : value,
  ]);
  return { ...earlier, ...Object.fromEntries(both) };
}

/** The settings name a model, and say how to sign in to its provider. */
function holdsKey({ model, provider, providers }: Fields): boolean {
  const { options, settings } = asFields(asFields(provider ?? providers)[asText(model).split("/")[0] ?? ""]);
  return "apiKey" in asFields(options ?? settings);
}

function isVersion2(help: string): boolean {
  return help.includes("--standalone");
}

/** OpenCode's ids begin with the time, which for a session counts down. */
function newId(prefix: "ses" | "msg"): string {
  const time = BigInt(Date.now()) * 0x1000n;
  const start = BigInt.asUintN(48, prefix === "ses" ? ~time : time).toString(16);
  return `${prefix}_${start.padStart(12, "0")}${randomBytes(7).toString("hex")}`;
}

/** All that a short run prints. Empty if it cannot be started, which the run that follows then reports. */
function ask(args: string[], env: Record<string, string>, cwd?: string): Promise<string> {
  const child = startProgram({ name: "opencode", args, env, cwd }, { stdio: ["ignore", "pipe", "pipe"] });
  const deadline = setTimeout(() => child.kill(), DEADLINE_MS);
  const printed: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => printed.push(chunk));
  return new Promise((resolve) => child.on("error", resolve).on("close", resolve)).then(() => {
    clearTimeout(deadline);
    return Buffer.concat(printed).toString();
  });
}
