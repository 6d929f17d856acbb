import { type ExtensionAPI, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";
import { z } from "zod/v3";
import { FLAGS } from "../startup/verbs.ts";

/** People quote numbers and booleans, and flags are always text. */
function relaxed(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase();
  if (text === "true" || text === "false") return text === "true";
  return /^(?:\d+\.?\d*|\.\d+) ?%?$/.test(text) ? Number.parseFloat(text) : text;
}

const number = (min: number, max: number): z.ZodNumber => z.number().min(min).max(max);
const loose = <T extends z.ZodType>(schema: T): z.ZodType<z.infer<T>> =>
  z.preprocess(relaxed, schema) as z.ZodType<z.infer<T>>;

const MODEL = {
  fallback: undefined,
  schema: z.string().trim().min(1).optional(),
  accepts: 'a model\'s name in the form "provider/id"',
};

const ROWS = {
  idleMinutes: {
    fallback: 50,
    schema: loose(z.union([number(0, 10_080), z.literal("cache")])),
    accepts: 'minutes from 0 (off) to 10080, or "cache"',
  },
  checkpointPercent: { fallback: 70, schema: loose(number(0, 100)), accepts: "a percentage from 0 (off) to 100" },
  idleCommand: {
    fallback: "/handoff",
    schema: z
      .string()
      .trim()
      .regex(/^\/\S/)
      .refine((command) => !/^\/handoff(?::\d+)?[:\s]+(?:copy|continue|resume)\b/i.test(command)),
    accepts: "a registered slash command such as /handoff save, but not copy, continue or resume",
  },
  autoPercent: { fallback: 30, schema: loose(number(0, 100).positive()), accepts: "a percentage above 0, up to 100" },
  maxParts: { fallback: 10, schema: loose(number(1, 1000).int()), accepts: "a whole number from 1 to 1000" },
  meter: { fallback: true, schema: loose(z.boolean()), accepts: "true or false" },
  directory: { fallback: "docs/handoffs", schema: z.string().trim().min(1), accepts: "a folder's path" },
  agentTool: { fallback: false, schema: loose(z.boolean()), accepts: "true or false" },
  digestTokens: {
    fallback: 24_000,
    schema: loose(number(1000, 2_000_000)),
    accepts: "a number of tokens from 1000 to 2000000",
  },
  timeoutSeconds: {
    fallback: undefined,
    schema: loose(number(0, 3600).positive().optional()),
    accepts: "seconds above 0, up to 3600",
  },
  writerModel: MODEL,
  fallbackModel: MODEL,
};

type Key = keyof typeof ROWS;
export type Settings = { [K in Key]: z.infer<(typeof ROWS)[K]["schema"]> };

export interface ReadSettings {
  settings: Settings;
  /** One message for each value that was set aside, by its key. */
  problems: Map<string, string>;
}

export function keyNamed(name: string): Key | undefined {
  return (Object.keys(ROWS) as Key[]).find((key) => key.toLowerCase() === name.trim().toLowerCase());
}

const DEFAULTS = Object.fromEntries(Object.entries(ROWS).map(([key, row]) => [key, row.fallback])) as Settings;

/** `section` is the `handoff` key of Pi's settings, and `flag` reads a command-line flag. */
export function parseSettings(
  section: unknown,
  flag: (name: string) => unknown,
  base: Settings = DEFAULTS,
): ReadSettings {
  const settings: Record<string, unknown> = { ...base };
  const problems = new Map<string, string>();
  const given = z.record(z.string(), z.unknown()).nullish().safeParse(section);
  if (!given.success)
    problems.set("handoff", 'The setting "handoff" must be an object, such as { "idleMinutes": 30 }. It is ignored.');

  const values = [
    ...Object.entries(given.data ?? {}).map(([name, value]) => ({
      key: keyNamed(name),
      label: `handoff.${name}`,
      value,
    })),
    ...FLAGS.map(({ name, key }) => ({ key, label: `--${name} (${key})`, value: flag(name) })),
  ];
  for (const { key, label, value } of values) {
    if (value === undefined) continue;
    const parsed = key && ROWS[key].schema.safeParse(value);
    if (!key) problems.set(label, `${label} is not a setting. The settings are ${Object.keys(ROWS).join(", ")}.`);
    else if (parsed?.success) settings[key] = parsed.data;
    else {
      const problem = `${label} is ${JSON.stringify(value)}, but accepts ${ROWS[key].accepts}.`;
      problems.set(key, `${problem} ${whatHolds(key, settings[key])}.`);
    }
  }
  return { settings: settings as Settings, problems };
}

function whatHolds(key: Key, value: unknown): string {
  if (key === "idleCommand") return "Nothing runs when idle";
  return value === undefined ? "It is ignored" : `Using ${JSON.stringify(value)}`;
}

function sectionOf(settings: object): unknown {
  return (settings as { handoff?: unknown }).handoff;
}

/** Settings are asked for at every step, so the file is read once. A /reload brings a new `pi`. */
const userSettings = new WeakMap<ExtensionAPI, Settings>();

export function readUserSettings(pi: ExtensionAPI): Settings {
  const known = userSettings.get(pi);
  if (known) return known;
  const user = SettingsManager.create(getAgentDir(), getAgentDir(), { projectTrusted: false }).getGlobalSettings();
  const { settings } = parseSettings(sectionOf(user), () => undefined);
  userSettings.set(pi, settings);
  return settings;
}

export function readSettings(pi: ExtensionAPI): ReadSettings {
  const section = sectionOf(pi.getSettings());
  const read = (base?: Settings): ReadSettings => parseSettings(section, (name) => pi.getFlag(name), base);
  const merged = read();
  // Pi has put the project's value over the user's, which must hold again when the project's is wrong.
  return merged.problems.size === 0 ? merged : read(readUserSettings(pi));
}
