import type { Action, Todo } from "../../../core/record/record.ts";
import { asList, asText, type Fields } from "../../../core/text/fields.ts";
import { firstText, type ToolCall, wordsOf } from "./tool-call.ts";

const TODO_TOOL = / (?:todos?|todo(?:write|read|list)|checklist|plan) /;
const TRACKER = / (?:jira|linear|asana|github|search) /;
const DONE = /^(?:done|completed?|finished|closed|cancell?ed|abandoned|skipped)$/;
const ACTIVE = /^(?:in[ _-]?progress|active|doing|running)$/;

/** A todo tool gives its whole list each time, in its result or else in its arguments. */
export function todoAction({ name, args, details }: ToolCall): Action | undefined {
  const words = wordsOf(name);
  if (TRACKER.test(words) || !(TODO_TOOL.test(words) || "nextId" in details)) return undefined;
  const found = [details.todos, details.tasks, details.items, details.plan, args.todos, args.plan].find(Array.isArray);
  if (!found) return undefined;
  const items = asList(found).flatMap(todoOf);
  // An empty list says that it was cleared, which a look at a new session's list or a refused change does not.
  if (found.length === 0 && (details.error || /list|get|read/.test(`${asText(args.action)}${words}`))) return undefined;
  return { kind: "todos", list: / plan /.test(words) ? "plan" : "todo", items };
}

export function todoOf(item: Fields): Todo[] {
  const text = firstText(item.text, item.subject, item.content, item.title, item.step, item.description);
  const status = asText(item.status ?? item.state).toLowerCase();
  if (!text) return [];
  if (item.done === true || item.completed === true || status === "deleted" || DONE.test(status))
    return [{ text, state: "done" }];
  return [{ text, state: ACTIVE.test(status) ? "active" : "open" }];
}
