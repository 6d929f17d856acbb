import type { RetryPolicy } from "@earendil-works/pi-ai";
import type { ProviderError } from "./provider-error.ts";

/** The retries that one model gets for one story: Pi's own settings, cut short so that a fault is told soon. */
export class Retries {
  private made = 0;
  private readonly policy: RetryPolicy;
  private patienceMs: number;

  constructor(policy: RetryPolicy, patienceMs: number) {
    this.policy = policy;
    this.patienceMs = patienceMs;
  }

  /** How long to wait before the next try, or undefined when there is none. */
  next({ of, waitMs }: ProviderError): number | undefined {
    const { enabled, maxRetries, baseDelayMs } = this.policy;
    const delay = Math.max(waitMs, baseDelayMs * 2 ** this.made);
    if (of !== "busy" || !enabled || this.made >= maxRetries || delay > this.patienceMs) return undefined;
    this.made++;
    this.patienceMs -= delay;
    return delay;
  }
}
