// Our settings are the `handoff` key of Pi's own.
import { join } from "node:path";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { type LoadedSettings, loadSettings, type SettingSources } from "../../../app/settings.ts";
import { asFields } from "../../../core/text/fields.ts";
import { FLAGS } from "../startup/commands.ts";

/** Settings are asked for at every step, so the files are read once. A /reload brings a new `pi`. */
const files = new WeakMap<ExtensionAPI, SettingSources>();

export function readSettings(pi: ExtensionAPI, ctx: ExtensionContext): LoadedSettings {
  if (!files.has(pi)) files.set(pi, readFiles(ctx));
  const flags = FLAGS.map(({ name, key }) => ({ name, key, value: pi.getFlag(name) }));
  // Pi has merged the project's settings over the user's, and has left out those of an untrusted project.
  return loadSettings({ ...files.get(pi), project: asFields(pi.getSettings()).handoff, flags });
}

function readFiles(ctx: ExtensionContext): SettingSources {
  const manager = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted() });
  const unreadable = manager.drainErrors().map(({ scope, error }) => ({
    path: join(scope === "global" ? getAgentDir() : join(ctx.cwd, ".pi"), "settings.json"),
    cause: error.message,
    remedy: "mended it and run /reload",
  }));
  return { user: asFields(manager.getGlobalSettings()).handoff, unreadable };
}
