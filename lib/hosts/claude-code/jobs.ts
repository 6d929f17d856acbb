// The jobs that the mod hands to Node. Each is a call into the app.
import { advance, type ChainEvent } from "../../app/auto/chain.ts";
import { idleCommand, meterState, runAutomatic, skipReason } from "../../app/auto/checkpoints.ts";
import { GO_ON, writeNextPart } from "../../app/auto/next-part.ts";
import { chainConditions, type PartState, stopReason } from "../../app/auto/stop-rules.ts";
import { noteAfterCompaction, replacementSummary } from "../../app/compaction.ts";
import { driftNotice } from "../../app/drift.ts";
import type { Automation, Host, NextSession, Progress, Result } from "../../app/host.ts";
import { announceNote, announceOpenWork, NOTE_INTRO, receiveNote } from "../../app/notes.ts";
import { describeFailure, readCommand, runVerb } from "../../app/run.ts";
import { readSettingsFile } from "../../app/settings.ts";
import { handoffIdIn } from "../../core/document/locate.ts";
import type { Step } from "../../core/record/record.ts";
import { unfinishedImages } from "../../core/record/turns.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { asFields } from "../../core/text/fields.ts";
import { plural, printable } from "../../core/text/text.ts";
import { isPaused, Store } from "../../store/store.ts";
import { attempt } from "../../system/files.ts";
import { type Channel, claudeHost, progress } from "./host.ts";
import type { JobInput, JobName, JobRequest, JobResult, Move, Snapshot, View } from "./protocol.ts";
import { namedModel, noteLimit } from "./writer.ts";

interface Context {
  host: Host;
  session: Snapshot;
  progress: Progress;
}

/** What a session knows of its chain. It is kept in the store. */
interface StoredChain extends PartState {
  on?: boolean;
  reason?: string;
  /** It has handed off once, so a second handoff must not write over the first one's files. */
  hasSuccessor?: boolean;
}

type Job<N extends JobName> = (context: Context, input: JobInput<N>) => JobResult<N> | Promise<JobResult<N>>;

