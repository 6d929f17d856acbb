// `handnote install` and `uninstall`: adds our plugin to Claude Code or Codex through their own commands, and takes it out.
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { agentNamed } from "../../agents/agents.ts";
import { readSettingsFile, settingsPath } from "../../app/settings.ts";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { asText, jsonFields } from "../../core/text/fields.ts";
import { oneLine, plural, unquote } from "../../core/text/text.ts";
import { isPaused } from "../../store/store.ts";
import { startProgram } from "../../system/command-writer.ts";
import { attempt, errorCode, fileProblem } from "../../system/files.ts";
import { type Command, UsageError } from "./arguments.ts";
import { BEFORE, MARKETPLACE, PLUGIN_HOSTS, type PluginHost } from "./install-hosts.ts";
import { print, say } from "./terminal.ts";

const LEAST_NODE = "20.0.0";
const DEADLINE_MS = 60_000;

export async function install({ words }: Command): Promise<number> {
  const hosts = await chosenHosts(words, "install");
  const node = await versionOf("node");
  if (!node || isOlder(node, LEAST_NODE))
    throw new UserFacingError(
      `The plugin runs on Node.js ${Number.parseInt(LEAST_NODE, 10)} or later, and ${node ? `the "node" on your PATH is ${node}` : 'there is no "node" on your PATH'}. Install one from nodejs.org, or add it to the PATH, and run this again. Nothing was changed.`,
    );
  const installed = await forEach(hosts, installIn);
  if (installed.length > 0) await print(whatRunsByItself(installed));
  return installed.length === hosts.length ? 0 : 1;
}

export async function uninstall({ words }: Command): Promise<number> {
  const hosts = await chosenHosts(words, "uninstall");
  const done = await forEach(hosts, async (host) => {
    if (!(await isRegistered(host)) && !existsSync(copyPath(host)))
      return print(`${host.label}: the plugin is not installed.`);
    await removeFrom(host);
    await print(`${host.label}: removed the plugin. Your handoffs stay; "handnote forget --all" deletes them.`);
  });
  return done.length === hosts.length ? 0 : 1;
}

interface Found extends PluginHost {
  version: string;
}

/** The agents that were named or, if none was, each one on the PATH. */
async function chosenHosts(words: string[], verb: string): Promise<Found[]> {
  const names = (agentNamed(words.join(" ")) ? [words.join(" ")] : words).map((word) => {
    const agent = agentNamed(unquote(word));
    if (PLUGIN_HOSTS.some((host) => host.agent === agent)) return agent;
    const forPi =
      agent === "pi" ? ` Pi has a command of its own: pi ${verb === "install" ? verb : "remove"} npm:pi-handnote.` : "";
    throw new UsageError(`${verb} takes claude or codex, not "${word}".${forPi}`);
  });
  const wanted = PLUGIN_HOSTS.filter(({ agent }) => names.length === 0 || names.includes(agent));
  const all = await Promise.all(
    wanted.map(async (host) => ({ ...host, version: (await versionOf(host.program)) ?? "" })),
  );
  const missing = all.filter(({ version }) => !version);
  if (missing.length === 0 || (names.length === 0 && missing.length < all.length))
    return all.filter(({ version }) => version);
  const ways = missing.map(({ label, npmName }) => `${label} (npm install -g ${npmName})`).join(" or ");
  throw new UserFacingError(
    `There is no ${missing.map(({ program }) => `"${program}"`).join(" and no ")} on your PATH. Install ${ways}, and run this again. Nothing was changed.`,
  );
}

/** One agent's failure does not stop the other's set-up. Gives those that went well. */
async function forEach(hosts: Found[], action: (host: Found) => Promise<void>): Promise<Found[]> {
  const done: Found[] = [];
  for (const host of hosts)
    await action(host).then(
      () => done.push(host),
      (error) => say(`${host.label}: ${error instanceof UserFacingError ? error.message : `${fileProblem(error)}.`}`),
    );
  return done;
}

async function installIn(host: Found): Promise<void> {
  const { label, program, version, leastVersion, npmName } = host;
  if (isOlder(version, leastVersion))
    throw new UserFacingError(
      `version ${version} is too old for the plugin, which needs ${leastVersion}. Update it ("${program} update", or npm install -g ${npmName}), and run this again.`,
    );
  const obstacle = await host.obstacle();
  if (obstacle) throw new UserFacingError(`${obstacle} Nothing was changed.`);
  const [copy, before] = [copyPath(host), pluginVersion(host)];
  copyPlugin(host);
  try {
    host.remember(copy);
    const add = (): Promise<string> => run(program, ["plugin", "marketplace", "add", copy]);
    // It may be registered from another folder, which may be gone.
    await add().catch(() => run(program, ["plugin", "marketplace", "remove", MARKETPLACE]).then(add, add));
    for (const args of host.installCommands) await run(program, args);
  } catch (error) {
    if (!before) await removeFrom(host).catch(() => rmSync(copy, { recursive: true, force: true }));
    throw error;
  }
  const what = !before
    ? "installed the plugin"
    : before === pluginVersion(host)
      ? "the plugin is up to date"
      : "updated the plugin";
  const { commandName: name } = host;
  const usage = `${name("continue")} moves your work to a fresh session, ${name("copy")} copies a handoff, and ${name("help")} lists the rest.`;
  await print([`${label}: ${what}.`, await host.nextStep(), usage].join("\n  "));
}

