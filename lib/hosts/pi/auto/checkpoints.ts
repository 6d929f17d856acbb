// Connects the idle and context triggers to Pi's events.
import { entersContext } from "../../../agents/pi/branch.ts";
import { checkpointsOn } from "../../../agents/pi/entries.ts";
import { type AutoTrigger, idleCommand, isAutomatic, runAutomatic, skipReason } from "../../../app/auto/checkpoints.ts";
import { type CacheLife, type Clock, Triggers } from "../../../app/auto/triggers.ts";
import type { Host, IdleStatus } from "../../../app/host.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { cacheLife } from "../model/cache.ts";
import type { Session } from "../session/session.ts";

const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};

export class AutoCheckpoints {
  readonly triggers: Triggers;
  /** How many are at work. One that was cancelled may still be winding down. */
  private running: number = 0;
  private readonly session: Session;
  private readonly host: Host;
  private readonly isBusy: () => boolean;
  private isExplained: boolean;

  constructor(session: Session, host: Host, isBusy: () => boolean) {
    const branch = session.branch();
    const automatic = checkpointsOn(branch).filter(isAutomatic);
    const compactedAt = branch.findLastIndex((entry) => entry.type === "compaction");
    this.host = host;
    this.session = session;
    this.isBusy = isBusy;
    this.isExplained = automatic.length > 0;
    this.triggers = new Triggers(
      {
        clock: systemClock,
        settings: session.settings,
        cache: () => this.cache(),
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
      aborted ? triggers.wait(Date.now()) : triggers.settled(session.contextUsage()?.percent),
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

  status(): IdleStatus {
    const command = idleCommand(this.host);
    const unknown = "other" in command && !this.registered(command.other) ? notRegistered(command.other) : undefined;
    return {
      problem: "problem" in command ? command.problem : unknown,
      dueAt: this.triggers.dueAt(),
      skipReason: this.skipReason("idle"),
      cacheExpiresAt: this.cache()?.expiresAt,
      isRunning: this.running > 0,
    };
  }

  private cache(): CacheLife | undefined {
    return cacheLife(this.session.ctx, this.session.requests.last);
  }

  private skipReason(trigger: AutoTrigger): string | undefined {
    if (!this.session.isAttended()) return "this session is not saved, or not interactive";
    return skipReason(this.host, trigger, !this.session.ctx.isIdle() || this.isBusy());
  }

  private async run(trigger: AutoTrigger, signal: AbortSignal): Promise<void> {
    const { session, isExplained } = this;
    const runOther = (name: string, args: string): void => {
      // Pi would send any other name to the model as a prompt.
      const found = this.registered(name);
      if (!found) throw new UserFacingError(notRegistered(name));
      session.pi.sendUserMessage(`/${found} ${args}`.trim(), { expandPromptTemplates: true });
    };
    this.running++;
    const ran = await runAutomatic(this.host, { trigger, signal: session.untilClosed(signal), isExplained, runOther });
    this.isExplained ||= ran;
    this.running--;
  }

  private registered(name: string): string | undefined {
    const names = this.session.pi.getCommands().map((command) => command.name);
    return names.includes(name) ? name : names.find((known) => known.toLowerCase() === name.toLowerCase());
  }
}

function notRegistered(name: string): string {
  return `handoff.idleCommand names /${name}, which is not a registered command (Pi's built-in commands are not)`;
}
