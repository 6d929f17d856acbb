// What the plugin does at each of Claude Code's events. `claude` is the API of the hook that waits for it.
import { RECALL } from "../../../app/recall-tool.ts";
import { messageOf } from "../../../core/text/errors.ts";
import type { AgentAction, Move } from "../protocol.ts";
import type { Claude, CommandOutput, Compacted, Compaction, Next, Prompt, ToolOutput } from "./api.ts";
import { ChainDriver } from "./chain-driver.ts";
import { Mover } from "./mover.ts";
import { Pane } from "./screen.ts";
import { failureLine, inBackground, Session, type Shared, say } from "./session.ts";

/** The longest that a prompt waits for us. Claude Code gives a hook ten seconds. */
const PROMPT_MS = 6000;
/** Every handoff has this in its marks. The job looks closer. */
const MAY_HOLD_HANDOFF = /pi\\?-handnote/i;
const HELD = "Held until the handoff is done; it is sent then.";
/** The model sees the command's line, and could take a goal in it for a task. */
const NO_REQUEST = "The handoff plugin has dealt with that command. It is no request to you.";
const ACTIONS: AgentAction[] = ["checkpoint", "save", "continue"];

const text = (description: string): object => ({ type: "string", description });
const RECALL_TOOL = {
  name: "handoff_recall",
  description: RECALL.description,
  inputSchema: { type: "object", properties: { query: text(RECALL.query), around: text(RECALL.around) } },
  isDeferred: false,
  isReadOnly: true,
};
const AGENT_TOOL = {
  name: "handoff",
  description:
    'Hand this session off, when the user asked for that. "checkpoint" stores a handoff, "save" writes it to a file, "continue" moves the work to a fresh session. It happens when the current step ends.',
  inputSchema: { type: "object", properties: { action: { type: "string", enum: ACTIONS } }, required: ["action"] },
  isDeferred: false,
};

export class Plugin {
  readonly shared: Shared;
  session: Session;
  private chain: ChainDriver;
  private readonly mover: Mover;
  /** The session's first job, which its first prompt waits for. */
  private starting?: Promise<unknown>;
  /** It has had no message, so a parked note may come in. */
  private isUntouched: boolean = false;
  private hasAnnouncedNote: boolean = false;
  /** It is in the context, and meets the workspace with the user's first message. */
  private waitingHandoff?: string;
  private recallTool?: { dispose(): Promise<void> };
  private readonly agentActions = new Set<AgentAction>();

  constructor(claude: Claude, isInteractive: boolean) {
    this.shared = { claude, isInteractive, pane: new Pane() };
    this.session = new Session("", this.shared);
    this.mover = new Mover(claude, async ({ waits, text }) => {
      await this.replaceSession(claude);
      this.waitingHandoff = waits ? text : undefined;
      this.isUntouched = false;
      await this.offerRecall(claude, true);
      return this.session;
    });
    this.chain = new ChainDriver(this.session, this.mover);
  }

  /** At the start, and after the user has cleared, resumed or rewound the conversation. */
  async begin(isFirst: boolean): Promise<void> {
    const { claude } = this.shared;
    if (this.mover.isSwitching) return;
    await this.replaceSession(claude);
    const { session } = this;
    this.isUntouched = false;
    this.starting = session.attempt(claude, "start", { isFirst }).then(async (start) => {
      if (!start || session !== this.session) return;
      this.hasAnnouncedNote = start.hasAnnouncedNote;
      this.isUntouched = start.isNew && !session.turnId;
      session.chain = { ...session.chain, on: start.isChainOn };
      await this.offerRecall(claude, start.hasEarlier);
      if (session.view?.settings.agentTool && this.shared.isInteractive) await claude.tool.register(AGENT_TOOL);
    });
  }

