import type { Action } from "../../../core/record/record.ts";
import { fileActions } from "./files.ts";
import { shellAction } from "./shell.ts";
import { delegateActions } from "./subagents.ts";
import { todoAction } from "./todos.ts";
import type { ToolCall } from "./tool-call.ts";

/** What a tool does, from its name, its arguments and its result's details. */
export function actionsOf(call: ToolCall): Action[] {
  const only = shellAction(call) ?? todoAction(call);
  return only ? [only] : [...delegateActions(call), ...fileActions(call)];
}
