// The setting `onCompact`. A host asks `replacementSummary` before its agent compacts, if it can replace the summary.
// Where the agent's own summary was used, it adds `noteAfterCompaction` to the context. Neither throws.
import { homedir } from "node:os";
import { compactionNote } from "../core/pipeline/session-ledger.ts";
import { messageOf } from "../core/text/errors.ts";
import { isPaused } from "../store/store.ts";
import { getHandoff } from "./checkpoint.ts";
import type { CommandRequest, Host } from "./host.ts";

const SUMMARY_INTRO =
  "The conversation was compacted, and this handoff is its summary. You are still in the same session, and the handoff is no new request.";

/** Our handoff as the summary, or undefined if the agent should compact as usual. */
export async function replacementSummary(
  host: Host,
  request: Pick<CommandRequest, "signal" | "progress">,
): Promise<string | undefined> {
  const { values, isUnreadable } = host.settings();
  if (values.onCompact !== "replace" || !host.writer || isUnreadable || isPaused()) return undefined;
  try {
    const { checkpoint, summary } = await getHandoff(host, { ...request, text: "", trigger: "compaction" });
    host.store.markContinued(checkpoint.id ?? "", host.session.source());
    host.notify(`The handoff is this compaction's summary: ${summary}.`, "info");
    return `${SUMMARY_INTRO}\n\n${checkpoint.text}`;
  } catch (error) {
    const cause = messageOf(error).replace(/\.$/, "");
    if (!request.signal?.aborted)
      host.notify(`No handoff could be written: ${cause}. The session is compacted as usual.`, "warning");
    return undefined;
  }
}

/** The rules, what is already done, failing checks and open work. It makes no request. Undefined if there are none. */
export function noteAfterCompaction({ settings, session, store, notify }: Host): string | undefined {
  if (settings().values.onCompact === "off") return undefined;
  try {
    return compactionNote(session.record(), homedir(), store) || undefined;
  } catch (error) {
    notify(`pi-handnote could not put your rules back after the compaction: ${messageOf(error)}.`, "warning");
    return undefined;
  }
}
