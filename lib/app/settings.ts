// The settings, which are the same in every host. Pi gives them from its own files; other hosts use `readSettingsFile`.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import { messageOf } from "../core/text/errors.ts";
import { errorCode, fileProblem } from "../system/files.ts";
import { DEFAULTS, RANGES } from "./defaults.ts";

export interface Settings {
  idleMinutes: number | "cache";
  checkpointPercent: number;
  idleCommand: string;
  autoPercent: number;
  maxParts: number;
  onCompact: "add" | "replace" | "off";
  meter: boolean;
  directory: string;
  agentTool: boolean;
  digestTokens: number;
  timeoutSeconds: number | undefined;
  writerModel: string | undefined;
  fallbackModel: string | undefined;
}

export interface LoadedSettings {
  values: Settings;
  /** What the user's own file sets. A cloned project may not choose everything that they may. */
  user: Partial<Settings>;
  /** One message for each value that was set aside, by its key. The host shows them when it starts. */
  problems: Map<string, string>;
  /** A file could not be read. It may turn automatic requests off, so none is made. */
  isUnreadable: boolean;
}

export interface SettingSources {
  /** Each is an object of settings, as it was parsed from JSON. */
  user?: unknown;
  project?: unknown;
  flags?: { name: string; key: keyof Settings; value: unknown }[];
  unreadable?: { path: string; cause: string; remedy?: string }[];
}

interface Rule<T> {
  fallback: T;
  /** Undefined refuses the value. */
  read(value: unknown): T | undefined;
  accepts: string;
}

/** People quote numbers and booleans, and flags are always text. */
function relaxed(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase();
  if (text === "true" || text === "false") return text === "true";
  return /^(?:\d+\.?\d*|\.\d+) ?%?$/.test(text) ? Number.parseFloat(text) : text;
}

function numberIn(least: number, most: number, isWhole: boolean = false): (value: unknown) => number | undefined {
  return (given) => {
    const value = relaxed(given);
    const fits = typeof value === "number" && value >= least && value <= most;
    return fits && (!isWhole || Number.isInteger(value)) ? value : undefined;
  };
}

function oneOf<const T>(...choices: T[]): (value: unknown) => T | undefined {
  return (value) => choices.find((choice) => choice === relaxed(value));
}

function matching(pattern: RegExp): (value: unknown) => string | undefined {
  return (value) => (typeof value === "string" && pattern.test(value.trim()) ? value.trim() : undefined);
}

const ABOVE_ZERO = Number.MIN_VALUE;
const SWITCH = { read: oneOf(true, false), accepts: "true or false" };
const MODEL = { fallback: undefined, read: matching(/./), accepts: 'a model\'s name in the form "provider/id"' };

const RULES: { [K in keyof Settings]: Rule<Settings[K]> } = {
  idleMinutes: {
    fallback: 50,
    read: (value) => numberIn(0, 10_080)(value) ?? oneOf("cache")(value),
    accepts: 'minutes from 0 (off) to 10080, or "cache"',
  },
  checkpointPercent: { fallback: 70, read: numberIn(0, 100), accepts: "a percentage from 0 (off) to 100" },
  idleCommand: {
    fallback: "/handoff",
    read: matching(/^\/(?!handoff(?::\d+)?[:\s]+(?:copy|continue|resume)\b)\S/i),
    accepts: "a registered slash command such as /handoff save, but not copy, continue or resume",
  },
  autoPercent: { fallback: 30, read: numberIn(ABOVE_ZERO, 100), accepts: "a percentage above 0, up to 100" },
  maxParts: { fallback: 10, read: numberIn(1, 1000, true), accepts: "a whole number from 1 to 1000" },
  onCompact: { fallback: "add", read: oneOf("add", "replace", "off"), accepts: '"add", "replace" or "off"' },
  meter: { fallback: true, ...SWITCH },
  directory: { fallback: "docs/handoffs", read: matching(/./), accepts: "a folder's path" },
  agentTool: { fallback: false, ...SWITCH },
  digestTokens: {
    fallback: DEFAULTS.inputTokens,
    read: numberIn(...RANGES.inputTokens),
    accepts: `a number of tokens from ${RANGES.inputTokens.join(" to ")}`,
  },
  timeoutSeconds: { fallback: undefined, read: numberIn(ABOVE_ZERO, 3600), accepts: "seconds above 0, up to 3600" },
  writerModel: MODEL,
  fallbackModel: MODEL,
};

const KEYS = Object.keys(RULES) as (keyof Settings)[];

/** The project's values go over the user's, and flags over both. A wrong value leaves the one before it in force. */
export function loadSettings({ user, project, flags = [], unreadable = [] }: SettingSources): LoadedSettings {
  const values: Record<string, unknown> = Object.fromEntries(KEYS.map((key) => [key, RULES[key].fallback]));
  const own: Record<string, unknown> = {};
  const problems = new Map<string, string>();
  const take = (key: keyof Settings | undefined, label: string, given: unknown, isUsers: boolean): void => {
    if (given === undefined) return;
    const value = key && RULES[key].read(given);
    if (!key) problems.set(label, `${label} is not a setting. The settings are ${KEYS.join(", ")}.`);
    else if (value === undefined) {
      const problem = `${label} is ${JSON.stringify(given)}, but accepts ${RULES[key].accepts}.`;
      problems.set(key, `${problem} ${whatHolds(key, values[key])}.`);
    } else {
      problems.delete(key);
      values[key] = value;
      if (isUsers) own[key] = value;
    }
  };
  for (const [at, section] of [user ?? {}, project ?? {}].entries()) {
    if (!isObject(section))
      problems.set("handoff", 'The setting "handoff" must be an object, such as { "idleMinutes": 30 }. It is ignored.');
    else for (const [name, value] of Object.entries(section)) take(keyNamed(name), `handoff.${name}`, value, at === 0);
  }
  for (const { name, key, value } of flags) take(key, `--${name} (${key})`, value, false);
  for (const { path, cause, remedy = "mended it" } of unreadable)
    problems.set(
      path,
      `${path} cannot be read: ${cause}. It may turn automatic checkpoints off, so none is made until you have ${remedy}.`,
    );
  return { values: values as unknown as Settings, user: own, problems, isUnreadable: unreadable.length > 0 };
}

export function settingsPath(): string {
  return join(envPaths("handnote", { suffix: "" }).config, "settings.json");
}

/** For every host but Pi. The keys stand at the top of the file or, as in Pi's, under "handoff". */
export function readSettingsFile(path: string = settingsPath()): LoadedSettings {
  try {
    const parsed: unknown = JSON.parse(readFileSync(path, "utf8").trim() || "{}");
    if (!isObject(parsed)) throw new SyntaxError('it must hold an object, such as { "idleMinutes": 30 }');
    const { handoff, ...top } = parsed;
    return loadSettings({ user: isObject(handoff) ? { ...top, ...handoff } : parsed });
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error))) return loadSettings({});
    const cause = error instanceof SyntaxError ? messageOf(error) : fileProblem(error);
    return loadSettings({ unreadable: [{ path, cause }] });
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function keyNamed(name: string): keyof Settings | undefined {
  return KEYS.find((key) => key.toLowerCase() === name.trim().toLowerCase());
}

function whatHolds(key: keyof Settings, value: unknown): string {
  if (key === "idleCommand") return "Nothing runs when idle";
  return value === undefined ? "It is ignored" : `Using ${JSON.stringify(value)}`;
}
