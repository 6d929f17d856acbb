import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { arrivedHandoff, isUserMessage } from "../../../agents/pi/branch.ts";
import { replyOf } from "../session/replies.ts";

export interface PartState {
  branch: SessionEntry[];
  part: number;
  maxParts: number;
  threshold: number;
  contextWindow: number;
}

/** Why this part must not have a successor. Each reason ends a loop that would only spend money. */
export function stopReasonFor({ branch, part, maxParts, threshold, contextWindow }: PartState): string | undefined {
  if (part >= maxParts)
    return `this is part ${part}, and the setting handoff.maxParts is ${maxParts}; raise it to go further`;
  if (part === 1) return undefined;
  const usage = replyOf(branch.find(replyOf))?.usage;
  const atStart = usage ? ((usage.input + usage.cacheRead + usage.cacheWrite) / contextWindow) * 100 : 0;
  if (atStart >= threshold) return startsTooFull(atStart, threshold);
  return didWork(branch) ? undefined : `part ${part} did no work before it filled up, so another would do no better`;
}

export function startsTooFull(percent: number, threshold: number): string {
  return `a fresh session already starts at ${Number(percent.toFixed(1))}%, over the ${threshold}% at which it would hand off again; raise the setting handoff.autoPercent`;
}

/** Reading again what the handoff already lists is not work; a message from the user is. */
function didWork(branch: SessionEntry[]): boolean {
  if (branch.filter(isUserMessage).length > 1) return true;
  const handoff = arrivedHandoff(branch) ?? "";
  const succeeded = new Set(
    branch.flatMap((entry) =>
      entry.type === "message" && entry.message.role === "toolResult" && !entry.message.isError
        ? [entry.message.toolCallId]
        : [],
    ),
  );
  const calls = branch.flatMap((entry) => replyOf(entry)?.content ?? []).filter((block) => block.type === "toolCall");
  return calls.some(({ id, name, arguments: { path } }) => {
    const isRereading = name === "read" && (handoff.includes(`\n- \`${path}\``) || String(path).includes(".handoff/"));
    return succeeded.has(id) && !isRereading && !name.startsWith("handoff");
  });
}
