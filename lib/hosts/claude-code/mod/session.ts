// One conversation, as the mod sees it: what it tells each job, and the checkpoints that nobody asked for.
import { type ChainState, initialChain } from "../../../app/auto/chain.ts";
import type { MeterState } from "../../../app/auto/meter.ts";
import { type CacheLife, Triggers } from "../../../app/auto/triggers.ts";
import type { ContextUsage } from "../../../app/host.ts";
import { messageOf } from "../../../core/text/errors.ts";
import type { JobInput, JobMessage, JobName, JobResult, Snapshot, View } from "../protocol.ts";
import type { Claude, Message } from "./api.ts";
import { runChild, type Watcher } from "./child.ts";
import type { Pane } from "./screen.ts";

/** Time enough to read the longest log. */
const UNASKED_MS = 30_000;
const LATEST_MESSAGES = 20;
const HOUR_MS = 3_600_000;
const SHORT_CACHE_MS = 300_000;

/** What lasts as long as Claude Code runs. */
export interface Shared {
  /** For work that no hook waits for. */
  claude: Claude;
  isInteractive: boolean;
  /** `/handoff` is the user's own command, so ours are only `/handoff:VERB`. */
  isNameTaken?: boolean;
  pane: Pane;
  /** The last failure that the user was told of. It is not repeated. */
  failure?: string;
}

export interface RunOptions extends Pick<Watcher, "signal" | "limitMs"> {
  /** Takes the notices, in place of the screen. */
  notify?(text: string): void;
}

export class Session {
  readonly id: string;
  readonly shared: Shared;
  readonly triggers: Triggers;
  chain: ChainState = initialChain(false);
  view?: View;
  usage?: ContextUsage;
  /** The turn that is running. */
  turnId?: string;
  /** The cache is that model's. */
  modelOfLastTurn?: string;
  private cache?: CacheLife;
  private automaticRuns: number = 0;
  private writers: number = 0;

  constructor(id: string, shared: Shared) {
    const { claude } = shared;
    this.id = id;
    this.shared = shared;
    const after = (ms: number, action: () => void): (() => void) => {
      const timer = claude.clock.after(ms, action);
      return () => timer.cancel();
    };
    this.triggers = new Triggers(
      {
        clock: { now: () => Date.now(), after },
        settings: () => this.view?.settings ?? { idleMinutes: 0, checkpointPercent: 0 },
        cache: () => this.cache,
        skipReason: (trigger) => this.skipReason(trigger),
        run: (trigger, signal) => inBackground(claude, this.runAutomatic(trigger, signal)),
      },
      false,
    );
  }

  /** Throws, with the cause, if the job fails. */
  async run<N extends JobName>(
    claude: Claude,
    job: N,
    input: JobInput<N>,
    { notify = (text) => say(claude, text), ...limits }: RunOptions = {},
  ): Promise<JobResult<N>> {
    let isWriting = false;
    const onMessage = ({ notice, stage, call }: JobMessage): void => {
      if (notice) notify(notice.text);
      if (stage !== undefined) claude.ui.status(stage ? `${stage}…` : undefined);
      if (call?.name === "model" && !isWriting) {
        isWriting = true;
        this.writers++;
        this.redraw();
      }
    };
    const answer: Watcher["answer"] = (name, asked) =>
      name === "copy" ? claude.ui.copy(asked) : this.shared.pane.ask(claude, asked);
    try {
      const request = { job, input, session: await this.snapshot(claude) };
      const { result, view } = await runChild(claude, request, { ...limits, onMessage, answer });
      this.view = view;
      return result as JobResult<N>;
    } finally {
      if (isWriting) this.writers--;
      if (this.writers === 0) claude.ui.status(undefined);
      this.redraw();
    }
  }

  /** For a job that nobody asked for. A failure costs one line, and gives undefined. */
  async attempt<N extends JobName>(
    claude: Claude,
    job: N,
    input: JobInput<N>,
    options: RunOptions = {},
  ): Promise<JobResult<N> | undefined> {
    try {
      const result = await this.run(claude, job, input, { limitMs: UNASKED_MS, ...options });
      this.shared.failure = undefined;
      return result;
    } catch (error) {
      const cause = messageOf(error);
      if (options.signal?.aborted || cause === this.shared.failure) return undefined;
      this.shared.failure = cause;
      say(claude, failureLine(cause));
      return undefined;
    }
  }

