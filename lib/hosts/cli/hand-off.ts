// The verbs that give a handoff: `handnote` alone, `save` and `resume`.
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { relative, resolve } from "node:path";
import { AGENT_TABLE, agentNamed, agentNames } from "../../agents/agents.ts";
import { getHandoff, type MadeHandoff } from "../../app/checkpoint.ts";
import type { CommandRequest, Host, NextSession } from "../../app/host.ts";
import { factsOf, factsOfText, type HandoffFacts } from "../../app/library.ts";
import type { Handoff } from "../../app/library-types.ts";
import { handoffIdIn } from "../../core/document/locate.ts";
import { unquote } from "../../core/text/text.ts";
import { expandHome, realPath } from "../../system/files.ts";
import { repositoryOf } from "../../system/repository.ts";
import { type Command, sourceIn } from "./arguments.ts";
import { show, storyWriter, terminalHost, withSession } from "./host.ts";
import { copy, print, say } from "./terminal.ts";

const JSON_VERSION = 1;
/** An agent that still runs after this long has got its first prompt. */
const STARTED_MS = 2000;
const MARKDOWN = /\.(?:md|markdown)$/i;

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

export async function handOff(command: Command): Promise<number> {
  const source = sourceIn(command.words);
  const { host: bare, request, stop } = prepare(command);
  if (source && (await isSavedHandoff(bare, source))) return resume(command);
  const host = await withSession(bare, source);
  const made = await getHandoff(host, { ...request, verb: "copy" });
  remarkOnStory(made, command);
  const { agent, id, directory, logPath: path } = host.session.source();
  const wasFoundForUs = !source || agentNamed(unquote(source));
  return deliver(command, host, stop, {
    text: made.checkpoint.text,
    summary: made.summary,
    json: () => ({ session: { agent, id, directory, path }, ...fieldsOf(made) }),
    directory: wasFoundForUs ? directory : undefined,
    mode: host.session.record().mode?.name,
  });
}

export async function save(command: Command): Promise<number> {
  const file = command.words.find((word) => MARKDOWN.test(unquote(word)));
  const source = sourceIn(command.words.filter((word) => word !== file));
  const { host: bare, request, stop } = prepare(command);
  const found = await withSession(bare, source);
  // A log may come from another computer.
  const host = { ...found, cwd: !/^[\\/]{2}/.test(found.cwd) && existsSync(found.cwd) ? found.cwd : bare.cwd };
  const { save: saveFile } = await import("../../app/commands/save.ts");
  const { path, ...result } = await saveFile(host, { ...request, file: file && resolve(expandHome(unquote(file))) });
  // The app's paths start at the session's directory, and ours at the user's.
  const [theirs, ours] = [host, bare].map(({ cwd }) => (path ? relative(cwd, path) : ""));
  const message = result.message?.replace(theirs ?? "", () => ours ?? "");
  const status = await show(path ? { message, output: result.output && ours } : result);
  return statusAfter(stop) || status;
}

export async function resume(command: Command): Promise<number> {
  const { host, request, stop } = prepare(command);
  let status = 0;
  const openSession = async ({ text, notice, warnings }: NextSession): Promise<void> => {
    for (const remark of [...warnings, notice]) say(remark);
    status = await deliver(command, host, stop, { text, summary: "", json: () => factsOfText(text) });
  };
  const { runVerb } = await import("../../app/run.ts");
  return (await show(await runVerb({ ...host, openSession }, "resume", request))) || status;
}

async function isSavedHandoff(_host: Host, _source: string): Promise<boolean> {
  return false;
}

function prepare(command: Command): { host: Host; request: CommandRequest; stop: AbortSignal } {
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

function remarkOnStory({ built, checkpoint, summary }: MadeHandoff, { options }: Command): void {
  if (!built) say(`No request was needed (${summary}). --redo makes a new one.`);
  else if (checkpoint.route === "facts" && !checkpoint.failed && !("no-model" in options))
    say(`The handoff is facts-only. For a story by a model, add --writer ${agentNames()}.`);
}

/** A handoff that was reused has the facts that were kept with it, but for what the disk has made stale since. */
function fieldsOf({ built, checkpoint }: MadeHandoff): Omit<Handoff, "text"> {
  if (built) return factsOf(built);
  const shown = factsOfText(checkpoint.text);
  const kept = { ...shown, ...(checkpoint.extra as HandoffFacts | undefined) };
  const isStale = (command: string): boolean => shown.checks.some((check) => check.stale && check.command === command);
  return { ...kept, checks: kept.checks.map((check) => ({ ...check, stale: check.stale || isStale(check.command) })) };
}

/** Gives the exit status. */
async function deliver({ options, to }: Command, host: Host, stop: AbortSignal, handoff: Outgoing): Promise<number> {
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
  const { text, summary, directory = "." } = handoff;
  // The handoff's paths start at its session's directory, and a worktree's changes are only there.
  const moves = realPath(directory) !== realPath(".") && repositoryOf(directory) === repositoryOf(".");
  if (moves && existsSync(directory)) process.chdir(directory);
  const where = moves ? ` in ${process.cwd()}` : "";
  say(`Starting ${AGENT_TABLE[agent].label}${where} with the handoff (${summary}).`);
  const { startAgent } = await import("./start-agent.ts");
  const markContinued = (): void => store.markContinued(handoffIdIn(text) ?? "", { agent });
  const timer = setTimeout(markContinued, STARTED_MS);
  const status = await startAgent(agent, args, text, handoff.mode).finally(() => clearTimeout(timer));
  if (status === 0) markContinued();
  return status;
}

/** Ctrl+C only skips the story. Any other signal means that nobody is there to work with an agent. */
function statusAfter({ reason }: AbortSignal): number {
  return reason && reason !== "SIGINT" ? 128 + constants.signals[reason as NodeJS.Signals] : 0;
}