  async command(claude: Claude, command: string, args: string, signal: AbortSignal): Promise<CommandOutput> {
    const { session, mover } = this;
    const output = (text: string, hasFailed: boolean = false): CommandOutput => ({
      ...(text && { text, isTextDisplayOnly: true }),
      context: [NO_REQUEST],
      exitCode: hasFailed ? 1 : 0,
    });
    if (mover.isSwitching) {
      const later = async (): Promise<void> => {
        const { text = "" } = await this.command(this.shared.claude, command, args, new AbortController().signal);
        say(this.shared.claude, text);
      };
      mover.commands.push(later);
      return output(HELD);
    }
    await this.waitForStart();
    // Print mode shows nothing but the command's text.
    const remarks: string[] = [];
    const notify = this.shared.isInteractive ? undefined : (text: string) => void remarks.push(text);
    const typed = `${command.replace(/^handoff(?::checkpoint|:)?/, "")} ${args}`.trim();
    try {
      const { text, hasFailed, move, chainEvent } = await session.run(claude, "command", { typed }, { signal, notify });
      if (signal.aborted) throw new Error("cancelled");
      if (chainEvent) this.chain.tell(chainEvent);
      if (move) inBackground(this.shared.claude, this.leave(move));
      return output(
        [...remarks, text].filter(Boolean).join("\n\n") || (move ? "Opening a new session…" : ""),
        hasFailed,
      );
    } catch (error) {
      return signal.aborted ? output("Handoff cancelled.") : output(failureLine(messageOf(error)), true);
    }
  }

  /** It drops a prompt only to hold it. */
  async prompt(claude: Claude, prompt: Prompt, next: Next<Prompt, object>): Promise<object> {
    const { text, origin, turnId } = prompt;
    const { session, mover } = this;
    const isUsers = ["composer", "bridge", "sdk"].includes(origin.kind);
    if (isUsers) session.triggers.userReturned();
    // We could not send an image or a skill again.
    if (mover.isHolding && isUsers && !prompt.command && !prompt.attachments) {
      mover.messages.push(text);
      return { drop: HELD };
    }
    if (mover.isHolding) this.chain.tell({ type: "outdated" });
    if (turnId) this.chain.hasQueue = true;
    await this.waitForStart();
    const context = isUsers ? await this.receive(claude, this.waitingHandoff ?? text, next.signal) : [];
    return next(context.length > 0 ? { ...prompt, context: [...(prompt.context ?? []), ...context] } : prompt);
  }

  /** What the model should get with a prompt: a parked note, and how the workspace differs from a handoff. */
  private async receive(claude: Claude, text: string, signal: AbortSignal): Promise<string[]> {
    const isFirst = this.isUntouched && this.shared.isInteractive;
    this.isUntouched = false;
    this.waitingHandoff = undefined;
    if (!isFirst && !MAY_HOLD_HANDOFF.test(text)) return [];
    const input = { text, isFirst, asks: !this.hasAnnouncedNote };
    const found = await this.session.attempt(claude, "prompt", input, { limitMs: PROMPT_MS, signal });
    if (found?.hasHandoff) await this.offerRecall(claude, true).catch(() => undefined);
    return found?.context ?? [];
  }

  async turnStarted(claude: Claude, turnId: string): Promise<void> {
    this.isUntouched = false;
    this.chain.hasQueue = false;
    this.session.turnId = turnId;
    this.session.triggers.cancel();
    this.session.redraw();
    this.session.modelOfLastTurn = await claude.session.model();
  }

  isWatchingSteps(): boolean {
    return this.chain.isWanted() || this.agentActions.size > 0;
  }

  async stepEnded(claude: Claude, signal: AbortSignal): Promise<void> {
    const actions = [...this.agentActions];
    this.agentActions.clear();
    for (const action of actions) await this.session.attempt(claude, "agentAction", { action }, { signal });
    if (this.chain.isWanted()) await this.chain.afterStep(claude, signal);
  }

  /** Nothing waits for this. */
  async turnEnded(reason: string): Promise<void> {
    const { session, chain } = this;
    const { claude, isInteractive } = this.shared;
    session.turnId = undefined;
    this.agentActions.clear();
    if (!isInteractive) return;
    if (session.view?.meter.checkpoint === "ready") session.view.meter.checkpoint = "stale";
    await session.measure(claude);
    session.redraw();
    if (chain.isWanted()) await chain.afterTurn(claude, reason);
    if (session.chain.stage !== "watching" || session !== this.session) return;
    await session.attempt(claude, "view", {});
    if (session.turnId || session !== this.session) return;
    // Escape or an error must not be answered with a request.
    if (reason === "answer") session.triggers.settled(session.usage?.percent);
    else session.triggers.wait(Date.now());
  }

