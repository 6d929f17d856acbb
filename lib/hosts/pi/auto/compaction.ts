// Connects the setting `onCompact` to Pi's compaction.
import type { CompactionResult, SessionBeforeCompactEvent, SessionCompactEvent } from "@earendil-works/pi-coding-agent";
import { noteAfterCompaction, replacementSummary } from "../../../app/compaction.ts";
import type { Host } from "../../../app/host.ts";
import type { Session } from "../session/session.ts";
import { isKeptThroughCompaction } from "../switch/arrival.ts";
import { activateRecall } from "../switch/recall.ts";

export async function beforeCompaction(
  session: Session,
  host: Host,
  { preparation, customInstructions, signal }: SessionBeforeCompactEvent,
): Promise<{ compaction: CompactionResult } | undefined> {
  // `/compact focus on the parser` asks for a summary that only Pi's compaction writes.
  if (customInstructions?.trim()) return undefined;
  const summary = await replacementSummary(host, { signal: session.untilClosed(signal) });
  const { firstKeptEntryId, tokensBefore } = preparation;
  return summary ? { compaction: { summary, firstKeptEntryId, tokensBefore, details: { handoff: true } } } : undefined;
}

export function afterCompaction(
  session: Session,
  host: Host,
  { compactionEntry, willRetry }: SessionCompactEvent,
): void {
  const isOurs = isKeptThroughCompaction(compactionEntry);
  const content = isOurs ? undefined : noteAfterCompaction(host);
  if (isOurs || content) activateRecall(session, host);
  if (!content) return;
  // Within a run, only a steering message is in time for the next request. After one, it would start another turn.
  const goesOn = willRetry || session.ctx.signal?.aborted === false;
  const options = goesOn ? ({ deliverAs: "steer" } as const) : { triggerTurn: false };
  session.pi.sendMessage({ customType: "handoff-kept", content, display: true }, options);
}
