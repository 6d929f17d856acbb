// The host that every plugin starts from: a session that is read from its agent's log, with its state in the store.
import { statSync } from "node:fs";
import { AGENT_TABLE, type Agent } from "../agents/agents.ts";
import { readLog } from "../agents/read.ts";
import type { SessionRecord } from "../core/record/record.ts";
import { Store } from "../store/store.ts";
import { attempt } from "../system/files.ts";
import { jsonLines } from "../system/lines.ts";
import type { Host } from "./host.ts";
import { readSettingsFile } from "./settings.ts";
import { StoredSession } from "./stored-session.ts";

const MOST_BOOKKEEPING_BYTES = 65_536;

export interface LoggedSession extends Pick<Host, "cwd" | "commandName" | "newSessionCommand" | "notify"> {
  agent: Agent;
  id: string;
  /** Without it, or before the agent has written it, the session is empty. */
  logPath?: string;
}

/** Reads the log once. Add what the agent can do, such as a writer or a clipboard, with `...`. */
export async function logHost({ agent, id, logPath, ...host }: LoggedSession): Promise<Host> {
  const store = new Store((text) => host.notify(text, "warning"));
  const source = { agent, agentName: AGENT_TABLE[agent].label, id, directory: host.cwd };
  const empty: SessionRecord = { source, steps: [], pins: [], earlierHandoffs: [], problems: [] };
  const log = logPath && hasBegun(logPath, agent) ? await readLog(logPath) : empty;
  const session = new StoredSession(store, { ...log, source: { ...log.source, id } });
  return { ...host, store, session, settings: readSettingsFile };
}

/** An agent may write a few lines of bookkeeping before a session's first message. */
function hasBegun(logPath: string, agent: Agent): boolean {
  const size = attempt(() => statSync(logPath).size) ?? 0;
  if (size === 0 || size > MOST_BOOKKEEPING_BYTES) return size > 0;
  return [...jsonLines(logPath)].some((line) => AGENT_TABLE[agent].recognises(line));
}
