import { oneLine } from "../text/text.ts";

/** Lines of a handoff that could name its work, the best first. */
export function titlesOf(handoff: string): string[] {
  const firstLineUnder = (heading: string): string => {
    const body = handoff.split(new RegExp(`^${heading}[ \\t]*\\r?\\n`, "m"))[1] ?? "";
    // A facts-only handoff introduces each quote with a line that ends in a colon.
    return body.split("\n").find((line) => /\p{L}/u.test(line) && !/^#|^Facts-only|:\s*$/.test(line)) ?? "";
  };
  return ["### Goal", "## Task", "## Context"].map((heading) =>
    oneLine(firstLineUnder(heading)).replace(/^(?:>|[-*]|\d+\.) /, ""),
  );
}
