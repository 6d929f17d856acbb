import { randomUUID } from "node:crypto";
import type { BeforeAgentStartEventResult, ExtensionCommandContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { arrivalEntry } from "../../agents/pi/entries.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { AutoCheckpoints } from "./auto/auto-checkpoints.ts";
import { ChainDriver } from "./auto/chain-driver.ts";
import { showMeter } from "./auto/meter-widget.ts";
import { registerAgentTool } from "./commands/agent-tool.ts";
import type { CommandHost } from "./commands/command.ts";
import { Dispatcher } from "./commands/dispatch.ts";
import { runVerb } from "./commands/handlers.ts";
import { takesStrayCommand } from "./commands/stray-command.ts";
import { Inbox } from "./session/inbox.ts";
import { Session, type Wiring } from "./session/session.ts";
import { announceNote, receive, receiveQueued } from "./switch/arrival.ts";
import { returnToEditor } from "./switch/messages.ts";
import { recover, recoverTools } from "./switch/recovery.ts";
import { welcome } from "./switch/take-over.ts";

// At module level, because it carries typed messages from one session's runtime to the next.
const inbox = new Inbox();

/** Everything that lives as long as one session. The extension loads it on first need. */
export class Runtime implements CommandHost {
  readonly session: Session;
  readonly chain: ChainDriver;
  readonly checkpoints: AutoCheckpoints;
  readonly dispatcher: Dispatcher;
  private commandCtx?: ExtensionCommandContext;
  private ticket?: { code: string; redeem(ctx: ExtensionCommandContext): void };

  constructor(wiring: Wiring) {
    this.session = new Session(wiring, inbox);
    const { session } = this;
    this.chain = new ChainDriver({
      session,
      isCommandRunning: () => this.dispatcher.running !== undefined,
      commandContext: () => this.commandContext(),
      onFailure: () => this.checkpoints.triggers.spendCrossing(session.percent()),
    });
    this.checkpoints = new AutoCheckpoints({
      session,
      isBusy: () => this.isBusy(),
      runVerb: (verb, request) => runVerb(this, verb, request),
    });
    this.dispatcher = new Dispatcher(this);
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

  isBusy(): boolean {
    return this.dispatcher.running !== undefined || this.chain.isMoving();
  }

  toggleAuto(): void {
    try {
      this.chain.turn(!this.chain.state.on);
    } catch (error) {
      this.session.report(error);
    }
  }

  async arrive(): Promise<void> {
    const arrival = arrivalEntry(this.session.branch());
    if (arrival) await welcome(this.session, arrival);
    if (arrival?.chain) this.chain.checkStart();
  }

  /** True when the message is held for the next session. */
  async takesInput(event: InputEvent): Promise<boolean> {
    if (event.source !== "extension") this.checkpoints.triggers.userReturned();
    if (await takesStrayCommand(this, event, (input, ctx) => this.command(input, ctx))) return true;
    if (inbox.intercept(event)) return true;
    if (event.streamingBehavior && !this.session.closed.aborted) await receiveQueued(this.session, event.text);
    return false;
  }

  beforeRun(prompt: string | undefined): Promise<BeforeAgentStartEventResult | undefined> {
    return receive(this.session, prompt);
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
  const { session } = runtime;
  for (const problem of session.settingProblems()) session.say(problem, "warning");
  // A session that a switch is opening right now has nothing to recover.
  if (!inbox.isMoving) recoverTools(session);
  if (!session.ctx.hasUI) return runtime;

  showMeter(runtime);
  if (!inbox.isMoving) recover(session, runtime.chain.state.on);
  session.pi.on("session_tree", () =>
    runtime.dispatcher.running?.abort(
      new UserFacingError("You moved to another branch, so the handoff was stopped. Run the command again."),
    ),
  );
  if (session.isAttended()) {
    runtime.checkpoints.watch();
    if (session.settings().agentTool) registerAgentTool(runtime);
    announceNote(session).catch(() => undefined);
  }
  return runtime;
}
