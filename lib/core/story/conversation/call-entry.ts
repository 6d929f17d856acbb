import { hasFailed, onlyLooks, RECALL_TOOL, shellOf } from "../../record/calls.ts";
import type { Action, CallStep, Result } from "../../record/record.ts";
import type { Entry, EntryKind } from "./entry.ts";

export const SUBJECT_LENGTH = 160;
export const INSTRUCTION_FILE =
  /\b(?:(?:AGENTS?|CLAUDE|GEMINI|CONTRIBUTING|copilot-instructions)(?:\.\w+)?\.md|cursorrules)\b/i;
const LOOKING_COMMAND =
  /^\s*(?:cd|pwd|echo|cat|nl|head|tail|sed -n|grep|rg|find(?!.* -(?:delete|exec))|fd|ls|tree|which|diff|test|wc|sort|uniq|cut|true|git (?:status|diff|log|show|grep|blame)|Get-\w+|Select-\w+)(?:\s|$)/i;

const READING_COMMAND = /(?:^|[;&\n])\s*(?:cat|nl|head|tail|sed|Get-Content)\b/i;

const RAN: Record<CallStep["by"], string> = {
  user: "The user ran",
  agent: "Ran",
  subagent: "A sub-agent ran",
  tool: "A tool ran",
};

const OUTCOMES: Record<Result["kind"], string> = {
  ok: "",
  failed: "failed",
  running: "left running",
  unknown: "exit status not logged",
  interrupted: "interrupted",
  blocked: "blocked",
  unanswered: "no result, so it may not have run",
};

export function callEntry(call: CallStep): Entry {
  const kind = kindOf(call);
  const isShell = shellOf(call) !== undefined;
  const written = kind === "change" ? call.actions.map(writtenBy).filter(Boolean).join("\n") : "";
  // The label has room for the start of a long command only.
  const input =
    call.subject.length > SUBJECT_LENGTH && kind !== "lookup" ? `${isShell ? "$ " : ""}${call.subject}\n` : "";
  return {
    kind,
    label: RAN[call.by],
    subject: isShell ? call.subject : `${call.tool} ${call.subject}`,
    outcome: outcomeOf(call),
    text: kind === "change" && !isShell ? written : written || input + call.output,
    headShare: kind === "command" || kind === "failure" ? 0.35 : 0.75,
    step: call,
  };
}

/** A guess from the command's words, which only decides how much room its output gets. */
export function isLookup(call: CallStep): boolean {
  const script = shellOf(call)?.script;
  if (script === undefined) return onlyLooks(call) || call.tool === RECALL_TOOL;
  const bare = script.slice(0, 2000).replace(/"[^"]*"|'[^']*'|\d?>\s*(?:&\d|\/dev\/null)/g, "");
  return !bare.includes(">") && bare.split(/[;&|\n]+/).every((part) => !part.trim() || LOOKING_COMMAND.test(part));
}

/** It returned what a file holds, or what an earlier session said. */
export function isRead(call: CallStep): boolean {
  const script = shellOf(call)?.script;
  return script === undefined ? !call.actions.some(({ kind }) => kind === "search") : READING_COMMAND.test(script);
}

function kindOf(call: CallStep): EntryKind {
  if (isLookup(call)) return INSTRUCTION_FILE.test(call.subject) && !hasFailed(call) ? "instructions" : "lookup";
  if (hasFailed(call)) return "failure";
  const does = (...kinds: Action["kind"][]): boolean => call.actions.some(({ kind }) => kinds.includes(kind));
  if (does("delegate")) return "report";
  if (does("skill", "todos")) return "lookup";
  return does("write", "delete", "move") ? "change" : "command";
}

/** An edit's own result only says that it worked; its diff says what it did. */
function writtenBy(action: Action): string {
  if (action.kind !== "write") return "";
  return action.diff?.replace(/^[^+-].*\n?/gm, "").trimEnd() ?? action.content ?? "";
}

/** A command is never just "ok": behind a pipe it may have failed with exit status 0. */
function outcomeOf(call: CallStep): string {
  const { result } = call;
  if (result.kind === "ok" && shellOf(call) && !isLookup(call)) return "exit status 0";
  if (result.kind === "failed" && result.exitCode) return `failed with exit status ${result.exitCode}`;
  return OUTCOMES[result.kind];
}
