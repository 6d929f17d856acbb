import type { Scrub } from "../format/redact.ts";
import { clipMiddle, oneLine } from "../format/text.ts";
import type { CallStep } from "../session/steps.ts";

/** What a call acted on, in one short line. */
export function callSubject({ args }: CallStep, scrub: Scrub, limit: number): string {
  const main = [args.command, args.path, args.file_path].find((value) => typeof value === "string");
  return clipMiddle(oneLine(scrub(main ?? JSON.stringify(args))), limit, 0.75);
}

/** A command is never just "ok": behind a pipe it may have failed with exit status 0. */
export function outcomeOf({ outcome, args }: CallStep): string {
  if (outcome === "ok") return typeof args.command === "string" ? "exit status 0" : "ok";
  return outcome === "error" ? "failed" : "no result, so it may not have run";
}
