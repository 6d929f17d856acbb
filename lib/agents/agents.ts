import { claudeCode } from "./claude-code/agent.ts";
import { codex } from "./codex/agent.ts";
import { copilot } from "./copilot/agent.ts";
import { gemini } from "./gemini/agent.ts";
import { opencode } from "./opencode/agent.ts";
import { pi } from "./pi/agent.ts";

/** The one place that names the agents. A key is stored in handoffs, so it never changes. */
export const AGENT_TABLE = {
  pi,
  "claude-code": claudeCode,
  codex,
  opencode,
  copilot,
  gemini,
};

export type Agent = keyof typeof AGENT_TABLE;

export const AGENTS = Object.keys(AGENT_TABLE) as Agent[];

/** From a name as people type it: `claude`, `Claude Code`, `codex-cli`. */
export function agentNamed(typed: string): Agent | undefined {
  const plain = (name: string): string =>
    name
      .toLowerCase()
      .replace(/[\s_-]/g, "")
      .replace(/cli$/, "");
  return AGENTS.find((agent) =>
    [agent, AGENT_TABLE[agent].name, AGENT_TABLE[agent].label].map(plain).includes(plain(typed)),
  );
}

/** As typed: "pi, claude or codex". */
export function agentNames(): string {
  return anyOf(AGENTS.map((agent) => AGENT_TABLE[agent].name));
}

/** As written in a sentence: "Pi, Claude Code or Codex". */
export function agentLabels(): string {
  return anyOf(AGENTS.map((agent) => AGENT_TABLE[agent].label));
}

function anyOf(names: string[]): string {
  return `${names.slice(0, -1).join(", ")} or ${names.at(-1)}`;
}
