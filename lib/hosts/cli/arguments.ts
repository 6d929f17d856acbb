import { parseArgs } from "node:util";
import { type Agent, agentNamed } from "../../agents/agents.ts";
import { PROGRAMS } from "../../agents/programs.ts";
import { expectedRange, type NumberOption } from "../../app/defaults.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { unquote } from "../../core/text/text.ts";

const OPTIONS = {
  goal: { type: "string" },
  writer: { type: "string" },
  to: { type: "string" },
  timeout: { type: "string" },
  "input-tokens": { type: "string" },
  brief: { type: "boolean" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

type OptionName = keyof typeof OPTIONS;
type Values = Partial<Record<OptionName, string>>;

export interface HandoffCommand {
  kind: "handoff";
  source?: string;
  goal?: string;
  brief: boolean;
  /** A command line. */
  writer?: string;
  timeoutSeconds?: number;
  inputTokens?: number;
  output: { kind: "text" | "json" } | { kind: "agent"; agent: Agent; args: string[] };
}

export type Command = HandoffCommand | { kind: "list"; agent?: Agent; json: boolean } | { kind: "help" | "version" };

/** The command line itself is wrong. */
export class UsageError extends UserFacingError {}

export function parseCommand(args: string[], defaultWriter: string | undefined): Command {
  const { values, words, rest } = split(args);
  const verb = words[0]?.trim().toLowerCase();
  if ("help" in values || verb === "help") return { kind: "help" };
  if ("version" in values || verb === "version") return { kind: "version" };
  if (verb === "list") return listCommand([...words.slice(1), ...rest], values);

  const [source, ...extra] = "to" in values ? words : [...words, ...rest];
  if (extra.length > 0 && !agentNamed([source, ...extra].join(" ")))
    throw new UsageError(`Did not expect "${extra.join(" ")}". Name one session, and give a goal as --goal "…".`);
  return {
    kind: "handoff",
    source,
    goal: values.goal,
    brief: "brief" in values,
    writer: writerCommand(values.writer ?? defaultWriter ?? ""),
    timeoutSeconds: numberFrom(values, "timeout", "timeoutSeconds"),
    inputTokens: numberFrom(values, "input-tokens", "inputTokens"),
    output: outputOf(values, rest),
  };
}

/** `rest` is what follows `--`. Not strict, so that the messages are ours and a goal may start with a dash. */
function split(args: string[]): { values: Values; words: string[]; rest: string[] } {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const own = args
    .slice(0, end)
    .map((arg) => (isOption(arg) ? arg.replace(/^[^=]+/, (name) => name.toLowerCase()) : arg));
  const { tokens, positionals } = parseArgs({ args: own, options: OPTIONS, strict: false, tokens: true });
  const values: Values = {};
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    if (!Object.hasOwn(OPTIONS, token.name)) throw new UsageError(`There is no option ${token.rawName}.`);
    const name = token.name as OptionName;
    const hasValue = token.value !== undefined && (token.inlineValue || !isOption(token.value));
    if (hasValue !== (OPTIONS[name].type === "string"))
      throw new UsageError(`--${name} ${hasValue ? "takes no" : "needs a"} value.`);
    values[name] = token.value ?? "";
  }
  return { values, words: positionals, rest: args.slice(end + 1) };
}

function isOption(arg: string): boolean {
  return Object.hasOwn(OPTIONS, /^--([^=]+)/.exec(arg)?.[1]?.toLowerCase() ?? "");
}

function listCommand(words: string[], values: Values): Command {
  const other = Object.keys(values).find((name) => name !== "json");
  if (other) throw new UsageError(`--${other} does not go with list.`);
  const agent = words.length > 0 ? agentFrom(words.join(" "), "list") : undefined;
  return { kind: "list", agent, json: "json" in values };
}

function outputOf(values: Values, args: string[]): HandoffCommand["output"] {
  if (values.to === undefined) return { kind: "json" in values ? "json" : "text" };
  if ("json" in values) throw new UsageError("--json prints the handoff and --to starts an agent with it. Choose one.");
  return { kind: "agent", agent: agentFrom(values.to, "--to"), args };
}

function agentFrom(typed: string, where: string): Agent {
  const agent = agentNamed(unquote(typed));
  if (!agent) throw new UsageError(`${where} takes pi, claude or codex, not "${typed}".`);
  return agent;
}

/** An agent's bare name would run it with its tools on, so it stands for the command that turns them off. */
function writerCommand(typed: string): string | undefined {
  const agent = agentNamed(unquote(typed));
  return agent ? PROGRAMS[agent].writer : typed.trim() || undefined;
}

function numberFrom(values: Values, name: OptionName, option: NumberOption): number | undefined {
  const typed = values[name];
  const value = typed === undefined ? undefined : Number(typed);
  const expected = expectedRange(option, value);
  if (expected) throw new UsageError(`--${name} takes ${expected}, not "${typed}".`);
  return value;
}
