import { Type } from "typebox";
import { Failure } from "../failure.ts";
import { load } from "../host/load.ts";
import { isPaused } from "../host/pause.ts";
import { RECALL_TOOL } from "../session/branch.ts";
import type { Runtime } from "./runtime.ts";
import type { Session } from "./session.ts";

const ACTIONS = ["checkpoint", "save", "continue"] as const;

function answer(text: string): { content: [{ type: "text"; text: string }]; details: undefined } {
  return { content: [{ type: "text", text }], details: undefined };
}

/** Registered only in a session that a handoff came into, so that no other pays for it. */
export function activateRecall(session: Session): void {
  const { pi } = session;
  if (pi.getAllTools().some((tool) => tool.name === RECALL_TOOL)) return;
  pi.registerTool({
    name: RECALL_TOOL,
    label: "Recall",
    description:
      "Search the earlier sessions behind this session's handoff for what it left out, such as an exact error or an old command. Returns short excerpts.",
    parameters: Type.Object({ query: Type.String({ description: "A few words that the text would contain" }) }),
    annotations: { readOnlyHint: true },
    execute: async (_id, { query }) => answer(await (await load(() => import("./recall.ts"))).recall(session, query)),
  });
}

/** The `agentTool` setting: lets the agent ask for a handoff when the user has told it to. */
export function registerAgentTool(runtime: Runtime): void {
  const { session, chain } = runtime;
  const asked = new Set<"checkpoint" | "save">();
  session.pi.registerTool({
    name: "handoff",
    label: "Handoff",
    description:
      'Hand this session off, when the user asked for that. "checkpoint" stores a handoff in the session, "save" writes it to a file, "continue" moves the work to a fresh session. It happens when the current step ends.',
    parameters: Type.Object({ action: Type.Unsafe<(typeof ACTIONS)[number]>({ type: "string", enum: ACTIONS }) }),
    async execute(_id, { action }) {
      if (isPaused()) throw new Failure("Handoffs are paused. Only the user can lift that, with /handoff unpause.");
      if (action === "continue") chain.ask();
      else asked.add(action);
      return answer(`Requested: ${action}. It happens when this step ends; do not ask again.`);
    },
  });
  session.pi.on("turn_end", async (_event, { signal }) => {
    const actions = [...asked];
    asked.clear();
    for (const action of signal?.aborted ? [] : actions) {
      const command = await load(() =>
        action === "save" ? import("../commands/save.ts") : import("../commands/checkpoint.ts"),
      );
      await command.run(runtime, { text: "", trigger: "agent", signal }).catch((error) => {
        if (!signal?.aborted)
          session.report(
            error instanceof Failure
              ? new Failure(`The agent's handoff failed: ${error.message}. Run /handoff to try again.`)
              : error,
          );
      });
    }
  });
}
