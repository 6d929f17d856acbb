import { splitHandoffs } from "../document/locate.ts";
import type { UserStep } from "./record.ts";

/** Tells pasted handoffs from the user's words around them. Several stand one after the other in `handoff`. */
export function splitTyped(typed: string): Pick<UserStep, "words" | "handoff"> {
  const { handoffs, words } = splitHandoffs(typed);
  return { words: words.trim(), handoff: handoffs.join("\n\n") || undefined };
}