const JOBS: { [N in JobName]: Job<N> } = {
  /** A session was opened, resumed or cleared. */
  start({ host, session }, { isFirst }) {
    if (isFirst) for (const problem of host.settings().problems.values()) host.notify(problem, "warning");
    const { steps } = host.session.record();
    const isNew = session.isInteractive && !steps.some(isConversation);
    const note = isNew ? announceNote(host, false) : undefined;
    const line = note ?? (isNew && announceOpenWork(host));
    if (line) host.notify(line, "info");
    return {
      isNew,
      hasEarlier: steps.some((step) => step.kind === "summary" || ("handoff" in step && step.handoff)),
      isChainOn: session.isInteractive && storedChain(host).on === true,
      hasAnnouncedNote: note !== undefined,
    };
  },

  view: () => ({}),

  command,

  /** A session's first prompt, or one that may hold a pasted handoff. */
  async prompt({ host }, { text, isFirst, asks }) {
    const pasted = splitTyped(text).handoff;
    const note = isFirst && !pasted ? await receiveNote(host, asks ? host.dialogs?.select : undefined) : undefined;
    const handoff = pasted ?? note;
    const drift = handoff ? await receive(host, handoff) : [];
    return { context: [...(note ? [`${NOTE_INTRO}\n\n${note}`] : []), ...drift], hasHandoff: handoff !== undefined };
  },

  /** In the session that the mod has just opened. */
  async arrive({ host }, { text, chain, readFirst }) {
    if (chain) rememberChain(host, chain);
    // One that waits in the editor comes in as a prompt.
    return { context: readFirst ? [] : await receive(host, text) };
  },

  async automatic({ host }, { trigger }) {
    if (skipReason(host, trigger)) return {};
    let other: { command: string; args: string } | undefined;
    const runOther = (command: string, args: string): void => {
      other = { command, args };
    };
    await runAutomatic(host, { trigger, signal: new AbortController().signal, runOther });
    return { other };
  },

  /** The session's model has refused a turn for a usage limit. */
  limit({ host, session }) {
    noteLimit(host, session.model);
    const other = `run "handnote ${session.id.slice(0, 8)} --to codex" (or --to pi) in a terminal`;
    const line = `To go on in another agent, ${host.commandName("copy")} and paste it there, or ${other}. Neither needs Claude.`;
    if (session.isInteractive) host.notify(line, "info");
    return {};
  },

  async recall({ host }, question) {
    const { recallInSession } = await import("../../app/commands/ledger.ts");
    return { text: await recallInSession(host, question) };
  },

  async compaction({ host, progress }, { mayReplace }) {
    const summary = mayReplace ? await replacementSummary(host, { progress }) : undefined;
    return summary ? { summary } : { note: noteAfterCompaction(host) };
  },

  conditions({ host, session }, { hasQueue, startPercent }) {
    const part = storedChain(host);
    if (part.startPercent === undefined && startPercent !== undefined) rememberChain(host, { startPercent });
    return chainConditions(host, session.chain, { startPercent, ...part }, hasQueue);
  },

  async nextPart({ host, progress }) {
    const { link, hasSuccessor } = storedChain(host);
    const part = await writeNextPart(host, { link, isBranchingOff: hasSuccessor }, { progress });
    const { "HANDOFF.md": text, "PLAN.md": plan } = part.notes;
    if (!isStored(host, text)) throw new UserFacingError("the handoff could not be stored");
    rememberChain(host, { hasSuccessor: true });
    const { notice, warnings } = part;
    const move: Move = { text, notice, warnings, notes: [plan], chain: { link: part.link, on: true } };
    return { move, goOn: GO_ON, isPaused: isPaused() };
  },

  rememberChain({ host }, { on, reason }) {
    rememberChain(host, { on, reason });
    return {};
  },

  /** The agent has called our tool. What it asks for happens when its step ends. */
  agentAsks({ host }, { action }) {
    if (isPaused()) return { refusal: "Handoffs are paused. Only the user can lift that, with /handoff unpause." };
    const reason = action === "continue" && stopReason(host, storedChain(host));
    return reason ? { refusal: `No handoff: ${reason}. Go on in this session.` } : {};
  },

  async agentAction({ host, progress }, { action }) {
    const result = await runVerb(host, action === "save" ? "save" : "", { text: "", trigger: "agent", progress });
    host.notify(result.failure ?? result.message ?? "", result.failure ? "error" : "info");
    return {};
  },
};

export async function runJob(
  { job, input, session }: JobRequest,
  channel: Channel,
): Promise<{ result: unknown; view: View }> {
  // Paths that the user types start there.
  attempt(() => process.chdir(session.cwd));
  const host = await claudeHost(session, channel, needsLog(job, session));
  const result = await JOBS[job]({ host, session, progress: progress(channel) }, input as never);
  const meter = meterState(host, session.chain, false);
  const settings = host.settings().values;
  const isFull = (session.usage?.percent ?? 0) >= settings.checkpointPercent;
  return { result, view: { settings, meter, skipReason: isFull ? skipReason(host, "context") : undefined } };
}

/** Some jobs follow every turn, and a long log takes time to read. They need it only to judge a stored story. */
function needsLog(job: JobName, { id }: Snapshot): boolean {
  if (!["view", "limit", "rememberChain", "prompt", "arrive"].includes(job)) return true;
  const { meter, checkpointPercent } = readSettingsFile().values;
  const stored =
    meter || checkpointPercent > 0 ? new Store(() => undefined).ofSession({ agent: "claude-code", id }) : [];
  return stored.some(({ handoff }) => handoff.hasStory);
}

