import { type Clock, Triggers } from "../auto/triggers.ts";
import { parseCommand } from "../commands/parse.ts";
import { Failure, messageOf } from "../failure.ts";
import { cacheLife } from "../host/cache.ts";
import { load } from "../host/load.ts";
import { isPaused } from "../host/pause.ts";
import { entersContext } from "../session/branch.ts";
import { checkpointsOn, freshCheckpoint } from "../session/checkpoints.ts";
import { idleCommandOf } from "./idle-command.ts";
import type { Runtime } from "./runtime.ts";
import type { Session } from "./session.ts";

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

/** Connects the idle and context triggers to Pi. */
export class AutoCheckpoints {
  readonly triggers: Triggers;
  private readonly runtime: Runtime;
  private readonly session: Session;
  private hasExplained: boolean;

  constructor(runtime: Runtime) {
    const { session } = runtime;
    const branch = session.branch();
    const automatic = checkpointsOn(branch).filter(({ trigger }) => trigger === "idle" || trigger === "context");
    const compactedAt = branch.findLastIndex((entry) => entry.type === "compaction");
    this.runtime = runtime;
    this.session = session;
    this.hasExplained = automatic.length > 0;
    this.triggers = new Triggers(
      {
        clock: systemClock,
        settings: session.settings,
        cache: () => cacheLife(session.ctx, session.requests.last),
        obstacle: (trigger) => this.obstacle(trigger),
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

  obstacle(trigger: Trigger): string | undefined {
    const { session } = this;
    const { digestTokens } = session.settings();
    const tokens = session.ctx.getContextUsage()?.tokens ?? undefined;
    if (!session.isAttended()) return "this session is unsaved or not interactive";
    if (isPaused()) return "everything automatic is paused";
    if (tokens === undefined) return "usage is unknown";
    if (tokens < digestTokens) return `the context is under ${digestTokens} tokens (digestTokens)`;
    if (!session.ctx.isIdle() || this.runtime.isBusy()) return "the session is busy";
    // Saving or parking a fresh checkpoint costs nothing, so those still run.
    const command = trigger === "idle" ? idleCommandOf(session) : undefined;
    const isFree =
      command !== undefined &&
      "verb" in command &&
      command.verb.name !== "" &&
      !command.order.redo &&
      !command.order.text;
    return !isFree && freshCheckpoint(session.branch()) ? "the checkpoint is fresh" : undefined;
  }

  private async run(trigger: Trigger, signal: AbortSignal): Promise<void> {
    const { session } = this;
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
    }
  }

  private async runCommand(trigger: Trigger, signal: AbortSignal): Promise<void> {
    const command = trigger === "idle" ? idleCommandOf(this.session) : parseCommand("");
    if ("problem" in command) throw new Failure(command.problem);
    if ("prompt" in command) this.session.pi.sendUserMessage(command.prompt, { expandPromptTemplates: true });
    else await (await load(command.verb.load)).run(this.runtime, { ...command.order, trigger, signal });
  }
}
