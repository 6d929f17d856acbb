// What Codex and our hooks say to each other, and what one hook leaves for the next. Every prompt loads this.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";

export interface HookInput {
  hook_event_name: string;
  session_id: string;
  turn_id?: string;
  /** Null in a session that keeps no log. */
  transcript_path?: string | null;
  cwd: string;
  model: string;
  agent_id?: string;
  prompt?: string;
  /** Why a session starts: "startup", "clear" or "compact". */
  source?: string;
  /** Added by hook.ts: the hook's name, or one of our own: "Prompt", "Idle" or "Recall". */
  event: string;
  /** Added by hook.ts: the id of Codex's process. */
  owner: number;
  question?: { query?: string; around?: string };
}

export interface HookOutput {
  /** False keeps the prompt from the model and from the log, and shows `stopReason`. */
  continue?: false;
  stopReason?: string;
  /** Shown to the user. */
  systemMessage?: string;
  /** Goes to the model as a developer message. The user does not see it. */
  hookSpecificOutput?: { hookEventName: string; additionalContext: string };
}

/** The app and the editor send a skill's name as a link. */
const COMMAND = /^\s*(?:\[\$handoff:([\w-]+)\]\([^\n]*?\)|\$handoff(?::([\w-]*))?)(?=\s|$)/i;

/** A quick sign that a prompt may hold a pasted handoff. */
export const OPENS_HANDOFF = /pi\\?-handnote (?:v\d|on \d)/;

/** Codex needs a name for `/handoff` alone. */
export const CHECKPOINT_VERB = "checkpoint";

export function commandName(verb: string): string {
  return `$handoff:${verb || CHECKPOINT_VERB}`;
}

export function isCommand(prompt: string = ""): boolean {
  return COMMAND.test(prompt);
}

/** What the same command has after `/handoff` in Pi. `$handoff copy` counts as `$handoff:copy`. */
export function typedCommand(prompt: string): string {
  const typed = prompt.replace(COMMAND, "$1$2").trim();
  return typed ? typed.replace(new RegExp(`^${CHECKPOINT_VERB}(?:\\s+|$)`, "i"), "") : "help";
}

/** What waits for a session's next prompt: that it is the first, or a line that a background hook could not show. */
export interface Pending {
  source?: string;
  line?: string;
}

/** Not in the store, since finding that takes longer than a prompt may wait. */
function pendingPath(sessionId: string): string {
  return `${process.env.PLUGIN_DATA}/pending-${sessionId.replace(/[^\w-]/g, "")}.jsonl`;
}

export function hasPending(sessionId: string): boolean {
  return existsSync(pendingPath(sessionId));
}

/** False if it could not be written. */
export function addPending(sessionId: string, pending: Pending): boolean {
  try {
    mkdirSync(process.env.PLUGIN_DATA ?? "", { recursive: true, mode: 0o700 });
    appendFileSync(pendingPath(sessionId), `${JSON.stringify(pending)}\n`, { mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

export function takePending(sessionId: string): Pending[] {
  try {
    const text = readFileSync(pendingPath(sessionId), "utf8");
    rmSync(pendingPath(sessionId));
    return text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  } catch {
    return [];
  }
}
