// When to make a checkpoint that nobody asked for. It imports nothing, so it also runs where there is no Node.

/** Timers stand still while a machine sleeps, so the wall clock is read at least this often. */
const TICK_MS = 30_000;
/** Later than this, the machine slept through the wait. */
const GRACE_MS = 60_000;

export interface Clock {
  now(): number;
  /** Gives the function that cancels it. */
  after(ms: number, action: () => void): () => void;
}

export interface TriggerHost {
  clock: Clock;
  settings(): { idleMinutes: number | "cache"; checkpointPercent: number };
  cache(): CacheLife | undefined;
  /** Why a checkpoint must not be made now. */
  skipReason(trigger: "idle" | "context"): string | undefined;
  run(trigger: "idle" | "context", signal: AbortSignal): void;
}

/** Decides when to make a checkpoint that nobody asked for: once per absence, once per crossing. */
export class Triggers {
  private readonly host: TriggerHost;
  private idleSince?: number;
  private absenceSpent: boolean = false;
  private crossed: boolean;
  private cancelTimer?: () => void;
  private running = new AbortController();

  constructor(host: TriggerHost, crossed: boolean) {
    this.host = host;
    this.crossed = crossed;
  }

  dueAt(): number | undefined {
    if (this.idleSince === undefined) return undefined;
    return idleDueAt(this.host.settings().idleMinutes, this.idleSince, this.host.cache());
  }

  /** The user is back, so the next pause is a new absence. */
  userReturned(): void {
    this.absenceSpent = false;
    this.cancel();
  }

  cancel(): void {
    this.idleSince = undefined;
    this.cancelTimer?.();
    this.running.abort();
    this.running = new AbortController();
  }

  /** `percent` is undefined while usage is unknown. */
  settled(percent: number | undefined): void {
    const isPast = this.isPast(percent);
    if (percent !== undefined && !isPast) this.crossed = false;
    if (isPast && !this.crossed && !this.host.skipReason("context")) {
      this.crossed = true;
      this.host.run("context", this.running.signal);
    }
    this.wait(this.host.clock.now());
  }

  /** Another automatic request has just failed here, and this one would only repeat it. */
  spendCrossing(percent: number | undefined): void {
    this.crossed ||= this.isPast(percent);
  }

  compacted(): void {
    this.crossed = false;
  }

  /** Starts the idle wait, counted from `since`. */
  wait(since: number): void {
    if (!this.absenceSpent) this.idleSince = since;
    this.reschedule();
  }

  reschedule(): void {
    this.cancelTimer?.();
    const dueAt = this.dueAt();
    if (dueAt === undefined) return;
    const left = dueAt - this.host.clock.now();
    this.cancelTimer = this.host.clock.after(Math.max(0, Math.min(left, TICK_MS)), () => this.tick());
  }

  private isPast(percent: number | undefined): boolean {
    const { checkpointPercent } = this.host.settings();
    return checkpointPercent > 0 && percent !== undefined && percent >= checkpointPercent;
  }

  private tick(): void {
    const late = this.host.clock.now() - (this.dueAt() ?? Number.POSITIVE_INFINITY);
    if (late < 0) {
      this.reschedule();
      return;
    }
    this.idleSince = undefined;
    if (late > GRACE_MS || this.host.skipReason("idle")) return;
    this.absenceSpent = true;
    this.host.run("idle", this.running.signal);
  }
}

/** How long the provider keeps the conversation in its cache. Times are in milliseconds. */
export interface CacheLife {
  lifetime: number;
  /** The model states its lifetime; otherwise it is assumed. */
  declared: boolean;
  /** When the last real request went out. */
  since: number;
  expiresAt: number;
}

const MINUTE = 60_000;
/** An earlier expiry is not worth a checkpoint after every coffee break, unless the user chose "cache". */
const SHORTEST_WAIT = 30 * MINUTE;
const WITHOUT_CACHE = 50 * MINUTE;

/** When the idle checkpoint is due, or undefined when it is off. */
export function idleDueAt(
  idleMinutes: number | "cache",
  idleSince: number,
  cache: CacheLife | undefined,
): number | undefined {
  if (idleMinutes === 0) return undefined;
  const plain = idleSince + (idleMinutes === "cache" ? WITHOUT_CACHE : idleMinutes * MINUTE);
  if (!cache || cache.expiresAt <= idleSince) return plain;
  // Later than Pi's own refresh at 90% of the lifetime, which moves the expiry and so this time too.
  const beforeExpiry = Math.max(idleSince, cache.expiresAt - Math.min(MINUTE, cache.lifetime * 0.08));
  if (idleMinutes === "cache") return beforeExpiry;
  return cache.declared && cache.expiresAt - cache.since >= SHORTEST_WAIT ? Math.min(plain, beforeExpiry) : plain;
}
