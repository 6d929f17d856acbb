import { plural } from "./text.ts";

/** Rounded to the one unit that a person would say. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 90) return plural(seconds, "second");
  if (seconds < 90 * 60) return plural(Math.round(seconds / 60), "minute");
  return seconds < 36 * 3600 ? plural(Math.round(seconds / 3600), "hour") : plural(Math.round(seconds / 86_400), "day");
}

export function ago(time: number): string {
  const ms = Date.now() - time;
  return ms < 10_000 ? "just now" : `${duration(ms)} ago`;
}

/** For a column: `5m ago`. */
export function shortAgo(time: number): string {
  return ago(time).replace(/(?<=\d) (\w)\w+/, "$1");
}
