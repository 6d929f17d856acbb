// One piece of the conversation, and how a call becomes one.
import { callSubject, hasFailed, onlyLooks, RECALL_TOOL, shellOf } from "../../record/calls.ts";
import type { Action, CallStep, Result, Step } from "../../record/record.ts";
import { type RankLines, rankErrors, SUBJECT_LENGTH, withoutScriptBodies } from "./shorten.ts";

export type EntryKind =
  /** The user's own words. */
  | "user"
  | "question"
  /** A model's account of earlier work: a summary, a handoff's story, or an approved plan. */
  | "summary"
  /** A file such as AGENTS.md. */
  | "instructions"
  /** What ended a turn, or a sub-agent's report. */
  | "report"
  /** What the assistant said between calls. */
  | "remark"
  | "failure"
  | "change"
  | "command"
  /** A read or a search, whose result can be had again. */
  | "lookup"
  /** Text that was attached or injected. */
  | "notice"
  /** Steps that an earlier handoff left out. */
  | "gap";

/** Neither scrubbed nor shortened yet. */
export interface Entry {
  kind: EntryKind;
  label: string;
  /** What a call acted on, and how it ended. Both go into the label. */
  subject?: string;
  outcome?: string;
  text: string;
  /** How much of a shortened text is its start. The rest is its end. */
  headShare?: number;
  rankLines?: RankLines;
  /** Of a lookup: how much it has to do with the work in hand. */
  relevance?: number;
  step: Step;
  /** It comes from a handoff that was brought into this session. */
  isInherited?: true;
}

export const INSTRUCTION_FILE =
  /\b(?:(?:AGENTS?|CLAUDE|GEMINI|CONTRIBUTING|copilot-instructions)(?:\.\w+)?\.md|cursorrules)\b/i;
const LOOKING_COMMAND =
  /^\s*(?:cd|pwd|echo|cat|nl|head|tail|sed -n|grep|rg|find(?!.* -(?:delete|exec))|fd|ls|tree|which|command -v|diff|test|wc|sort|uniq|cut|true|git (?:status|diff|log|show|grep|blame)|Get-\w+|Select-\w+)(?:\s|$)/i;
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

/** A writer is shown scripts whole, and a diff with the lines around it. A successor can open the files. */
export function callEntry(call: CallStep, reader: "writer" | "successor"): Entry {
  const isLooking = isLookup(call);
  const kind = kindOf(call, isLooking);
  const isShell = shellOf(call) !== undefined;
  const subject = isShell ? withoutScriptBodies(call.subject) : callSubject(call);
  const written = kind === "change" ? call.actions.map((action) => writtenBy(action, reader)).filter(Boolean) : [];
  // The label has room for only part of a long command.
  const whole = reader === "writer" ? call.subject : subject;
  const needsInput = kind !== "lookup" && whole.length > SUBJECT_LENGTH * (reader === "writer" ? 1 : 1.5);
  const input = needsInput ? `${isShell ? "$ " : ""}${whole}\n` : "";
  const isOutput = kind === "command" || kind === "failure";
  return {
    kind,
    label: RAN[call.by],
    subject,
    outcome: outcomeOf(call, isLooking),
    text: kind === "change" && (!isShell || written.length > 0) ? written.join("\n") : input + call.output,
    headShare: isOutput ? 0.25 : 0.75,
    rankLines: isOutput ? rankErrors : undefined,
    step: call,
  };
}

/** A guess from the command's words, which only decides how much room its output gets. */
function isLookup(call: CallStep): boolean {
  const script = shellOf(call)?.script;
  if (script === undefined) return onlyLooks(call) || call.tool.endsWith(RECALL_TOOL);
  const bare = script.slice(0, 2000).replace(/"[^"]*"|'[^']*'|\d?>\s*(?:&\d|\/dev\/null)/g, "");
  return !bare.includes(">") && bare.split(/[;&|\n]+/).every((part) => !part.trim() || LOOKING_COMMAND.test(part));
}

/** It returned what a file holds, or what an earlier session said. */
export function isRead(call: CallStep): boolean {
  const script = shellOf(call)?.script;
  return script === undefined ? !call.actions.some(({ kind }) => kind === "search") : READING_COMMAND.test(script);
}

function kindOf(call: CallStep, isLooking: boolean): EntryKind {
  if (isLooking)
    return INSTRUCTION_FILE.test(call.subject) && isRead(call) && !hasFailed(call) ? "instructions" : "lookup";
  if (hasFailed(call)) return "failure";
  const does = (...kinds: Action["kind"][]): boolean => call.actions.some(({ kind }) => kinds.includes(kind));
  if (does("delegate")) return "report";
  if (does("skill", "todos")) return "lookup";
  return does("write", "delete", "move") ? "change" : "command";
}

/** An edit's own result only says that it worked; its diff says what it did. */
function writtenBy(action: Action, reader: "writer" | "successor"): string {
  if (action.kind !== "write") return "";
  // The heading of a hunk names the function or class that it is in.
  const unchanged = reader === "writer" ? /^(?![+-]|@@.*[a-z]).*\n(?![+-])/gim : /^(?![+-]|@@.*[a-z]).*\n?/gim;
  return action.diff?.replace(unchanged, "").trimEnd() ?? action.content ?? "";
}

/** A command is never just "ok": behind a pipe it may have failed with exit status 0. */
function outcomeOf(call: CallStep, isLooking: boolean): string {
  const { result } = call;
  if (result.kind === "ok" && shellOf(call) && !isLooking) return "exit status 0";
  if (result.kind === "failed" && result.exitCode) return `failed with exit status ${result.exitCode}`;
  return OUTCOMES[result.kind];
}