  async compact(claude: Claude, event: Compaction, next: Next<Compaction, Compacted>): Promise<Compacted> {
    const { session } = this;
    const mode = session.view?.settings.onCompact;
    // A summary that is written ahead of time would be paid for and not used.
    if (event.trigger === "precompute") return mode === "replace" ? { skip: "a handoff is the summary" } : next(event);
    await this.chain.send(claude, { type: "outdated" });
    session.triggers.cancel();
    // `/compact focus on the parser` asks for a summary that only Claude Code writes.
    const input = { mayReplace: !event.instructions?.trim() };
    const ours = await session.attempt(claude, "compaction", input, { signal: next.signal });
    const row = (text: string) => ({ role: "user" as const, text, toolUses: [] });
    const result = ours?.summary ? { messages: [row(ours.summary)] } : await next(event);
    if (!result.messages) return result;
    session.triggers.compacted();
    session.usage = undefined;
    session.redraw();
    if (!ours?.summary && !ours?.note) return result;
    await this.offerRecall(claude, true).catch(() => undefined);
    if (!ours.note) return result;
    // Right behind the summary, so that the messages that were kept, and the user's request among them, come last.
    return { ...result, messages: result.messages.toSpliced(1, 0, row(ours.note)) };
  }

  recall(claude: Claude, question: { query?: string; around?: string }, signal: AbortSignal): Promise<ToolOutput> {
    return this.session.run(claude, "recall", question, { signal }).then(
      ({ text }) => ({ result: text }),
      (error) => ({ deny: messageOf(error) }),
    );
  }

  async agentAsks(claude: Claude, asked: string | undefined): Promise<ToolOutput> {
    const action = ACTIONS.find((known) => known === asked);
    if (!action) return { deny: `The action must be one of ${ACTIONS.join(", ")}.` };
    const { refusal } = await this.session.run(claude, "agentAsks", { action });
    if (refusal) return { deny: refusal };
    if (action === "continue") await this.chain.send(claude, { type: "ask" });
    else this.agentActions.add(action);
    return { result: `Requested: ${action}. It happens when this step ends; do not ask again.` };
  }

  /** Only one prompt waits, and not for long. */
  private async waitForStart(): Promise<void> {
    const { starting } = this;
    if (!starting) return;
    this.starting = undefined;
    await new Promise<void>((resolve) => {
      const timer = this.shared.claude.clock.after(PROMPT_MS, resolve);
      void starting
        .catch(() => undefined)
        .then(() => timer.cancel())
        .then(resolve);
    });
  }

  private async leave(move: Move): Promise<void> {
    const { claude } = this.shared;
    try {
      await this.mover.open(this.session, move);
    } catch (error) {
      say(claude, `No new session was opened: ${messageOf(error)}. The handoff is kept: /handoff:resume lists it.`);
      await this.mover.toEditor();
    }
  }

  private async replaceSession(claude: Claude): Promise<void> {
    const { view, triggers } = this.session;
    triggers.cancel();
    this.waitingHandoff = undefined;
    if (!this.mover.isSwitching) await this.chain.send(claude, { type: "exit" });
    this.session = new Session(await claude.session.id(), this.shared);
    this.session.view = view && { ...view, meter: { ...view.meter, checkpoint: "none" } };
    this.chain = new ChainDriver(this.session, this.mover);
  }

  /** Only a session with something behind it pays for the tool's description. */
  private async offerRecall(claude: Claude, isWanted: boolean): Promise<void> {
    if (isWanted) this.recallTool ??= await claude.tool.register(RECALL_TOOL);
    else {
      await this.recallTool?.dispose();
      this.recallTool = undefined;
    }
  }
}
