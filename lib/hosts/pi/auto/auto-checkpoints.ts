import { entersContext } from "../../../agents/pi/branch.ts";
import { checkpointsOn, freshCheckpoint } from "../../../agents/pi/checkpoints.ts";
import { messageOf, UserFacingError } from "../../../core/text/errors.ts";
import { cacheLife } from "../model/cache.ts";
import { CHECKPOINT } from "../session/parse-command.ts";
import { isPaused } from "../session/pause.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { idleCommandOf } from "./idle-command.ts";
import { type Clock, Triggers } from "./triggers.ts";

type Trigger = "idle" | "context";

const HOW_TO_TURN_OFF =
  "To turn automatic checkpoints off: /handoff pause, or set handoff.idleMinutes and handoff.checkpointPercent to 0.";

const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};

export interface CheckpointHost {
  session: Session;
  isBusy(): boolean;
  runVerb(verb: string, request: CommandRequest): Promise<void>;
}

/** Connects the idle and context triggers to Pi. */
export class AutoCheckpoints {
  readonly triggers: Triggers;
  /** How many automatic checkpoints are at work. One that was cancelled may still be winding down. */
  running: number = 0;
  private readonly host: CheckpointHost;
  private readonly session: Session;
  private hasExplained: boolean;

  constructor(host: CheckpointHost) {
    const { session } = host;
    const branch = session.branch();
    const automatic = checkpointsOn(branch).filter(({ trigger }) => trigger === "idle" || trigger === "context");
    const compactedAt = branch.findLastIndex((entry) => entry.type === "compaction");
    this.host = host;
    this.session = session;
    this.hasExplained = automatic.length > 0;
    this.triggers = new Triggers(
      {
        clock: systemClock,
        settings: session.settings,
        cache: () => cacheLife(session.ctx, session.requests.last),
        skipReason: (trigger) => this.skipReason(trigger),
        run: (trigger, signal) => void this.run(trigger, signal),
      },
      automatic.some(({ trigger, at }) => trigger === "context" && at > compactedAt),
    );
  }

  watch(): void {
    const { session, triggers } = this;
    const { pi } = session;
    session.requests.onWarmed = () => triggers.reschedule();
    pi.on("agent_start", () => triggers.cancel());
    // Escape must not be answered with a request, so the crossing waits for a run that ends by itself.
    pi.on("agent_settled", ({ aborted }) =>
      aborted ? triggers.wait(Date.now()) : triggers.settled(session.percent()),
    );
    pi.on("model_select", () => triggers.cancel());
    pi.on("session_tree", () => triggers.cancel());
    pi.on("session_compact", () => triggers.compacted());
    pi.on("user_bash", () => {
      triggers.userReturned();
      triggers.wait(Date.now());
    });
    // A wait that a restart or /reload cut short goes on, unless its time has passed or it may have been spent.
    const last = session.branch().findLast(entersContext);
    if (!last || session.settings().idleCommand !== "/handoff") return;
    triggers.wait(Date.parse(last.timestamp) || 0);
    if ((triggers.dueAt() ?? 0) < Date.now()) triggers.cancel();
  }

  skipReason(trigger: Trigger): string | undefined {
    const { session } = this;
    const { digestTokens } = session.settings();
    const tokens = session.ctx.getContextUsage()?.tokens ?? undefined;
    if (!session.isAttended()) return "this session is not saved, or not interactive";
    if (isPaused()) return "everything automatic is paused";
    if (tokens === undefined) return "Pi cannot tell how full the context is";
    if (tokens < digestTokens) return `the conversation is short (under ${digestTokens.toLocaleString("en")} tokens)`;
    if (!session.ctx.isIdle() || this.host.isBusy()) return "the session is busy";
    // Saving or parking a fresh checkpoint costs nothing, so those still run.
    const command = trigger === "idle" ? idleCommandOf(session) : undefined;
    const isFree =
      command !== undefined &&
      "verb" in command &&
      command.verb.name !== "" &&
      !command.request.redo &&
      !command.request.text;
    return !isFree && freshCheckpoint(session.branch()) ? "the last checkpoint is up to date" : undefined;
  }

  private async run(trigger: Trigger, signal: AbortSignal): Promise<void> {
    const { session } = this;
    this.running++;
    try {
      await this.runCommand(trigger, signal);
      if (!this.hasExplained)
        session.say(
          `That was automatic: ${trigger === "idle" ? "the session was idle" : "the context is filling up"}. ${HOW_TO_TURN_OFF}`,
          "warning",
        );
      this.hasExplained = true;
    } catch (error) {
      if (signal.aborted) return;
      session.lastError = `automatic checkpoint: ${messageOf(error)}`;
      session.say(
        `The automatic checkpoint failed: ${messageOf(error).replace(/\.$/, "")}. It is not retried; /handoff makes one now.`,
        "warning",
      );
    } finally {
      this.running--;
    }
  }

  private async runCommand(trigger: Trigger, signal: AbortSignal): Promise<void> {
    const command = trigger === "idle" ? idleCommandOf(this.session) : CHECKPOINT;
    if ("problem" in command) throw new UserFacingError(command.problem);
    if ("prompt" in command) this.session.pi.sendUserMessage(command.prompt, { expandPromptTemplates: true });
    else await this.host.runVerb(command.verb.name, { ...command.request, trigger, signal });
  }
}
