// The agent's tool for searching the sessions before this one.
import { Type } from "typebox";
import type { Host } from "../../../app/host.ts";
import { load } from "../../../app/load.ts";
import { RECALL } from "../../../app/recall-tool.ts";
import { RECALL_TOOL } from "../../../core/record/calls.ts";
import { type Session, toolResult } from "../session/session.ts";
import { wasNarrowed } from "./permissions.ts";

/** Registered only after a handoff or a compaction has left something to recall, so that no other session pays for it. */
export function activateRecall(session: Session, host: Host): void {
  const { pi } = session;
  // Where the tools were narrowed, even this one would be more than the predecessor had.
  if (wasNarrowed(session) || pi.getAllTools().some((tool) => tool.name === RECALL_TOOL)) return;
  pi.registerTool({
    name: RECALL_TOOL,
    label: "Recall",
    description: RECALL.description,
    parameters: Type.Object({
      query: Type.Optional(Type.String({ description: RECALL.query })),
      around: Type.Optional(Type.String({ description: RECALL.around })),
    }),
    annotations: { readOnlyHint: true },
    async execute(_id, question) {
      const { recallInSession } = await load(() => import("../../../app/commands/ledger.ts"));
      return toolResult(await recallInSession(host, question));
    },
  });
}
