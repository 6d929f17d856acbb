import type { UserStep } from "../../core/record/record.ts";
import { splitTyped } from "../../core/record/user-message.ts";

const SKILL_BLOCK = /^<skill name="([^"]+)" location="([^"]+)">\n[\s\S]*?\n<\/skill>(?:\n\n([\s\S]+))?$/;
const ATTACHED_FILE = /^<file name="[^"\n]*">(?:\n[\s\S]*?\n<\/file>|.*<\/file>)$/gm;

/** Tells what the user typed from the skill and the `@file` contents that Pi put around it. */
export function splitUserMessage(text: string): Pick<UserStep, "words" | "attached" | "skill" | "handoff"> {
  const [block, name = "", path, typed = ""] = SKILL_BLOCK.exec(text) ?? [];
  const { words, handoff } = splitTyped(block ? typed.trim() : text);
  return {
    words: words.replace(ATTACHED_FILE, "").trim(),
    attached: words.match(ATTACHED_FILE)?.join("\n") ?? "",
    skill: block ? { name, path } : undefined,
    handoff,
  };
}
