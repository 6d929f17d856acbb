import type { UserStep } from "../../core/record/record.ts";
import { splitTyped } from "../../core/record/user-message.ts";

const SKILL_BLOCK = /^<skill name="([^"]+)" location="([^"]+)">\n[\s\S]*?\n<\/skill>(?:\n\n([\s\S]+))?$/;
/** From the first attached file to the end of the last, since a file's own text can hold a closing tag. */
const ATTACHED_FILES = /(?:^<file name="[^"\n]*|<file name="(?:\/|[A-Z]:)[^"\n]*)">[\s\S]*<\/file>$/m;

/** Tells what the user typed from the skill and the `@file` contents that Pi put around it. */
export function splitUserMessage(text: string): Pick<UserStep, "words" | "attached" | "skill" | "handoff"> {
  const [block, name = "", path, afterSkill = ""] = SKILL_BLOCK.exec(text) ?? [];
  const message = block ? afterSkill : text;
  const files = message.includes("</file>") ? ATTACHED_FILES.exec(message) : null;
  // A pasted handoff may quote an attached file.
  const attached = files && !isInHandoff(message, files.index) ? files[0] : "";
  return { ...splitTyped(message.replace(attached, "")), attached, skill: block ? { name, path } : undefined };
}

function isInHandoff(message: string, index: number): boolean {
  const before = message.slice(0, index);
  return splitTyped(before).handoff !== undefined && !before.includes(" end of handoff ");
}
