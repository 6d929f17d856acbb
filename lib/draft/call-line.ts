import type { Scrub } from "../format/redact.ts";
import { clipMiddle, oneLine } from "../format/text.ts";
import type { CallStep } from "../session/transcript.ts";

/** What a call acted on, in one short line. */
export function callSubject({ args }: CallStep, scrub: Scrub, limit: number): string {
  const main = [args.command, args.path, args.file_path].find((value) => typeof value === "string");
  return clipMiddle(oneLine(scrub(main ?? JSON.stringify(args))), limit, 0.75);
}

export const OUTCOME_WORDS: Record<CallStep["outcome"], string> = {
  ok: "ok",
  error: "failed",
  unanswered: "no result",
};
