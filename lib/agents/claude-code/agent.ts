import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

export const claudeCode: AgentDefinition = {
  name: "claude",
  label: "Claude Code",
  sessionVariable: "CLAUDE_CODE_SESSION_ID",
  logs,
  recognises: (line) => typeof line.uuid === "string" && typeof line.type === "string" && "parentUuid" in line,
  lineTypes: ["user", "assistant", "system", "attachment", "progress", "api-request", "api-request-blob"],
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
