// Checkpoints that nobody asked for: whether one may run now, running it, and what the meter shows of it.
// triggers.ts says when one is due.
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { isPaused } from "../../store/store.ts";
import type { Checkpoint, Host } from "../host.ts";
import { CHECKPOINT, type ParsedCommand, parseCommand } from "../parse.ts";
import { upToDate } from "../reuse.ts";
import { runVerb } from "../run.ts";
import type { ChainState } from "./chain.ts";
import type { MeterState } from "./meter.ts";

export type AutoTrigger = "idle" | "context";

/** One of our own verbs, a command of the host's, or why it is neither. */
export type IdleCommand = ParsedCommand | { other: string; args: string } | { problem: string };

const OWN_VERBS = ["", "save", "park"];

export function idleCommand({ settings }: Pick<Host, "settings">): IdleCommand {
  const { values, problems } = settings();
  const problem = problems.get("idleCommand");
  if (problem) return { problem };
  const [, name = "", args = ""] = /^\/(\S+)\s*(.*)$/s.exec(values.idleCommand) ?? [];
  // Pi numbers commands that share a name.
  const ours = /^handoff(?::([a-z]+)|:\d+)?$/i.exec(name);
  if (!ours) return { other: name, args };
  try {
    const own = parseCommand(`${ours[1] ?? ""} ${args}`);
    if (own.kind === "command" && OWN_VERBS.includes(own.verb.name) && !own.request.review) return own;
    return {
      problem: `handoff.idleCommand cannot be ${values.idleCommand}; of our own commands it takes /handoff, /handoff save and /handoff park`,
    };
  } catch (error) {
    return { problem: `handoff.idleCommand is not valid: ${messageOf(error)}` };
  }
}

/** Why a checkpoint must not be made now. It completes "not while …". */
export function skipReason(host: Host, trigger: AutoTrigger, isBusy: boolean = false): string | undefined {
  const { values, isUnreadable } = host.settings();
  const tokens = host.contextUsage?.()?.tokens;
  if (isPaused()) return "everything automatic is paused";
  if (isUnreadable) return "the settings cannot be read";
  if (tokens === undefined) return `${host.session.source().agentName} cannot tell how full the context is`;
  if (tokens < values.digestTokens)
    return `the conversation is short (under ${values.digestTokens.toLocaleString("en")} tokens)`;
  if (isBusy) return "the session is busy";
  // Saving or parking an up-to-date checkpoint costs nothing, so those still run.
  const command = trigger === "idle" ? idleCommand(host) : {};
  const { verb, request } = command as Partial<ParsedCommand>;
  const isFree = verb?.name && !request?.redo && !request?.text;
  return !isFree && upToDate(host.session).length > 0 ? "the last checkpoint is up to date" : undefined;
}

export function isAutomatic({ trigger }: Pick<Checkpoint, "trigger">): boolean {
  return trigger === "idle" || trigger === "context";
}

export interface AutomaticRun {
  trigger: AutoTrigger;
  signal: AbortSignal;
  /** Whether the user already knows that these happen. By default, they do after the session's first. */
  isExplained?: boolean;
  /** Runs a command of the host's that `idleCommand` names. It throws if there is none. */
  runOther?(name: string, args: string): void;
}

/** Tells the user what came of it, and never throws. True if it ran. Ask `skipReason` first. */
export async function runAutomatic(host: Host, { trigger, signal, ...run }: AutomaticRun): Promise<boolean> {
  const { session, notify, commandName } = host;
  const isExplained = run.isExplained ?? session.checkpoints().some(isAutomatic);
  try {
    const command = trigger === "idle" ? idleCommand(host) : CHECKPOINT;
    if ("problem" in command) throw new UserFacingError(command.problem);
    if ("verb" in command) {
      const { message, failure } = await runVerb(host, command.verb.name, { ...command.request, trigger, signal });
      if (failure) throw new UserFacingError(failure);
      if (message) notify(message, "info");
    } else if (run.runOther) run.runOther(command.other, command.args);
    else throw new UserFacingError(`handoff.idleCommand names /${command.other}, which cannot be run from here`);
  } catch (error) {
    if (signal.aborted) return false;
    const cause = messageOf(error).replace(/\.$/, "");
    session.lastError = `automatic checkpoint: ${cause}`;
    notify(
      `The automatic checkpoint failed: ${cause}. It is not retried; ${commandName("")} makes one now.`,
      "warning",
    );
    return false;
  }
  const why = trigger === "idle" ? "the session was idle" : "the context is filling up";
  const off = `${commandName("pause")}, or set handoff.idleMinutes and handoff.checkpointPercent to 0`;
  if (!isExplained) notify(`That was automatic: ${why}. To turn automatic checkpoints off: ${off}.`, "warning");
  return true;
}

/** What `drawMeter` needs. `isWriting` says that a story is being written. */
export function meterState(
  host: Host,
  { on, stage }: Pick<ChainState, "on" | "stage">,
  isWriting: boolean,
): MeterState {
  const { idleMinutes, checkpointPercent, autoPercent } = host.settings().values;
  const hasAnythingToPause = on || idleMinutes !== 0 || checkpointPercent !== 0;
  const auto = stage === "watching" ? (on ? "on" : "off") : "pending";
  return {
    percent: host.contextUsage?.()?.percent,
    threshold: on ? autoPercent : undefined,
    auto: hasAnythingToPause && isPaused() ? "paused" : auto,
    checkpoint: isWriting ? "saving" : checkpointState(host),
  };
}

function checkpointState({ session }: Host): MeterState["checkpoint"] {
  if (!session.checkpoints().some(({ route, brief }) => route !== "facts" && !brief)) return "none";
  return upToDate(session).length > 0 ? "ready" : "stale";
}
