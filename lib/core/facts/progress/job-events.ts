import { programName, unwrap } from "../shell/arguments.ts";
import { parseShell, type ShellNode, type SimpleCommand } from "../shell/parse.ts";

export type JobEvent =
  | { kind: "start"; command: string }
  /** Of the jobs that the same script started. */
  | { kind: "endAll" }
  | { kind: "endLatest" }
  /** Process ids, ports, pid files or parts of a command line. */
  | { kind: "end"; names: string[] };

/** Cheap tests that spare most scripts a second parse. */
export const MAY_START = /(?<![&>|<])&(?![&>\w])|\b(?:docker|podman|tmux|screen|pm2|setsid)\b/;
export const MAY_STOP = /kill|\bfuser\b/;

const DETACHED = [
  /^(?:docker|podman) run(?: -\S+(?: [^-\s]\S*)?){0,40}? (?:-[it]*d[it]*|--detach) /,
  /^(?:docker|podman)[ -]compose (?:.* )?up (?:.* )?(?:-d|--detach|--wait)(?: |$)/,
  /^tmux (?:-[LS] \S+ )?new(?:-session)? (?:.* )?-d/,
  /^(?:screen -dm|screen -d -m|pm2 start |setsid -f )/,
];
const STOPS_NAMED = /^(?:pkill|killall|fuser -k) (?!-0 )/;
const STOPS_BY_VERB = /^(?:(?:docker|podman) (?:stop|kill|rm)|pm2 (?:stop|delete)|tmux kill-session) /;
/** Each with the start of the commands that it stops. */
const STOPS_ALL: [RegExp, string][] = [
  [/^(?:docker|podman)[ -]compose (?:.* )?(?:down|stop|kill)(?: -.*|$)/, "compose .*up "],
  [/^tmux (?:-[LS] \S+ )?kill-server/, "tmux .*new"],
];
const FINDS_PROCESSES = ["pgrep", "pidof", "lsof", "grep", "cat"];

/** What a script starts in the background and what it stops, in order. */
export function jobEvents(script: string): JobEvent[] {
  const root = parseShell(script);
  if (!root) return [];
  const cleansUp = commandsIn(root).some((command) => /^trap .*kill.* (?:EXIT|0)\b/s.test(lineOf(command)));
  return [...eventsIn(root), ...(cleansUp ? [{ kind: "endAll" as const }] : [])];
}

function eventsIn(node: ShellNode): JobEvent[] {
  if (node.type === "command") return commandEvents(node, []);
  if (node.type === "background") return isShortLived(node) ? [] : [{ kind: "start", command: textOf(node) }];
  const last = node.nodes.at(-1);
  if (node.type === "pipeline" && last?.type === "command") return commandEvents(last, node.nodes.slice(0, -1));
  return node.nodes.flatMap(eventsIn);
}

/** `feeders` are the commands whose output is piped into it. */
function commandEvents(command: SimpleCommand, feeders: ShellNode[]): JobEvent[] {
  const line = lineOf(command);
  if (DETACHED.some((pattern) => pattern.test(line))) return [{ kind: "start", command: textOf(command) }];
  if (line === "wait") return [{ kind: "endAll" }];
  if (STOPS_NAMED.test(line)) return [{ kind: "end", names: operandsOf(command) }];
  if (STOPS_BY_VERB.test(line)) return [{ kind: "end", names: operandsOf(command).slice(1) }];
  const all = STOPS_ALL.find(([pattern]) => pattern.test(line));
  if (all) return [{ kind: "end", names: [all[1]] }];
  const isKill = /^(?:wait|(?:xargs (?:-\S+ )*)?kill)(?: |$)/.test(line) && !/ -(?:0|l|s 0)\b/.test(line);
  return isKill ? killEvents(command, [...command.substitutions, ...feeders].flatMap(commandsIn)) : [];
}

function killEvents(kill: SimpleCommand, finders: SimpleCommand[]): JobEvent[] {
  if (finders.some((finder) => /^jobs\b/.test(lineOf(finder)))) return [{ kind: "endAll" }];
  const lookups = finders.filter(({ words }) => FINDS_PROCESSES.includes(programName(words[0])));
  const ids = operandsOf(kill).filter((operand) => /^\d+$/.test(operand));
  const variables = finders.length > 0 ? [] : kill.words.filter(({ text }) => /^[$%]/.test(text));
  return [
    { kind: "end", names: [...ids, ...lookups.flatMap(operandsOf)] },
    ...variables.map((): JobEvent => ({ kind: "endLatest" })),
  ];
}

/** Its arguments without options, but with the port of `-ti:3000` and `3000/tcp`. */
function operandsOf({ words }: SimpleCommand): string[] {
  return unwrap(words)
    .slice(1)
    .filter((_word, at, all) => all[at - 1]?.text !== "-v")
    .flatMap(({ text }) => /:(\d+)$/.exec(text)?.[1] ?? (text.startsWith("-") ? [] : text.replace(/\/tcp$/, "")));
}

function isShortLived(node: ShellNode): boolean {
  return commandsIn(node).some(({ source }) => /^timeout (?:-\S+ )*\d\d?s? /.test(source));
}

function lineOf({ words }: SimpleCommand): string {
  const [program, ...rest] = /^(?:xargs|setsid)$/.test(programName(words[0])) ? words : unwrap(words);
  return [programName(program), ...rest.map(({ text }) => text)].join(" ").slice(0, 2000);
}

function commandsIn(node: ShellNode): SimpleCommand[] {
  return node.type === "command" ? [node] : node.nodes.flatMap(commandsIn);
}

function textOf(node: ShellNode): string {
  if (node.type === "command") return [node.source, ...node.writes.map(({ text }) => text)].join(" > ");
  const parts = node.nodes.map(textOf);
  if (node.type === "chain")
    return parts.map((part, at) => (at ? `${node.operators[at - 1]} ${part}` : part)).join(" ");
  return parts.join(node.type === "pipeline" ? " | " : "; ");
}