async function command(context: Context, { typed }: JobInput<"command">): Promise<JobResult<"command">> {
  const { session, progress } = context;
  const outcome: Pick<JobResult<"command">, "move" | "chainEvent"> = {};
  const host: Host = { ...context.host, automation: automation(context, outcome) };
  try {
    const { verb, request } = await readCommand(host, typed);
    const model = request.model && namedModel(request.model);
    let unstored: Result | undefined;
    const openSession = async (next: NextSession): Promise<void> => {
      // What `resume` starts from is a file or a log, and stays where it is.
      if (verb.name === "resume" || isStored(host, next.text))
        outcome.move = { ...next, model, warnings: [...next.warnings, ...imagesLeft(host, verb.name)] };
      else unstored = { output: next.text, failure: NOT_CLEARED };
    };
    const leaving = session.isInteractive ? { ...host, openSession } : host;
    const result = await runVerb(leaving, verb.name, { ...request, progress });
    const { output, message, failure } = unstored ?? result;
    // On a screen the end is read. In print mode, Claude Code puts our name before the first line.
    const parts = session.isInteractive ? [output, message, failure] : [message, failure, output];
    const text = printable(parts.filter(Boolean).join("\n\n"));
    return { ...outcome, text, hasFailed: failure !== undefined };
  } catch (error) {
    const { text, level } = describeFailure(error);
    return { text: printable(text), hasFailed: level === "error" };
  }
}

const NOT_CLEARED =
  "The handoff could not be stored, so this session was not cleared. It is printed instead: paste it into a new session.";

function isConversation(step: Step): boolean {
  return step.kind === "injected" ? step.handoff !== undefined : step.kind !== "user" || !step.isAside;
}

/** A plugin cannot attach an image. */
function imagesLeft({ session }: Host, verb: string): string[] {
  const count = verb === "continue" ? unfinishedImages(session.record().steps) : 0;
  return count > 0
    ? [`${plural(count, "image")} of your unfinished request stayed behind. Attach what is needed.`]
    : [];
}

function isStored({ store }: Host, text: string): boolean {
  return store.byId(handoffIdIn(text) ?? "") !== undefined;
}

/** The chain's state machine is the mod's. Its event goes back in `outcome`, and is tried here for the message. */
function automation({ host, session }: Context, outcome: { chainEvent?: ChainEvent }): Automation {
  let state = session.chain;
  return {
    idle() {
      const command = idleCommand(host);
      return {
        ...session.idle,
        problem: "problem" in command ? command.problem : undefined,
        skipReason: session.isInteractive ? skipReason(host, "idle") : "this session is not interactive",
        cacheExpiresAt: session.cache?.expiresAt,
      };
    },
    chain: {
      status() {
        const { link, reason } = storedChain(host);
        return { on: state.on, isUnderWay: state.stage !== "watching", part: link?.part ?? 1, stopReason: reason };
      },
      turn(on) {
        if (on && !session.isInteractive)
          throw new UserFacingError("Auto handoff needs an interactive session in a terminal.");
        const conditions = chainConditions(host, state, storedChain(host), false);
        outcome.chainEvent = on ? { type: "on", conditions, idle: true } : { type: "off" };
        [state] = advance(state, outcome.chainEvent);
      },
    },
  };
}

function storedChain({ store, session }: Host): StoredChain {
  return asFields(store.state(session.source(), "chain"));
}

function rememberChain(host: Host, change: StoredChain): void {
  try {
    host.store.setState(host.session.source(), "chain", { ...storedChain(host), ...change });
  } catch (error) {
    // Without its part's number, a chain would never reach its limit.
    if (change.link) throw error;
    host.notify(`Auto handoff will not be remembered after a restart. ${messageOf(error)}`, "warning");
  }
}

/** Notes that a handoff was taken up, and tells the user of drift. Gives what the model should be told. */
async function receive(host: Host, handoff: string): Promise<string[]> {
  host.store.markContinued(handoffIdIn(handoff) ?? "", host.session.source());
  // A note is claimed by now, so no failure here may keep it from the model.
  const drift = await driftNotice(host.cwd, handoff).catch(() => undefined);
  if (drift) host.notify(drift, "warning");
  return drift ? [drift] : [];
}
