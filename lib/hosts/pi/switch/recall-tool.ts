import { Type } from "typebox";
import { load } from "../../../app/load.ts";
import { RECALL_TOOL } from "../../../core/record/calls.ts";
import type { Session } from "../session/session.ts";
import { toolResult } from "../session/session.ts";
import { wasNarrowed } from "./permissions.ts";

/** Registered only in a session that a handoff came into, so that no other pays for it. */
export function activateRecall(session: Session): void {
  const { pi } = session;
  // Where the tools were narrowed, even this one would be more than the predecessor had.
  if (wasNarrowed(session) || pi.getAllTools().some((tool) => tool.name === RECALL_TOOL)) return;
  pi.registerTool({
    name: RECALL_TOOL,
    label: "Recall",
    description:
      "Search the earlier sessions behind this session's handoff for what it left out, such as an exact error or an old command. Returns short excerpts, the most relevant first.",
    parameters: Type.Object({
      query: Type.String({ description: "A question, or a few words that the text would contain" }),
    }),
    annotations: { readOnlyHint: true },
    execute: async (_id, { query }) =>
      toolResult(await (await load(() => import("./recall.ts"))).recall(session, query)),
  });
}
