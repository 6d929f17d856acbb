import type { UserStep } from "../../core/record/record.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import { asFields, asList, asText, contentText } from "../../core/text/fields.ts";
import type { Entry } from "./log.ts";
import { messageIn } from "./log.ts";

/** The custom message that brings a parked note into a session. */
export const ARRIVAL_MESSAGE = "handoff-note";

/** The custom message that brings an unfinished request's images into a session that waits. */
export const IMAGES_MESSAGE = "handoff-images";

/** False for usage, labels, our own entries and other bookkeeping. */
export function entersContext(entry: Entry): boolean {
  if (entry.type !== "message")
    return ["custom_message", "compaction", "branch_summary", "context_edit"].includes(entry.type);
  const { role, content, excludeFromContext } = messageIn(entry);
  if (role === "bashExecution") return !excludeFromContext;
  if (role === "assistant") return asList(content).length > 0 || asText(content) !== "";
  return role !== "system";
}

/** Names the state of the context: it changes exactly when something new enters. */
export function lastContextEntryId(branch: Entry[]): string {
  return branch.findLast(entersContext)?.id ?? "";
}

export function isUserMessage(entry: Entry): boolean {
  return messageIn(entry).role === "user";
}

/** The latest handoff that was pasted or brought into this branch. */
export function arrivedHandoff(branch: Entry[]): string | undefined {
  for (const entry of branch.toReversed()) {
    const isNote = entry.type === "custom_message" && entry.customType === ARRIVAL_MESSAGE;
    const content = isNote ? asFields(entry).content : isUserMessage(entry) && messageIn(entry).content;
    const found = splitUserMessage(contentText(content)).handoff;
    if (found) return found;
  }
  return undefined;
}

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
