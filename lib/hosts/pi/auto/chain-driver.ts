import { type ExtensionCommandContext, estimateTokens } from "@earendil-works/pi-coding-agent";
import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import { arrivalEntry, storedEntries } from "../../../agents/pi/entries.ts";
import {
  advance,
  type ChainConditions,
  type ChainEffect,
  type ChainEvent,
  type ChainState,
  GO_ON_HERE,
  initialChain,
  stoppedNotice,
} from "../../../app/auto/chain.ts";
import { chainConditions, type PartState, startsTooFull, stopReason } from "../../../app/auto/stop-rules.ts";
import type { Automation, Host } from "../../../app/host.ts";
import { load } from "../../../app/load.ts";
import { messageOf, UserFacingError } from "../../../core/text/errors.ts";
import { isPaused } from "../../../store/store.ts";
import { showProgress } from "../session/progress.ts";
import type { Session } from "../session/session.ts";
import { replyOf } from "../session/session.ts";
import { holdMessages, releaseMessages, returnToEditor } from "../switch/messages.ts";
import type { PreparedPart } from "./chain-part.ts";

interface Parts {
  session: Session;
  host: Host;
  isCommandRunning(): boolean;
  commandContext(): Promise<ExtensionCommandContext>;
  onFailure(): void;
}

/** Feeds Pi's events to the chain's state machine, and carries out its effects. */
export class ChainDriver {
  state: ChainState;
  /** Why the switch last turned itself off. */
  private stopReason?: string;
  private readonly parts: Parts;
  private readonly session: Session;
  private isWatching: boolean = false;
  private writing?: AbortController;
  private next?: PreparedPart;
  /** The effects that the end of a step waits for, which is what holds the run. */
  private effects: Promise<unknown> = Promise.resolve();

  constructor(parts: Parts) {
    this.parts = parts;
    this.session = parts.session;
    // The switch belongs to the session, not to one branch of it.
    const last = storedEntries("handoff-auto", this.session.ctx.sessionManager.getEntries()).at(-1);
    this.state = initialChain(last?.on === true && this.session.isAttended());
    this.stopReason = last?.reason;
    if (this.state.on) this.watch();
  }

  status(): ReturnType<NonNullable<Automation["chain"]>["status"]> {
    const part = arrivalEntry(this.session.branch())?.chain?.part ?? 1;
    return { on: this.state.on, isUnderWay: this.state.stage !== "watching", part, stopReason: this.stopReason };
  }

  isMoving(): boolean {
    return ["writing", "stopping", "switching"].includes(this.state.stage);
  }

  turn(on: boolean): void {
    const { session } = this;
    if (on && !session.isAttended())
      throw new UserFacingError(
        "Auto handoff needs a saved, interactive session. Unsaved sessions and print or JSON mode are left alone.",
      );
    this.watch();
    this.send(on ? { type: "on", conditions: this.conditions(), idle: session.ctx.isIdle() } : { type: "off" });
  }

  /** In a new part, before the provider has counted anything: the notes and the system prompt may be too much already. */
  checkStart(): void {
    const { ctx } = this.session;
    const usage = ctx.getContextUsage();
    if (usage?.tokens == null) return;
    const prompt = estimateTokens({ role: "user", content: ctx.getSystemPrompt(), timestamp: 0 });
    const percent = ((usage.tokens + prompt) / usage.contextWindow) * 100;
    const conditions = this.conditions();
    this.send({
      type: "safePoint",
      conditions: { ...conditions, percent, stopReason: startsTooFull(percent, conditions.threshold) },
    });
  }

  /** One handoff at the next safe point, whatever the switch says. */
  ask(): void {
    const reason = stopReason(this.parts.host, this.partState());
    if (reason) throw new UserFacingError(`No handoff: ${reason}. Go on in this session.`);
    this.watch();
    this.send({ type: "ask" });
  }

  send(event: ChainEvent): void {
    if (this.session.closed.aborted) return;
    const [state, effects] = advance(this.state, event);
    const wasPending = this.state.stage !== "watching";
    this.state = state;
    for (const effect of effects) this.effects = Promise.all([this.effects, this.perform(effect)]);
    if (wasPending && state.stage === "watching" && event.type === "escape") {
      this.session.say(
        `Handoff cancelled; you stay in this session.${state.on ? " Auto handoff is still on: /handoff auto off turns it off." : ""}`,
      );
    }
    this.session.changed();
  }

