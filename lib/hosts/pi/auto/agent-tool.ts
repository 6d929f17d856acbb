import { Type } from "typebox";
import type { Host } from "../../../app/host.ts";
import { runVerb } from "../../../app/run.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { isPaused } from "../../../store/store.ts";
import type { Session } from "../session/session.ts";
import { toolResult } from "../session/session.ts";
import type { ChainDriver } from "./chain-driver.ts";

const ACTIONS = ["checkpoint", "save", "continue"] as const;

/** The `agentTool` setting: lets the agent ask for a handoff when the user has told it to. */
export function registerAgentTool(session: Session, host: Host, chain: ChainDriver): void {
  const asked = new Set<"checkpoint" | "save">();
  session.pi.registerTool({
    name: "handoff",
    label: "Handoff",
    description:
      'Hand this session off, when the user asked for that. "checkpoint" stores a handoff in the session, "save" writes it to a file, "continue" moves the work to a fresh session. It happens when the current step ends.',
    parameters: Type.Object({ action: Type.Unsafe<(typeof ACTIONS)[number]>({ type: "string", enum: ACTIONS }) }),
    async execute(_id, { action }) {
      if (isPaused())
        throw new UserFacingError("Handoffs are paused. Only the user can lift that, with /handoff unpause.");
      if (action === "continue") chain.ask();
      else asked.add(action);
      return toolResult(`Requested: ${action}. It happens when this step ends; do not ask again.`);
    },
  });
  session.pi.on("turn_end", async (_event, { signal }) => {
    const actions = [...asked];
    asked.clear();
    for (const action of signal?.aborted ? [] : actions) {
      const request = { text: "", trigger: "agent", signal: session.untilClosed(signal) } as const;
      const shown = runVerb(host, action === "save" ? "save" : "", request).then((result) => session.show(result));
      await shown.catch((error) => {
        if (!signal?.aborted)
          session.report(
            error instanceof UserFacingError
              ? new UserFacingError(`The agent's handoff failed: ${error.message}. Run /handoff to try again.`)
              : error,
          );
      });
    }
  });
}
