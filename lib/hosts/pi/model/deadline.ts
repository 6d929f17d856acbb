const SILENCE_SECONDS = 120;

/** Stops a request after the user's `timeoutSeconds` in all or, without that setting, after a long silence. */
export class Deadline {
  readonly seconds: number;
  private readonly isFixed: boolean;
  private readonly passed = new AbortController();
  private readonly timer: NodeJS.Timeout;

  constructor(timeoutSeconds: number | undefined) {
    this.isFixed = timeoutSeconds !== undefined;
    this.seconds = timeoutSeconds ?? SILENCE_SECONDS;
    this.timer = setTimeout(() => this.passed.abort(), this.seconds * 1000);
  }

  get signal(): AbortSignal {
    return this.passed.signal;
  }

  /** Follows the model's name. */
  get cause(): string {
    const what = this.isFixed ? "no complete reply within" : "it sent nothing for";
    return `timed out: ${what} ${this.seconds} seconds (to wait longer, set handoff.timeoutSeconds)`;
  }

  heard(): void {
    if (!this.isFixed) this.timer.refresh();
  }

  clear(): void {
    clearTimeout(this.timer);
  }
}