  /** Reads how full the context is, and how long the cache lasts. It starts no process. */
  async measure(claude: Claude): Promise<string> {
    const [{ context, promptCache }, model] = await Promise.all([claude.session.usage(), claude.session.model()]);
    const { tokens, window } = context;
    const { isWarm, expiresAt = 0, ttl } = promptCache ?? {};
    const lifetime = ttl === "1h" ? HOUR_MS : SHORT_CACHE_MS;
    this.usage = tokens ? { tokens, contextWindow: window, percent: (tokens / window) * 100 } : undefined;
    const isUsable = isWarm && model === this.modelOfLastTurn;
    this.cache = isUsable ? { lifetime, declared: true, since: expiresAt - lifetime, expiresAt } : undefined;
    return model;
  }

  /** Undefined when there is nothing to show. */
  meter(): MeterState | undefined {
    const { view, chain, usage } = this;
    if (!view?.settings.meter || (!usage && !chain.on)) return undefined;
    const auto = chain.stage === "watching" ? (chain.on ? "on" : "off") : "pending";
    const stored = this.turnId && view.meter.checkpoint === "ready" ? "stale" : view.meter.checkpoint;
    return {
      percent: usage?.percent,
      threshold: chain.on ? view.settings.autoPercent : undefined,
      auto: view.meter.auto === "paused" ? "paused" : auto,
      checkpoint: this.writers > 0 ? "saving" : stored,
    };
  }

  redraw(): void {
    this.shared.claude.ui.invalidate("ui.render");
  }

  private async snapshot(claude: Claude): Promise<Snapshot> {
    const [model, cwd, { transcriptPath }, latest] = await Promise.all([
      this.measure(claude),
      claude.session.root(),
      claude.session.info(),
      claude.session.messages({ last: LATEST_MESSAGES }),
    ]);
    const { id, usage, cache, chain, shared } = this;
    const { isInteractive, isNameTaken } = shared;
    const idle = { dueAt: this.triggers.dueAt(), isRunning: this.automaticRuns > 0 };
    return {
      id,
      cwd,
      logPath: transcriptPath,
      lastMessage: latest.findLast(isWork)?.uuid,
      model,
      isInteractive,
      isNameTaken,
      usage,
      cache,
      chain,
      idle,
    };
  }

  /** The job checks the rest. */
  private skipReason(trigger: "idle" | "context"): string | undefined {
    if (this.turnId || this.chain.stage !== "watching") return "the session is busy";
    return trigger === "context" ? this.view?.skipReason : undefined;
  }

  private async runAutomatic(trigger: "idle" | "context", signal: AbortSignal): Promise<void> {
    const { claude } = this.shared;
    this.automaticRuns++;
    const { other } = (await this.attempt(claude, "automatic", { trigger }, { signal })) ?? {};
    this.automaticRuns--;
    if (other && !signal.aborted)
      await claude.command.run(other).catch((error) => {
        say(claude, `The setting idleCommand names /${other.command}, which could not be run: ${messageOf(error)}`);
      });
  }
}

/** A command's rows, and the reply that Claude Code makes up on resuming, reach the log only with the next turn. */
function isWork({ role, text, toolResults = [] }: Message): boolean {
  return role === "assistant" ? text !== "No response requested." : toolResults.length > 0;
}

/** Shows text to the user. The model never gets it. */
export function say(claude: Claude, text: string): void {
  for (const line of text.split("\n")) if (line.trim()) claude.ui.log(line);
}

/** For work that no hook waits for, whose failure nobody would see. */
export function inBackground(claude: Claude, work: Promise<unknown> | undefined): void {
  work?.catch((error) => say(claude, failureLine(messageOf(error))));
}

export function failureLine(cause: string): string {
  return `The plugin failed: ${cause.replace(/\.$/, "")}. Your session is unchanged.`;
}
