// What the verbs that give a handoff share: the request that the options make, and where the handoff goes.
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { AGENT_TABLE } from "../../agents/agents.ts";
import type { CommandRequest, Host } from "../../app/host.ts";
import { handoffIdIn } from "../../core/document/locate.ts";
import { realPath } from "../../system/files.ts";
import { repositoryOf } from "../../system/repository.ts";
import type { Command } from "./arguments.ts";
import { storyWriter, terminalHost } from "./host.ts";
import { copy, print, say } from "./terminal.ts";

const JSON_VERSION = 1;
/** An agent that still runs after this long has got its first prompt. */
const STARTED_MS = 2000;

/** A handoff on its way out. */
interface Outgoing {
  text: string;
  summary: string;
  /** What `--json` prints beside the text. */
  json(): object;
  /** Where an agent should start, if not here. */
  directory?: string;
  mode?: "plan";
}

export function prepare(command: Command): { host: Host; request: CommandRequest; stop: AbortSignal } {
  const { options } = command;
  const stop = new AbortController();
  const request: CommandRequest = {
    text: options.goal?.trim() ?? "",
    trigger: "command",
    brief: "brief" in options,
    redo: "redo" in options,
    last: "last" in options,
    noModel: "no-model" in options,
    progress: {
      stage: (name) => say(`${name.replace(/^./, (first) => first.toUpperCase())}…`),
      received: () => undefined,
      aside: (dialog) => dialog(),
      end: () => undefined,
    },
  };
  return { host: { ...terminalHost(), writer: storyWriter(command, stop) }, request, stop: stop.signal };
}

/** Gives the exit status. */
export async function deliver(
  { options, to }: Command,
  host: Host,
  stop: AbortSignal,
  handoff: Outgoing,
): Promise<number> {
  const { text, summary } = handoff;
  const stopped = statusAfter(stop);
  const starts = to && !stopped;
  const isJson = "json" in options;
  if (isJson) await print(JSON.stringify({ version: JSON_VERSION, text, ...handoff.json() }, null, 2));
  const isDelivered = starts || isJson;
  if ("copy" in options || (process.stdout.isTTY && !isDelivered)) await copy(text, summary);
  else if (!isDelivered) await print(text);
  return starts ? start(to, host, handoff) : stopped;
}

async function start({ agent, args }: NonNullable<Command["to"]>, { store }: Host, handoff: Outgoing): Promise<number> {
  const { text, summary } = handoff;
  const place = placeFor(handoff.directory);
  if (place) process.chdir(place);
  const where = place ? ` in ${place}` : "";
  say(`Starting ${AGENT_TABLE[agent].label}${where} with the handoff (${summary}).`);
  const { startAgent } = await import("./start-agent.ts");
  const markContinued = (): void => store.markContinued(handoffIdIn(text) ?? "", { agent });
  const timer = setTimeout(markContinued, STARTED_MS);
  const status = await startAgent(agent, args, text, handoff.mode).finally(() => clearTimeout(timer));
  if (status === 0) markContinued();
  return status;
}

/** Ctrl+C only skips the story. Any other signal means that nobody is there to work with an agent. */
export function statusAfter({ reason }: AbortSignal): number {
  return reason && reason !== "SIGINT" ? 128 + constants.signals[reason as NodeJS.Signals] : 0;
}

/** The session's directory, if it is another one of this repository. The handoff's paths start there. */
export function placeFor(directory: string | undefined): string | undefined {
  if (!directory || /^[\\/]{2}/.test(directory) || !existsSync(directory)) return undefined;
  return realPath(directory) !== realPath(".") && repositoryOf(directory) === repositoryOf(".") ? directory : undefined;
}
