import { asFields, asText } from "../../core/text/fields.ts";
import type { AgentDefinition } from "../reader.ts";
import { logs } from "./logs.ts";

export const opencode: AgentDefinition = {
  name: "opencode",
  label: "OpenCode",
  sessionVariable: "OPENCODE_SESSION_ID",
  logs,
  // An export is one object. One that was cut early has no `messages`.
  recognises: ({ info, messages }) =>
    Array.isArray(messages) ? "id" in asFields(info) : asText(asFields(info).id).startsWith("ses_"),
  hasDatabase: true,
  header: () => import("./header.ts"),
  reader: () => import("./reader.ts"),
  start: () => import("./start.ts"),
};
