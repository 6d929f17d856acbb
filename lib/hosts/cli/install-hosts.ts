// The agents that take our plugin: their commands for it, what may keep it from running, and what their removal leaves.
import { existsSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent } from "../../agents/agents.ts";
import { withServer } from "../../agents/codex/start.ts";
import { folderFrom } from "../../agents/places.ts";
import { type CommandName, slashCommand } from "../../app/verbs.ts";
import { asFields, asList, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { attempt } from "../../system/files.ts";

export const MARKETPLACE = "handnote";
const PLUGIN = `handoff@${MARKETPLACE}`;
/** A file in our copy of the plugin, for `remember`. */
export const BEFORE = "before-install.json";

export interface PluginHost {
  program: string;
  label: string;
  npmName: string;
  /** The oldest that the plugin was run on. */
  leastVersion: string;
  /** Also the name of our plugin's folder in dist/plugins. */
  agent: Agent;
  manifest: string;
  commandName: CommandName;
  home(): string;
  installCommands: string[][];
  removeCommand: string[];
  /** The user's setting that would keep the plugin from running, and what to do about it. */
  obstacle(): Promise<string | undefined>;
  /** Notes what `tidy` needs to know of the configuration as it is now. */
  remember(copy: string): void;
  nextStep(): Promise<string>;
  /** Takes out what the agent's own commands leave of the plugin. */
  tidy(copy: string): Promise<void>;
}

/** Claude Code adds these to the user's settings, and leaves them there when they are empty. */
const CLAUDE_KEYS = ["enabledPlugins", "extraKnownMarketplaces"];

const claude: PluginHost = {
  program: "claude",
  label: "Claude Code",
  npmName: "@anthropic-ai/claude-code",
  leastVersion: "2.1.358",
  agent: "claude-code",
  manifest: ".claude-plugin/plugin.json",
  commandName: slashCommand,
  home: () => folderFrom("CLAUDE_CONFIG_DIR", ".claude"),
  installCommands: [
    ["plugin", "install", PLUGIN],
    ["plugin", "update", PLUGIN],
  ],
  removeCommand: ["plugin", "uninstall", PLUGIN],
  async obstacle() {
    if (readFields(claudeSettings()).disableAllHooks !== true) return undefined;
    return `"disableAllHooks" is set in ${claudeSettings()}, and the plugin is made of hooks. Take it out, and run this again.`;
  },
  remember(copy) {
    const keys = existsSync(claudeSettings()) ? Object.keys(readFields(claudeSettings())) : undefined;
    const before = { version: 1, hadFile: keys !== undefined, had: CLAUDE_KEYS.filter((key) => keys?.includes(key)) };
    if (!existsSync(join(copy, BEFORE))) writeFileSync(join(copy, BEFORE), JSON.stringify(before));
  },
  nextStep: async () => "Start Claude Code again to load it.",
  async tidy(copy) {
    const { hadFile, had } = readFields(join(copy, BEFORE));
    const settings = readFields(claudeSettings());
    const added = CLAUDE_KEYS.filter((key) => JSON.stringify(settings[key]) === "{}" && !String(had).includes(key));
    if (added.length === 0) return;
    for (const key of added) delete settings[key];
    if (hadFile === false && Object.keys(settings).length === 0) rmSync(claudeSettings());
    // In place, since the file may be a link into the user's dotfiles.
    else writeFileSync(claudeSettings(), `${JSON.stringify(settings, null, 2)}\n`);
  },
};

const codex: PluginHost = {
  program: "codex",
  label: "Codex",
  npmName: "@openai/codex",
  leastVersion: "0.177.3",
  agent: "codex",
  manifest: ".codex-plugin/plugin.json",
  commandName: (verb) => `$handoff:${verb}`,
  home: () => folderFrom("CODEX_HOME", ".codex"),
  installCommands: [["plugin", "add", PLUGIN]],
  removeCommand: ["plugin", "remove", PLUGIN],
  async obstacle() {
    const { config } = (await withServer([], undefined, (call) => call("config/read", {}))) ?? {};
    const off = ["plugins", "hooks"].filter((feature) => asFields(asFields(config).features)[feature] === false);
    const commands = off.map((feature) => `"codex features enable ${feature}"`).join(" and ");
    return commands
      ? `${off.join(" and ")} are turned off in its configuration. Run ${commands}, and then this again.`
      : undefined;
  },
  remember(copy) {
    const before = { version: 1, hadFile: existsSync(join(codex.home(), "config.toml")) };
    if (!existsSync(join(copy, BEFORE))) writeFileSync(join(copy, BEFORE), JSON.stringify(before));
  },
  async nextStep() {
    const { data } = (await withServer([], undefined, (call) => call("hooks/list", {}))) ?? {};
    const hooks = asList(data).flatMap((place) => asList(place.hooks).filter(({ pluginId }) => pluginId === PLUGIN));
    if (hooks.some(({ enabled }) => !enabled))
      return "Some of its hooks are turned off. Turn them on under /hooks in Codex.";
    if (hooks.length > 0 && hooks.every(({ trustStatus }) => /^(?:trusted|managed)$/.test(asText(trustStatus))))
      return "Its hooks are trusted.";
    return 'Its hooks are not trusted yet, so no command works. Start Codex again, and trust them when it says "Hooks need review", or under /hooks.';
  },
  async tidy(copy) {
    await withServer([], undefined, async (call) => {
      const { layers } = await call("config/read", { includeLayers: true });
      const own = asList(layers).find(({ name }) => asFields(name).type === "user" && !asFields(name).profile);
      const edits = trustKeys(asFields(asFields(own?.config).hooks)).map((keyPath) => ({
        keyPath,
        value: null,
        mergeStrategy: "replace",
      }));
      if (edits.length > 0) await call("config/batchWrite", { edits });
    });
    const config = join(codex.home(), "config.toml");
    if (readFields(join(copy, BEFORE)).hadFile === false && attempt(() => readFileSync(config, "utf8").trim()) === "")
      rmSync(config);
    rmSync(join(codex.home(), "plugins/data", PLUGIN.replace("@", "-")), { recursive: true, force: true });
    attempt(() => rmdirSync(join(codex.home(), "plugins/cache", MARKETPLACE)));
  },
};

export const PLUGIN_HOSTS: PluginHost[] = [claude, codex];

/** The keys of Codex's configuration that hold only its trust in our hooks. */
function trustKeys(hooks: Fields): string[] {
  const trusted = Object.keys(asFields(hooks.state));
  const ours = trusted.filter((key) => key.startsWith(`${PLUGIN}:`));
  if (ours.length === 0 || ours.length < trusted.length) return ours.map((key) => `hooks.state.${JSON.stringify(key)}`);
  return [Object.keys(hooks).length === 1 ? "hooks" : "hooks.state"];
}

function claudeSettings(): string {
  return join(claude.home(), "settings.json");
}

function readFields(path: string): Fields {
  return jsonFields(attempt(() => readFileSync(path, "utf8").trim()) ?? "");
}
