import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

const EVENT = /^(?:session\.(?:start|resume)|(?:user|assistant)\.message|tool\.execution_\w+)$/;

export const copilot: AgentDefinition = {
  name: "copilot",
  label: "Copilot CLI",
  sessionVariable: "COPILOT_AGENT_SESSION_ID",
  logs,
  recognises: (line) => typeof line.type === "string" && EVENT.test(line.type) && typeof line.data === "object",
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
