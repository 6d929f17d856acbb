import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

export const pi: AgentDefinition = {
  name: "pi",
  label: "Pi",
  sessionVariable: "PI_SESSION_ID",
  logs,
  recognises: (line) => line.type === "session" && typeof line.id === "string",
  lineTypes: ["message", "custom_message", "context_edit"],
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
