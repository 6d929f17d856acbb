import { clipEnd, codeSpan, oneLine } from "../../text/text.ts";

/** Something that took effect outside the working tree, and must not be repeated. */
export interface DoneAction {
  /** The command, or the tool with what it acted on. */
  text: string;
  /** What it did, in a few words: "published a package". */
  effect: string;
  /** The part of the output that shows it, such as a version or an address. */
  evidence?: string;
  /** Why it may not have taken effect. */
  unsure?: "the call has no result" | "it was interrupted" | "it was still running" | "its exit status is hidden";
  by: "user" | "agent" | "subagent" | "tool";
  /** The `at` of its call. */
  at: number;
  /** Milliseconds since 1970. */
  time?: number;
}

const DOERS: Partial<Record<DoneAction["by"], string>> = { user: " (by the user)", subagent: " (by a sub-agent)" };

/** One line of Markdown. `clean` runs before anything is shortened, so that no secret is cut in two. */
export function doneLine({ text, effect, evidence, unsure, by }: DoneAction, clean: (text: string) => string): string {
  const quoted = (part: string, limit: number): string => codeSpan(clipEnd(oneLine(clean(part)), limit));
  const lead = unsure ? `Unsure, may have ${effect}` : effect.charAt(0).toUpperCase() + effect.slice(1);
  const shown = evidence ? ` → ${quoted(evidence, 140)}` : "";
  return `${lead}${DOERS[by] ?? ""}: ${quoted(text, 160)}${shown}${unsure ? ` (${unsure}; check before repeating it)` : ""}`;
}
