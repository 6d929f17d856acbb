import { scrubByShape } from "../text/redact.ts";
import { clipEnd, oneLine, printable } from "../text/text.ts";
import { OPENING_LINE } from "./opening.ts";

/** In the state block, above the goal that the user typed. */
export const GOAL_LABEL = "The user's goal for this session";
const TITLE_LENGTH = 80;

/** A name for a handoff's work: the first sentence of the goal that the user gave, or else of the one that it tells. */
export function titleOf(handoff: string, goal: string = ""): string | undefined {
  const line = [oneLine(goal), ...titlesOf(handoff)].find(Boolean);
  if (!line) return undefined;
  const plain = scrubByShape(printable(line))
    .replace(/(?<!\S)\*\*(\S.*?)\*\*|`/g, "$1")
    .replace(/^the user (?:wants|asked|asks|would like) to (\p{L})/iu, (_intro, first: string) => first.toUpperCase());
  const sentence = /^.{12,}?(?:(?<!\b\p{L}|\betc|\bvs)\.(?= )|[。！？])/u.exec(plain)?.[0] ?? plain;
  return clipEnd(sentence.replace(/[.。:]$/, "").trim(), TITLE_LENGTH) || undefined;
}

/** Lines of a handoff that could name its work, the best first. */
export function titlesOf(handoff: string): string[] {
  const firstLineUnder = (heading: string): string => {
    const body = handoff.replace(OPENING_LINE, "").split(new RegExp(`^${heading}[ \\t]*\\r?\\n`, "m"))[1] ?? "";
    // A facts-only handoff introduces each quote with a line that ends in a colon.
    return (
      body.split("\n").find((line) => /\p{L}/u.test(line) && !/^#|^(?:> )?```|^State: |^[^>].*:\s*$/.test(line)) ?? ""
    );
  };
  const typedGoal = handoff.split(/^### /m, 1)[0]?.includes(`\n${GOAL_LABEL}:`) ? [`${GOAL_LABEL}:`] : [];
  return [...typedGoal, "### Goal", "## Task", "## Context"].map((heading) =>
    oneLine(firstLineUnder(heading)).replace(/^(?:> )?(?:#+ |[-*] |\d+\. )?…?/, ""),
  );
}
