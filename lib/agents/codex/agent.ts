import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

const ENVELOPES = ["session_meta", "response_item", "turn_context", "event_msg"];

export const codex: AgentDefinition = {
  name: "codex",
  label: "Codex",
  sessionVariable: "CODEX_THREAD_ID",
  logs,
  // The oldest logs have no envelopes: a header with no type, and then bare items such as `message`.
  recognises: (line) =>
    "type" in line
      ? ENVELOPES.includes(line.type as string) && "payload" in line
      : typeof line.id === "string" && "timestamp" in line && "instructions" in line,
  lineTypes: [...ENVELOPES, "compacted", "retained_context", "message"],
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
