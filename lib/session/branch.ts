import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { splitUserMessage } from "./user-message.ts";

/** The custom message that brings a parked note into a session. */
export const ARRIVAL_MESSAGE = "handoff-note";
export const RECALL_TOOL = "handoff_recall";

export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return "";
  return content
    .flatMap((block) => (block?.type === "text" && typeof block.text === "string" ? [block.text] : []))
    .join("\n");
}

/** False for usage, labels, our own entries and other bookkeeping. */
export function entersContext(entry: SessionEntry): boolean {
  if (entry.type !== "message")
    return ["custom_message", "compaction", "branch_summary", "context_edit"].includes(entry.type);
  const { message } = entry;
  if (message?.role === "bashExecution") return !message.excludeFromContext;
  if (message?.role === "assistant") return message.content?.length > 0;
  return message?.role !== "system";
}

/** Names the state of the context: it changes exactly when something new enters. */
export function contextMark(branch: SessionEntry[]): string {
  return branch.findLast(entersContext)?.id ?? "";
}

export function replyOf(entry: SessionEntry | undefined): AssistantMessage | undefined {
  return entry?.type === "message" && entry.message?.role === "assistant" ? entry.message : undefined;
}

export function isUserMessage(entry: SessionEntry): boolean {
  return entry.type === "message" && entry.message?.role === "user";
}

/** The latest handoff that was pasted or brought into this branch. */
export function arrivedHandoff(branch: SessionEntry[]): string | undefined {
  for (const entry of branch.toReversed()) {
    const content =
      entry.type === "custom_message"
        ? entry.customType === ARRIVAL_MESSAGE && entry.content
        : entry.type === "message" && entry.message?.role === "user" && entry.message.content;
    const found = content && splitUserMessage(contentText(content)).handoff;
    if (found) return found;
  }
  return undefined;
}

/** Pi skips a line that it cannot read, and the branch then starts after it. */
export function isCutShort(branch: SessionEntry[]): boolean {
  return Boolean(branch[0]?.parentId);
}
