// Feeds Claude Code's events to the chain's state machine, and carries out its effects.
import {
  advance,
  type ChainConditions,
  type ChainEffect,
  type ChainEvent,
  GO_ON_HERE,
  stoppedNotice,
} from "../../../app/auto/chain.ts";
import { messageOf } from "../../../core/text/errors.ts";
import type { JobResult } from "../protocol.ts";
import type { Claude } from "./api.ts";
import type { Mover } from "./mover.ts";
import { inBackground, type Session, say } from "./session.ts";

export class ChainDriver {
  /** The user has sent a message into the running turn, and the agent has not read it yet. */
  hasQueue: boolean = false;
  private readonly session: Session;
  private readonly mover: Mover;
  private startPercent?: number;
  private writing?: AbortController;
  private next?: JobResult<"nextPart">;

  constructor(session: Session, mover: Mover) {
    this.session = session;
    this.mover = mover;
  }

  isWanted(): boolean {
    const { on, stage } = this.session.chain;
    return on || stage !== "watching";
  }

  /** A step's tools have all returned. The turn is held until this ends, and `signal` is the user's Escape. */
  async afterStep(claude: Claude, signal: AbortSignal): Promise<void> {
    const onEscape = (): void => this.tell({ type: "escape" });
    const conditions = await this.conditions(claude);
    this.hasQueue = false;
    if (signal.aborted) return;
    signal.addEventListener("abort", onEscape);
    await this.send(claude, { type: "safePoint", conditions });
    signal.removeEventListener("abort", onEscape);
    // The model always answers a tool's result, so the agent is still at work.
    await this.send(claude, { type: "turnStart" });
  }

  async afterTurn(claude: Claude, reason: string): Promise<void> {
    const conditions = await this.conditions(claude);
    if (this.session.turnId) return;
    // After an error there is no model to write the handoff either.
    if (reason === "answer" && this.session.chain.stage === "watching")
      await this.send(claude, { type: "safePoint", conditions });
    else await this.send(claude, { type: "settled", aborted: reason !== "answer", conditions });
  }

  /** Does not wait for the effects, and so ties them to no hook. */
  tell(event: ChainEvent): void {
    const { claude } = this.session.shared;
    inBackground(claude, this.send(claude, event));
  }

  /** Resolves when the effects are done. */
  async send(claude: Claude, event: ChainEvent): Promise<void> {
    const { session } = this;
    const wasPending = session.chain.stage !== "watching";
    const [state, effects] = advance(session.chain, event);
    session.chain = state;
    session.redraw();
    if (wasPending && state.stage === "watching" && event.type === "escape") {
      const still = state.on ? " Auto handoff is still on: /handoff:auto off turns it off." : "";
      say(claude, `Handoff cancelled; you stay in this session.${still}`);
    }
    await Promise.all(effects.map((effect) => this.perform(claude, effect)));
  }

  /** Below the threshold nothing can be due, so no process is started. */
  private async conditions(claude: Claude): Promise<ChainConditions> {
    const { session, hasQueue } = this;
    await session.measure(claude);
    session.redraw();
    const [percent, threshold] = [session.usage?.percent, session.view?.settings.autoPercent ?? 100];
    this.startPercent ??= percent;
    const { stage } = session.chain;
    const known = { percent, threshold, paused: false, hasQueue };
    if (stage === "watching" ? (percent ?? 0) < threshold : stage !== "requested") return known;
    const asked = session.run(claude, "conditions", { hasQueue, startPercent: this.startPercent });
    return asked.catch((error) => ({ ...known, stopReason: messageOf(error) }));
  }

  private async perform(claude: Claude, effect: ChainEffect): Promise<void> {
    const { session, mover } = this;
    switch (effect.type) {
      case "remember":
        if (effect.reason) say(claude, stoppedNotice(effect.reason));
        await session.attempt(claude, "rememberChain", effect);
        return;
      case "write":
        return this.write(claude);
      case "abortWrite":
        return this.writing?.abort();
      case "stopRun":
        return claude.turn.abort({ turnId: session.turnId ?? "" }).catch((error) => this.fail(claude, error));
      case "toEditor":
        return mover.toEditor();
      case "release":
        // A submitted prompt waits for the turn, which may be waiting for us.
        return inBackground(claude, mover.release(effect.resumeWork ? GO_ON_HERE : undefined));
      case "open":
        return inBackground(claude, this.open(effect.resumeWork));
    }
  }

  private async write(claude: Claude): Promise<void> {
    const { session } = this;
    const writing = new AbortController();
    this.writing = writing;
    this.mover.isHolding = true;
    try {
      this.next = await session.run(claude, "nextPart", {}, { signal: writing.signal });
    } catch (error) {
      return writing.signal.aborted ? undefined : this.fail(claude, error);
    }
    await this.send(claude, this.next.isPaused ? { type: "outdated" } : { type: "written", idle: !session.turnId });
  }

  private async open(resumeWork: boolean): Promise<void> {
    const { session, next } = this;
    const { claude } = session.shared;
    if (!next) return;
    const { notes = [], notice, chain } = next.move;
    const how = resumeWork ? { notes: [...notes, next.goOn] } : { waits: true, notice: `${notice} Waiting for you.` };
    try {
      await this.mover.open(session, { ...next.move, ...how, chain: chain && { ...chain, on: session.chain.on } });
      await this.send(claude, { type: "switched" });
      await session.attempt(claude, "rememberChain", { on: false });
    } catch (error) {
      await this.fail(claude, error);
    }
  }

  private fail(claude: Claude, error: unknown): Promise<void> {
    this.session.triggers.spendCrossing(this.session.usage?.percent);
    return this.send(claude, { type: "failed", cause: messageOf(error).replace(/\.$/, "") });
  }
}
