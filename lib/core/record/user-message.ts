import { locateHandoff } from "../document/locate.ts";
import type { UserStep } from "./record.ts";

/** Tells a pasted handoff from the user's words around it. */
export function splitTyped(typed: string): Pick<UserStep, "words" | "handoff"> {
  const found = locateHandoff(typed);
  const around = found ? `${found.before}\n\n${found.after}`.replace(/^[ \t]*(?:`{3,}\w*|>)[ \t]*$/gm, "") : typed;
  return { words: around.trim(), handoff: found?.handoff };
}
