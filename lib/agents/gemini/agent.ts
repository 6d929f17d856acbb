import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

export const gemini: AgentDefinition = {
  name: "gemini",
  label: "Gemini CLI",
  logs,
  // The header of both formats, or else a reply, if the header is torn.
  recognises: (line) =>
    (typeof line.sessionId === "string" && ("projectHash" in line || ("startTime" in line && !("type" in line)))) ||
    (line.type === "gemini" && "content" in line),
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
