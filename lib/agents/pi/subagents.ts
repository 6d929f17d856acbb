import { posix } from "node:path";
import type { Action } from "../../core/record/record.ts";
import { asList, type Fields } from "../../core/text/fields.ts";
import { firstText, type ToolCall } from "../steps.ts";
import { assignments } from "./tools.ts";

const CALL_LINE = /^(?:\$|(read|write|edit)) (.+)$/s;
/** `./...` is Go's way to name every package. */
const CUT = /(?:(?<!\/)\.\.\.|…)$/;
const CUT_LENGTH = 240;

/** What one sub-agent did, in Pi's message format. */
export interface Child {
  messages: Fields[];
  /** Where it worked, if not in the session's directory. */
  cwd?: string;
}

export function childrenOf(call: ToolCall): Child[] {
  // Its paths are those of a work tree that the log does not name.
  if (call.args.worktree === true) return [];
  const given = assignments(call);
  return asList(call.details.results).map((result, index) => ({
    messages: Array.isArray(result.messages) ? asList(result.messages) : summarisedCalls(result),
    cwd: firstText(result.cwd, given[index]?.cwd),
  }));
}

/** Some extensions keep one line for each call, and not how it ended. */
function summarisedCalls({ toolCalls, exitCode }: Fields): Fields[] {
  return asList(toolCalls).flatMap(({ text, expandedText }, id) => {
    const call = callIn(firstText(expandedText, text) ?? "");
    if (!call) return [];
    const status = call.name !== "bash" && exitCode === 0 ? "completed" : "unknown";
    return [
      { role: "assistant", content: [{ type: "toolCall", id: String(id), ...call }] },
      { role: "toolResult", toolCallId: String(id), details: { status } },
    ];
  });
}

function callIn(line: string): { name: string; arguments: Fields } | undefined {
  const [, tool, subject] = CALL_LINE.exec(line) ?? [];
  if (!subject) return undefined;
  const isCut = line.length >= CUT_LENGTH || CUT.test(line);
  if (tool) return isCut ? undefined : { name: tool, arguments: { path: subject } };
  return { name: "bash", arguments: { command: isCut ? wholeCommands(subject) : subject } };
}

/** The last command of a line that was cut would name the wrong file. */
function wholeCommands(script: string): string {
  return /^(.*)(?:&&|;|\n)/s.exec(script)?.[1]?.trim() ?? "";
}

/** The same action, with its paths as seen from the session's directory. */
export function movedTo(folder: string, action: Action): Action {
  const within = (path: string): string => (/^(?:[/\\~]|\w+:)/.test(path) ? path : posix.join(folder, path));
  if (action.kind === "shell") return { ...action, cwd: within(action.cwd ?? ".") };
  if (action.kind === "move") return { ...action, from: within(action.from), to: within(action.to) };
  return "path" in action ? { ...action, path: within(action.path) } : action;
}