  /** Listening to the end of each step costs Pi some work, so it starts only once the chain is wanted. */
  private watch(): void {
    if (this.isWatching) return;
    this.isWatching = true;
    const { pi, ctx } = this.session;
    pi.on("turn_end", async ({ outcome, message }) => {
      // Pi may yet retry a reply that was cut off, and the agent must not pass for finished.
      if (message.role === "assistant" && message.stopReason === "length") return;
      if (outcome !== "completed" || ctx.signal?.aborted || (!this.state.on && this.state.stage === "watching")) return;
      this.send({ type: "safePoint", conditions: this.conditions() });
      for (let awaited: unknown; awaited !== this.effects; await awaited) awaited = this.effects;
    });
    pi.on("turn_start", () => this.send({ type: ctx.signal?.aborted ? "escape" : "turnStart" }));
    pi.on("agent_settled", ({ aborted }) => this.send({ type: "settled", aborted, conditions: this.conditions() }));
    pi.on("model_select", () => this.send({ type: "outdated" }));
    pi.on("session_tree", () => this.send({ type: "outdated" }));
    pi.on("session_compact", () => this.send({ type: "outdated" }));
    pi.on("session_before_compact", ({ reason }) => {
      if (reason === "manual") this.send({ type: "outdated" });
      return this.isMoving() ? { cancel: true } : undefined;
    });
  }

  private partState(): PartState {
    const branch = this.session.branch();
    const usage = replyOf(branch.find(replyOf))?.usage;
    const tokens = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0;
    const startPercent = (tokens / (this.session.ctx.model?.contextWindow ?? Number.POSITIVE_INFINITY)) * 100;
    return { link: arrivalEntry(branch)?.chain, startPercent };
  }

  private conditions(): ChainConditions {
    // A command of ours that waits for the turn is owed its answer here too.
    const hasQueue = this.session.ctx.hasPendingMessages() || this.parts.isCommandRunning();
    return chainConditions(this.parts.host, this.state, this.partState(), hasQueue);
  }

  private perform(effect: ChainEffect): Promise<void> | undefined {
    const { session } = this;
    switch (effect.type) {
      case "remember":
        this.stopReason = effect.reason;
        session.store("handoff-auto", { on: effect.on, reason: effect.reason });
        if (effect.reason) session.say(stoppedNotice(effect.reason), "warning");
        return;
      case "write":
        return this.write();
      case "abortWrite":
        this.writing?.abort();
        return;
      case "stopRun":
        session.ctx.abort();
        return;
      case "toEditor":
        returnToEditor(session);
        return;
      case "release":
        return releaseMessages(session, effect.resumeWork ? { kind: "goOn", text: GO_ON_HERE } : undefined);
      case "open":
        // Once Pi has finished with the event that got us here.
        setTimeout(() => void this.open(effect.resumeWork));
        return;
    }
  }

  private async write(): Promise<void> {
    const { session } = this;
    const { ctx } = session;
    const writing = new AbortController();
    const onEscape = (): void => this.send({ type: "escape" });
    this.writing = writing;
    holdMessages(session, "leaving");
    // While the run is held, Escape and RPC's abort both reach us through its signal.
    const run = ctx.signal;
    run?.addEventListener("abort", onEscape);
    const progress = showProgress(session, run ? undefined : onEscape);
    try {
      const { preparePart } = await load(() => import("./chain-part.ts"));
      const next = await preparePart(session, this.parts.host, {
        signal: session.untilClosed(writing.signal),
        progress,
      });
      writing.signal.throwIfAborted();
      this.next = next;
      const isOutdated = isPaused() || next.basis !== lastContextEntryId(session.branch());
      this.send(isOutdated ? { type: "outdated" } : { type: "written", idle: ctx.isIdle() });
    } catch (error) {
      if (!writing.signal.aborted) this.fail(error);
    } finally {
      run?.removeEventListener("abort", onEscape);
      progress.end();
    }
  }

  private async open(resumeWork: boolean): Promise<void> {
    try {
      const ctx = await this.parts.commandContext();
      await this.next?.open(ctx, { resumeWork, on: this.state.on });
      [this.state] = advance(this.state, { type: "switched" });
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    this.parts.host.session.lastError = messageOf(error);
    if (!this.session.closed.aborted) this.parts.onFailure();
    this.send({ type: "failed", cause: messageOf(error).replace(/\.$/, "") });
  }
}
