import type { BlockContent } from "mdast";
import { heading, stringifyMarkdown, verbatim } from "./markdown.ts";

/** PLAN.md: what the user asked for, word for word, and the steps that are left. */
export function writePlan([original = "", ...later]: string[], task: string): string {
  const quoted = (value: string): BlockContent => ({ type: "code", lang: "text", value });
  return stringifyMarkdown([
    verbatim("<!-- pi-handnote plan v1 -->"),
    heading(2, "Original request"),
    quoted(original),
    ...(later.length > 0 ? [heading(2, "Latest requests"), ...later.map(quoted)] : []),
    heading(2, "Plan"),
    verbatim(
      "The requests above are a record. The handoff is newer: it says what is done and which rules still stand.",
    ),
    verbatim(task),
  ]);
}
