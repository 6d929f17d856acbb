import type { ImageContent } from "@earendil-works/pi-ai";
import type { SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { entersContext } from "../../../agents/pi/branch.ts";
import { imagesIn, readTranscript } from "../../../agents/pi/transcript.ts";
import { runningJobs } from "../../../core/facts/progress/jobs.ts";
import { textsOf } from "../../../core/record/texts.ts";
import { unfinishedWithImages } from "../../../core/record/turns.ts";
import { asFields } from "../../../core/text/fields.ts";
import { scrubberFor } from "../../../core/text/redact.ts";
import { clipMiddle, oneLine, plural } from "../../../core/text/text.ts";

/** What a session holds that no handoff's text can. */
export interface Belongings {
  /** Those of the request that is not yet answered. */
  images: ImageContent[];
  /** The commands of the jobs that closing the session ends. */
  endedJobs: string[];
}

export function belongingsOf(branch: SessionEntry[]): Belongings {
  const steps = readTranscript(branch);
  const blocks = unfinishedWithImages(steps).flatMap(({ at }) =>
    imagesIn(asFields(asFields(branch[at]).message ?? branch[at])),
  );
  const jobs = steps.flatMap((step) => (step.kind === "call" ? runningJobs(step) : []));
  const ended = jobs.filter(({ endsWithSession }) => endsWithSession).map(({ text }) => text);
  const scrub = scrubberFor(ended.length > 0 ? textsOf(steps) : []);
  return {
    images: blocks as unknown as ImageContent[],
    endedJobs: ended.map((command) => clipMiddle(oneLine(scrub(command)), 300)),
  };
}

export function endedJobsNotice(commands: string[]): string {
  const opening = `Closing the previous session ended ${plural(commands.length, "background job")}. Start again what is still needed:`;
  return [opening, ...commands.map((command) => `- ${command}`)].join("\n");
}

/** The `!` commands that the user ran while the handoff was being written. */
export function carryCommands(late: SessionEntry[], next: SessionManager): void {
  for (const typed of late) {
    if (typed.type === "message" && typed.message.role === "bashExecution" && entersContext(typed))
      next.appendMessage(typed.message);
  }
}
