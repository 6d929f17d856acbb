import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { arrivalEntry } from "../../../agents/pi/entries.ts";
import { readTranscript } from "../../../agents/pi/transcript.ts";
import { readHandoff } from "../../../core/document/read.ts";
import { textsOf } from "../../../core/record/texts.ts";
import { isRealRequest, userRequests } from "../../../core/record/turns.ts";
import { scrubberFor } from "../../../core/text/redact.ts";

const LATEST_REQUESTS = 3;
const FROM_A_HANDOFF = "(The work began from a pasted handoff. This was its Task, which may be a model's words.)";

/** The user's original request, from an earlier session if need be, and then their latest ones. */
export function requestRecord(branch: SessionEntry[], goal: string = ""): string[] {
  const steps = readTranscript(branch);
  const arrival = arrivalEntry(branch);
  const carried = arrival?.chain?.requests ?? arrival?.requests;
  const pasted = steps
    .flatMap((step) => ("handoff" in step && step.handoff ? [step.handoff] : []))
    .slice(0, 1)
    .map((handoff) => `${FROM_A_HANDOFF}\n\n${readHandoff(handoff).story.task}`);
  const all = userRequests(steps);
  const real = all.filter(isRealRequest);
  const asked = [...(carried ?? pasted), ...(real.length > 0 || carried ? real : all).map(({ text }) => text), goal]
    .filter(Boolean)
    .map(scrubberFor(textsOf(steps)));
  return [...asked.slice(0, 1), ...asked.slice(1).slice(-LATEST_REQUESTS)];
}
