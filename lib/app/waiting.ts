// How long we wait for a writer, and how long a provider asks us to wait.
import { plural } from "../core/text/text.ts";

/** Node runs a longer timer at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;
/** An HTTP client's timers are this inexact. */
const TIMER_SLACK_MS = 1000;

/** Aborts its signal after `totalSeconds` in all, or after `silentSeconds` in which nothing was heard. */
export class Deadline {
  hasHeard: boolean = false;
  isTotalOver: boolean = false;
  private heardAt: number = Date.now();
  private readonly seconds: { total: number; silent: number };
  private readonly passed = new AbortController();
  private readonly total: NodeJS.Timeout;
  private readonly silence: NodeJS.Timeout;

  constructor({ totalSeconds, silentSeconds }: { totalSeconds?: number; silentSeconds?: number }) {
    const never = Number.POSITIVE_INFINITY;
    this.seconds = { total: totalSeconds ?? never, silent: silentSeconds ?? never };
    const after = (seconds: number, isTotal: boolean): NodeJS.Timeout =>
      setTimeout(
        () => {
          this.isTotalOver = isTotal;
          this.passed.abort();
        },
        Math.min(seconds * 1000, LONGEST_TIMER_MS),
      );
    this.total = after(this.seconds.total, true);
    this.silence = after(this.seconds.silent, false);
  }

  get signal(): AbortSignal {
    return this.passed.signal;
  }

  /** The end of a sentence that starts with the writer's name. */
  get cause(): string {
    return this.isTotalOver
      ? `timed out: no complete reply within ${plural(this.seconds.total, "second")}`
      : `timed out: it sent nothing for ${plural(this.seconds.silent, "second")}`;
  }

  heard(): void {
    this.hasHeard = true;
    this.heardAt = Date.now();
    this.silence.refresh();
  }

  isSilenceNearlyOver(): boolean {
    const limit = this.seconds.silent * 1000;
    return Date.now() - this.heardAt >= Math.max(limit / 2, limit - TIMER_SLACK_MS);
  }

  clear(): void {
    clearTimeout(this.total);
    clearTimeout(this.silence);
  }
}

/** The headers that name a wait, with the milliseconds in their unit. */
const WAIT_HEADERS: [string, number][] = [
  ["retry-after-ms", 1],
  ["x-ms-retry-after-ms", 1],
  ["retry-after", 1000],
  ["x-retry-after", 1000],
];
const WAIT =
  /(?:resets?|again|retry(?:Delay)?|available|wait)\W{1,6}(?:in |after )?(?:about |~)?((?:\d[\d.]{0,11} ?[a-z]{1,12}[, ]{0,2}){1,4})/i;
const UNITS: [RegExp, number][] = [
  [/^(?:ms|milli)/, 1],
  [/^s(?:ec|$)/, 1000],
  [/^m(?:in|$)/, 60_000],
  [/^h(?:our|r|$)/, 3_600_000],
  [/^d(?:ay|$)/, 86_400_000],
];

/** The longest wait that a response's headers ask for, in milliseconds. Each may be a number, a duration or a date. */
export function waitInHeaders(headers: Record<string, string>): number | undefined {
  const values = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value.trim()]));
  // A date is by the server's clock, which may differ from ours.
  const now = Date.parse(values.get("date") ?? "") || Date.now();
  const waits = WAIT_HEADERS.map(([name, unit]) => {
    const value = values.get(name) ?? "";
    if (/^[\d.]+(?:$|,)/.test(value)) return Number.parseFloat(value) * unit;
    if (!value.includes(":")) return duration(value) ?? Number.NaN;
    // The oldest form of an HTTP date names no zone, and means GMT.
    return Date.parse(/:\d\d \d{4}$/.test(value) ? `${value} GMT` : value) - now;
  }).filter((ms) => !Number.isNaN(ms));
  return waits.length > 0 ? Math.max(0, ...waits) : undefined;
}

/** The wait that an error's text asks for, such as "try again in 2m30s", in milliseconds. */
export function waitInMessage(text: string): number | undefined {
  return duration(WAIT.exec(text)?.[1] ?? "");
}

function duration(text: string): number | undefined {
  const amounts = [...text.toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)];
  const ms = amounts.map(([, amount, unit = ""]) => Number(amount) * (UNITS.find(([is]) => is.test(unit))?.[1] ?? 0));
  return ms.reduce((sum, part) => sum + part, 0) || undefined;
}
