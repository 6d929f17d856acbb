import type { SessionRecord, Source } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asText } from "../../core/text/fields.ts";
import { checkpointsOn, isEditedAway, storedEntries } from "./entries.ts";
import type { Entry } from "./log.ts";
import { activeBranch } from "./log.ts";
import { planMode } from "./plan-mode.ts";
import { readTranscript } from "./transcript.ts";
import { withheldWords, withoutWithheld } from "./withheld.ts";

const CUT_SHORT =
  "The session file is damaged and its history starts late, so earlier files and instructions may be missing.";

/** From the parsed lines of a log, its header first. */
export function readPiLog(lines: Fields[]): SessionRecord {
  const branch = withoutWithheld(activeBranch(lines), lines as unknown as Entry[]);
  return readPiBranch(branch, { id: asText(lines[0]?.id), directory: asText(lines[0]?.cwd) });
}

/** From a branch that Pi has already worked out. */
export function readPiBranch(branch: Entry[], source: Omit<Source, "agent" | "agentName">): SessionRecord {
  const isOutdated = isEditedAway(branch);
  const title = asText(asFields(branch.findLast((entry) => entry.type === "session_info")).name) || undefined;
  const steps = readTranscript(branch);
  return {
    source: { agent: "pi", agentName: "Pi", title, ...source },
    steps,
    mode: planMode(branch, steps),
    withheldWords: withheldWords(branch),
    pins: storedEntries("handoff-pin", branch),
    earlierHandoffs: checkpointsOn(branch).map((checkpoint) => {
      const { at, text, goal, route, edited, withdrawn } = checkpoint;
      return { at, text, goal, hasStory: route !== "facts" && !isOutdated(checkpoint), edited, withdrawn };
    }),
    // Pi skips a line that it cannot read, and the branch then starts after it.
    problems: branch[0]?.parentId ? [CUT_SHORT] : [],
  };
}
