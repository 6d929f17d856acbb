import { dirname } from "node:path";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { logWithId } from "../../../agents/find.ts";
import { activeBranch, type Entry } from "../../../agents/pi/log.ts";
import { readTranscript } from "../../../agents/pi/transcript.ts";
import { agentOfFile, readLog } from "../../../agents/read.ts";
import type { Step } from "../../../core/record/record.ts";
import { jsonLines } from "../../../system/lines.ts";

/** `log` is only ever a path that we stored ourselves, never one from a handoff's text. */
export interface SessionRef {
  from?: string;
  log?: string;
}

export interface EarlierSession {
  steps: Step[];
  /** Empty for another agent's session. */
  branch: Entry[];
}

/** Undefined when its log is not on this machine, cannot be read, or is not of the agent that `only` names. */
export async function readEarlier(
  ctx: ExtensionContext,
  ref: SessionRef,
  only?: "pi",
): Promise<EarlierSession | undefined> {
  try {
    const path = await logOf(ctx, ref);
    if (!path) return undefined;
    if (agentOfFile(path) !== "pi") return only ? undefined : { steps: (await readLog(path)).steps, branch: [] };
    // Not through Pi, which would rewrite a file of an old format.
    const branch = activeBranch([...jsonLines(path, {})]);
    return { steps: readTranscript(branch), branch };
  } catch {
    return undefined;
  }
}

async function logOf(
  { cwd, sessionManager }: ExtensionContext,
  { from: id, log }: SessionRef,
): Promise<string | undefined> {
  if (log || !id) return log;
  const folder = sessionManager.getSessionDir() || undefined;
  // A session opened with --session may lie elsewhere. Its place comes from Pi's own record of the parent.
  const parent = sessionManager.getHeader()?.parentSession;
  return (
    SessionManager.findById(cwd, id, folder) ??
    (parent && SessionManager.findById(cwd, id, dirname(parent))) ??
    inAnyStore(id, cwd) ??
    (await SessionManager.listAll(folder)).find((known) => known.id === id)?.path
  );
}

function inAnyStore(id: string, cwd: string): string | undefined {
  try {
    const found = logWithId(id, cwd);
    return found.id === id ? found.path : undefined;
  } catch {
    return undefined;
  }
}
