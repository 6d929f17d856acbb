import { parseArgs } from "node:util";
import { type Agent, agentNamed, agentNames } from "../../agents/agents.ts";
import { DEFAULTS, expectedRange, type NumberOption } from "../../app/defaults.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { unquote } from "../../core/text/text.ts";

/** `takes` names the value of an option that has one. */
export const OPTIONS = {
  goal: { takes: "TEXT", does: "What the next session should do" },
  to: { takes: "AGENT", does: "Start that agent with the handoff. Arguments after -- go to it" },
  copy: { does: "Copy the handoff, also where output is not a terminal" },
  json: { does: "Print JSON" },
  brief: { does: "The short form, for a ticket or a colleague" },
  writer: { takes: "COMMAND", does: "Have an agent or a command write the story ($HANDNOTE_WRITER)" },
  timeout: { takes: "SECONDS", does: `How long the writer has (${DEFAULTS.timeoutSeconds})` },
  "input-tokens": { takes: "N", does: `The most that the writer is sent (${DEFAULTS.inputTokens})` },
  redo: { does: "Write the story again, even if nothing changed" },
  last: { does: "Reuse the last handoff, even if work went on" },
  "no-model": { does: "Facts and quotes only, even if there is a story" },
  from: { takes: "ID", does: "With recall: the handoff to search from" },
  all: { does: "With list and forget: of every directory" },
  help: { short: "h", does: "Show this" },
  version: { short: "v", does: "Show the version" },
} satisfies Record<string, Option>;

export type OptionName = keyof typeof OPTIONS;

export interface Option {
  takes?: string;
  short?: string;
  does: string;
}

export interface Verb {
  /** What may follow, as shown in help. Without it, nothing may. */
  takes?: string;
  /** Without it the verb is not in the help: it is for programs. */
  does?: string;
  options?: OptionName[];
  /** Gives the function that runs it. That gives the exit status, and throws a `UserFacingError` when it fails. */
  load(): Promise<(command: Command) => Promise<number>>;
}

type Values = Partial<Record<OptionName, string>>;

export interface Command {
  /** A key of the table of verbs, or else "help" or "version". */
  verb: string;
  /** What followed the verb, less the options. */
  words: string[];
  /** The options as they were typed. One that takes no value has "". */
  options: Values;
  to?: { agent: Agent; args: string[] };
  /** An agent's name or a command line. */
  writer?: string;
  timeoutSeconds?: number;
  inputTokens?: number;
}

/** The command line itself is wrong. */
export class UsageError extends UserFacingError {}

const CLASHES: [OptionName, OptionName, string][] = [
  ["json", "to", "--json prints the handoff and --to starts an agent with it."],
  ["last", "redo", "--last reuses a handoff and --redo writes a new one."],
  ["last", "goal", "--last reuses a handoff as it is, and --goal needs a new one."],
  ["last", "no-model", "--last reuses a handoff and --no-model makes a new one."],
];

export function parseCommand(args: string[], verbs: Record<string, Verb>, defaultWriter?: string): Command {
  const { options, words: typed, rest } = split(args);
  const first = typed[0]?.trim().toLowerCase() ?? "";
  for (const verb of ["help", "version"]) if (verb in options || first === verb) return { verb, words: [], options };

  const verb = Object.hasOwn(verbs, first) ? first : "";
  const words = [...typed.slice(verb ? 1 : 0), ...(options.to === undefined ? rest : [])];
  refuseMisfits({ verb, words, options }, verbs[verb]);
  return {
    verb,
    words,
    options,
    to: options.to === undefined ? undefined : { agent: agentFrom(options.to, "--to"), args: rest },
    writer: (options.writer ?? defaultWriter)?.trim() || undefined,
    timeoutSeconds: numberFrom(options, "timeout", "timeoutSeconds"),
    inputTokens: numberFrom(options, "input-tokens", "inputTokens"),
  };
}

/** The one word that names a session. An agent's name may be two, as in `Claude Code`. */
export function sourceIn(words: string[]): string | undefined {
  if (words.length <= 1) return words[0];
  if (agentNamed(words.join(" "))) return words.join(" ");
  throw new UsageError(
    `Did not expect "${words.slice(1).join(" ")}". Name one session, and give a goal as --goal "…".`,
  );
}

export function agentFrom(typed: string, where: string): Agent {
  const agent = agentNamed(unquote(typed));
  if (!agent) throw new UsageError(`${where} takes ${agentNames()}, not "${typed}".`);
  return agent;
}

/** `rest` is what follows `--`. Not strict, so that the messages are ours and a goal may start with a dash. */
function split(args: string[]): { options: Values; words: string[]; rest: string[] } {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const own = args
    .slice(0, end)
    .map((arg) => (isOption(arg) ? arg.replace(/^[^=]+/, (name) => name.toLowerCase()) : arg));
  const known = Object.entries<Option>(OPTIONS).map(([name, { takes, short }]) => {
    return [name, { type: takes ? "string" : "boolean", ...(short && { short }) }] as const;
  });
  const { tokens, positionals } = parseArgs({
    args: own,
    options: Object.fromEntries(known),
    strict: false,
    tokens: true,
  });
  const options: Values = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    if (!Object.hasOwn(OPTIONS, token.name)) throw unknownOption(token.rawName, positionals[0]);
    const name = token.name as OptionName;
    const hasValue = token.value !== undefined && (token.inlineValue || !isOption(token.value));
    if (hasValue !== "takes" in OPTIONS[name])
      throw new UsageError(`--${name} ${hasValue ? "takes no" : "needs a"} value.`);
    options[name] = token.value ?? "";
  }
  return { options, words: positionals, rest: args.slice(end + 1) };
}

function unknownOption(typed: string, verb: string = ""): UsageError {
  const advice = /^(?:un)?pin$/i.test(verb) ? ` If it is part of the rule, put -- before the rule.` : "";
  return new UsageError(`There is no option ${typed}.${advice}`);
}

function isOption(arg: string): boolean {
  return Object.hasOwn(OPTIONS, /^--([^=]+)/.exec(arg)?.[1]?.toLowerCase() ?? "");
}

function refuseMisfits({ verb, words, options }: Command, row: Verb | undefined): void {
  const { takes, options: allowed = [] } = row ?? {};
  const other = Object.keys(options).find((name) => !allowed.includes(name as OptionName));
  if (other) throw new UsageError(`--${other} does not go with ${verb || "a handoff"}.`);
  if (!takes && words.length > 0) throw new UsageError(`Did not expect "${words.join(" ")}" after ${verb}.`);
  const clash = CLASHES.find(([one, another]) => one in options && another in options);
  if (clash) throw new UsageError(`${clash[2]} Choose one.`);
}

function numberFrom(options: Values, name: OptionName, option: NumberOption): number | undefined {
  const typed = options[name];
  const value = typed === undefined ? undefined : Number(typed);
  const expected = expectedRange(option, value);
  if (expected) throw new UsageError(`--${name} takes ${expected}, not "${typed}".`);
  return value;
}
