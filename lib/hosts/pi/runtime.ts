import { randomUUID } from "node:crypto";
import type {
  BeforeAgentStartEventResult,
  CompactionResult,
  ExtensionCommandContext,
  InputEvent,
  SessionBeforeCompactEvent,
  SessionCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { arrivalEntry } from "../../agents/pi/entries.ts";
import { auto } from "../../app/commands/status.ts";
import type { Automation } from "../../app/host.ts";
import { load } from "../../app/load.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { registerAgentTool } from "./auto/agent-tool.ts";
import { ChainDriver } from "./auto/chain-driver.ts";
import { AutoCheckpoints } from "./auto/checkpoints.ts";
import { showMeter } from "./auto/meter.ts";
import { Dispatcher, takesStrayCommand } from "./dispatch.ts";
import { type PiHost, piHost } from "./host.ts";
import { Inbox } from "./session/inbox.ts";
import { Session, type Wiring } from "./session/session.ts";
import { announce, receive, receiveQueued } from "./switch/arrival.ts";
import { returnToEditor } from "./switch/messages.ts";
import { recover, recoverTools } from "./switch/recovery.ts";
import { restoreModel } from "./switch/take-over.ts";

// At module level, because it carries typed messages from one session's runtime to the next.
const inbox = new Inbox();

/** Everything that lives as long as one session. The extension loads it on first need. */
export class Runtime {
  readonly session: Session;
  readonly host: PiHost;
  readonly chain: ChainDriver;
  readonly checkpoints: AutoCheckpoints;
  readonly dispatcher: Dispatcher;
  private commandCtx?: ExtensionCommandContext;
  private ticket?: { code: string; redeem(ctx: ExtensionCommandContext): void };

  constructor(wiring: Wiring) {
    this.session = new Session(wiring, inbox);
    const { session } = this;
    const automation: Automation = {
      idle: () => this.checkpoints.status(),
      chain: { status: () => this.chain.status(), turn: (on) => this.chain.turn(on) },
      onPause: (paused) => {
        if (paused) this.checkpoints.triggers.cancel();
        if (paused) this.chain.send({ type: "outdated" });
        session.changed();
      },
    };
    const commandContext = (): Promise<ExtensionCommandContext> => this.commandContext();
    const isBusy = (): boolean => this.dispatcher.running !== undefined || this.chain.isMoving();
    const host = piHost(session, automation, commandContext);
    this.host = host;
    this.chain = new ChainDriver({
      session,
      host,
      commandContext,
      isCommandRunning: () => this.dispatcher.running !== undefined,
      onFailure: () => this.checkpoints.triggers.spendCrossing(session.contextUsage()?.percent),
    });
    this.checkpoints = new AutoCheckpoints(session, host, isBusy);
    this.dispatcher = new Dispatcher({
      session,
      host,
      isBusy,
      stopAutomatic: () => this.checkpoints.triggers.cancel(),
    });
  }

  async command(input: string, ctx: ExtensionCommandContext): Promise<void> {
    this.commandCtx = ctx;
    if (input === this.ticket?.code) this.ticket.redeem(ctx);
    else await this.dispatcher.run(input, ctx);
  }

  /** Only a command's context can replace the session. If none has run yet, ours is run with a ticket that does nothing. */
  async commandContext(): Promise<ExtensionCommandContext> {
    const { pi } = this.session;
    return (
      this.commandCtx ??
      new Promise((redeem) => {
        this.ticket = { code: randomUUID(), redeem };
        pi.sendUserMessage(`/${this.session.commandName()} ${this.ticket.code}`, { expandPromptTemplates: true });
      })
    );
  }

  toggleAuto(): void {
    try {
      const { message } = auto(this.host, { text: this.chain.state.on ? "off" : "on" });
      if (message) this.session.say(message);
    } catch (error) {
      this.session.report(error);
    }
  }

  async arrive(): Promise<void> {
    const arrival = arrivalEntry(this.session.branch());
    if (arrival) await restoreModel(this.session, arrival);
    if (arrival?.chain) this.chain.checkStart();
  }

  /** True when the message is held for the next session. */
  async takesInput(event: InputEvent): Promise<boolean> {
    if (event.source !== "extension") this.checkpoints.triggers.userReturned();
    const run = async (input: string): Promise<void> => this.command(input, await this.commandContext());
    if (await takesStrayCommand(this.session, event, run)) return true;
    if (inbox.intercept(event)) return true;
    if (event.streamingBehavior && !this.session.closed.aborted)
      await receiveQueued(this.session, this.host, event.text);
    return false;
  }

  beforeRun(prompt: string | undefined): Promise<BeforeAgentStartEventResult | undefined> {
    return receive(this.session, this.host, prompt);
  }

  async beforeCompaction(event: SessionBeforeCompactEvent): Promise<{ compaction: CompactionResult } | undefined> {
    // A chain that is about to move the work cancels the compaction.
    if (this.session.settings().onCompact !== "replace" || this.chain.isMoving()) return undefined;
    return (await load(() => import("./auto/compaction.ts"))).beforeCompaction(this.session, this.host, event);
  }

  async afterCompaction(event: SessionCompactEvent): Promise<void> {
    if (this.session.settings().onCompact === "off") return;
    (await load(() => import("./auto/compaction.ts"))).afterCompaction(this.session, this.host, event);
  }

  close(): void {
    const { session } = this;
    this.checkpoints.triggers.cancel();
    this.chain.send({ type: "exit" });
    if (!session.inbox.isMoving) returnToEditor(session);
    session.close();
  }
}

export function start(wiring: Wiring): Runtime {
  const runtime = new Runtime(wiring);
  const { session, host, chain } = runtime;
  for (const problem of host.settings().problems.values()) session.say(problem, "warning");
  // A session that a switch is opening right now has nothing to recover.
  if (!inbox.isMoving) recoverTools(session);
  if (!session.ctx.hasUI) return runtime;

  showMeter(session, host, chain);
  if (!inbox.isMoving) recover(session, chain.state.on);
  session.pi.on("session_tree", () =>
    runtime.dispatcher.running?.abort(
      new UserFacingError("You moved to another branch, so the handoff was stopped. Run the command again."),
    ),
  );
  if (session.isAttended()) {
    runtime.checkpoints.watch();
    if (session.settings().agentTool) registerAgentTool(session, host, chain);
    announce(session, host);
  }
  return runtime;
}