async function removeFrom(host: PluginHost): Promise<void> {
  const copy = copyPath(host);
  // These also fail when there is nothing to remove, so the outcome is checked instead.
  const failures: string[] = [];
  for (const args of [host.removeCommand, ["plugin", "marketplace", "remove", MARKETPLACE]])
    await run(host.program, args).catch((error) => failures.push(messageOf(error)));
  if (failures.length > 0 && (await isRegistered(host))) throw new UserFacingError(failures.at(-1));
  await host.tidy(copy);
  rmSync(copy, { recursive: true, force: true });
}

/** A list that fails may do so because our folder is gone. */
function isRegistered({ program }: PluginHost): Promise<boolean> {
  const listed = run(program, ["plugin", "marketplace", "list", "--json"]);
  return listed.then(
    (list) => list.includes(`"${MARKETPLACE}"`),
    () => true,
  );
}

/** The agent goes on reading the folder that it is given, and npx or an update of Node may delete the package. */
function copyPath({ home }: PluginHost): string {
  return join(home(), "handnote-plugin");
}

/** A session may be running from the old copy, so the new one is whole before it takes that one's place. */
function copyPlugin(host: PluginHost): void {
  // The second is for a checkout that runs the source.
  const places = ["plugins", "../../../dist/plugins"].map((path) => new URL(`${path}/${host.agent}`, import.meta.url));
  const source = places.map((url) => fileURLToPath(url)).find((path) => existsSync(join(path, host.manifest)));
  if (!source)
    throw new UserFacingError(
      "this copy of pi-handnote has no built plugin. Install it from npm, or run npm run build in it.",
    );
  const [copy, staged] = [copyPath(host), `${copyPath(host)}.new`];
  try {
    rmSync(staged, { recursive: true, force: true });
    mkdirSync(host.home(), { recursive: true, mode: 0o700 });
    cpSync(source, staged, { recursive: true, filter: (path) => !/\.cache(?:\.\d+)?$/.test(path) });
    if (existsSync(join(copy, BEFORE))) cpSync(join(copy, BEFORE), join(staged, BEFORE));
    rmSync(copy, { recursive: true, force: true });
    renameSync(staged, copy);
  } catch (error) {
    attempt(() => rmSync(staged, { recursive: true }));
    throw new UserFacingError(`could not copy the plugin to ${copy}: ${fileProblem(error)}.`);
  }
}

function pluginVersion(host: PluginHost): string {
  return asText(jsonFields(attempt(() => readFileSync(join(copyPath(host), host.manifest), "utf8")) ?? "").version);
}

function whatRunsByItself(hosts: PluginHost[]): string {
  const { values, problems, isUnreadable } = readSettingsFile();
  const { idleMinutes, checkpointPercent, digestTokens, onCompact } = values;
  const idle = idleMinutes === "cache" ? "until the cache is about to expire" : `for ${plural(idleMinutes, "minute")}`;
  const times = [
    idleMinutes !== 0 && `when you have been away ${idle}`,
    checkpointPercent > 0 && `when the context is ${checkpointPercent}% full`,
  ].filter(Boolean);
  const mayAsk = !isPaused() && !isUnreadable;
  const pause = hosts.map(({ commandName }) => commandName("pause")).join(" or ");
  const lines = [
    "What runs by itself:",
    mayAsk && times.length > 0
      ? `- In a session of over ${digestTokens.toLocaleString("en")} tokens, a handoff is saved ${times.join(", and ")}. Each costs one request to your model, on your plan or API key. ${pause} stops that.`
      : "- No handoff is saved unless you ask for it.",
    mayAsk && onCompact === "replace" && "- Each compaction costs one request to your model, for a handoff.",
    onCompact !== "off" && "- After a compaction, your rules and the open work are put back. That needs no request.",
    `Settings: ${settingsPath()}. To remove it: handnote uninstall.`,
    ...problems.values(),
  ];
  return `\n${lines.filter(Boolean).join("\n")}`;
}

/** Undefined if it is not on the PATH. */
async function versionOf(program: string): Promise<string | undefined> {
  try {
    const printed = await run(program, ["--version"]);
    const version = /\d+\.\d+\.\d+/.exec(printed)?.[0];
    if (!version) throw new UserFacingError(`"${program} --version" printed no version. Check that it starts.`);
    return version;
  } catch (error) {
    // On Windows a shell starts it, and only reports a failure.
    if (errorCode(error) === "ENOENT" || process.platform === "win32") return undefined;
    throw error;
  }
}

function isOlder(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) < 0;
}

/** Gives the program's output. */
async function run(name: string, args: string[]): Promise<string> {
  const line = `"${name} ${args.join(" ")}"`;
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const child = startProgram({ name, args }, { stdio: ["ignore", "pipe", "pipe"], signal });
  const [output, errors] = [child.stdout, child.stderr].map((stream) => text(stream as NodeJS.ReadableStream));
  const [status] = await once(child, "exit").catch((error) => {
    throw signal.aborted ? new UserFacingError(`${line} did not finish within a minute.`) : error;
  });
  if (status === 0) return output ?? "";
  const said = `${await errors}\n${await output}`.replace(/^WARNING.*|^Stack backtrace:[\s\S]*/gm, "");
  throw new UserFacingError(`${line} failed: ${oneLine(said)}`);
}
