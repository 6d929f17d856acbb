import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";

export function replyOf(entry: SessionEntry | undefined): AssistantMessage | undefined {
  return entry?.type === "message" && entry.message?.role === "assistant" ? entry.message : undefined;
}
