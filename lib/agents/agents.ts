import type { Fields } from "../core/text/fields.ts";
import { claudeCodeReader } from "./claude-code/reader.ts";
import { codexReader } from "./codex/reader.ts";
import { piReader } from "./pi/reader.ts";

export const READERS = { pi: piReader, "claude-code": claudeCodeReader, codex: codexReader };

export type Agent = keyof typeof READERS;

export const AGENTS = Object.keys(READERS) as Agent[];

/** From a name as people type it: `claude`, `Claude Code`, `codex-cli`. */
export function agentNamed(typed: string): Agent | undefined {
  const name = typed
    .trim()
    .toLowerCase()
    .replace(/[ _-]?(?:code|cli)$/, "");
  return AGENTS.find((agent) => READERS[agent].name === name);
}

export function agentOf(line: Fields): Agent | undefined {
  return AGENTS.find((agent) => READERS[agent].recognises(line));
}
