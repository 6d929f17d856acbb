import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { locateHandoff } from "../format/locate.ts";

export interface UserParts {
  /** What the user wrote, without any skill body, attached file or handoff. Only this can become a rule. */
  words: string;
  /** The files that Pi put into the message for `@file` arguments. */
  attached: string;
  skill?: { name: string; path: string };
  handoff?: string;
}

const ATTACHED_FILE = /^<file name="[^"\n]*">(?:\n[\s\S]*?\n<\/file>|.*<\/file>)$/gm;

export function splitUserMessage(text: string): UserParts {
  const block = parseSkillBlock(text);
  const typed = block ? (block.userMessage ?? "") : text;
  const found = locateHandoff(typed);
  const around = found ? `${found.before}\n\n${found.after}`.replace(/^[ \t]*(?:`{3,}\w*|>)[ \t]*$/gm, "") : typed;
  const words = around.replace(ATTACHED_FILE, "").trim();
  return {
    words,
    attached: around.match(ATTACHED_FILE)?.join("\n") ?? "",
    skill: block ? { name: block.name, path: block.location } : undefined,
    handoff: found?.handoff,
  };
}
