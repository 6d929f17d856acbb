import type { Action, Todo } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText } from "../../core/text/fields.ts";
import { replacementDiff, todoOf } from "../steps.ts";
import type { ToolResult, ToolUse } from "./entries.ts";

type Reading = (input: Fields, details: Fields) => Action;

const search: Reading = () => ({ kind: "search" });
const read: Reading = (input) => ({ kind: "read", path: asText(input.file_path ?? input.notebook_path) });
const edit: Reading = (input, details) => ({
  kind: "write",
  path: asText(input.file_path),
  diff: diffOf(input, details),
});
const delegate: Reading = (input) => ({
  kind: "delegate",
  task: asText(input.description || input.prompt || input.name),
});

const TOOLS = new Map<string, Reading>(
  Object.entries({
    Bash: (input) => ({ kind: "shell", script: asText(input.command) }),
    PowerShell: (input) => ({ kind: "shell", script: asText(input.command), dialect: "powershell" }),
    Read: read,
    NotebookRead: read,
    Write: (input) => ({ kind: "write", path: asText(input.file_path), content: asText(input.content) }),
    Edit: edit,
    MultiEdit: edit,
    NotebookEdit: (input) => ({
      kind: "write",
      path: asText(input.notebook_path),
      diff: replacementDiff("", input.new_source),
    }),
    Glob: search,
    Grep: search,
    LS: search,
    LSP: search,
    ToolSearch: search,
    Agent: delegate,
    Task: delegate,
    Workflow: (input) => ({ kind: "delegate", task: asText(input.description || input.name) || "A workflow" }),
    Skill: (input) => ({ kind: "skill", skill: { name: asText(input.skill ?? input.command).replace(/^\//, "") } }),
    TodoWrite: (input) => todos(asList(input.todos).map((todo) => todoOf(todo.content, todo.status))),
  } satisfies Record<string, Reading>),
);

export function actionsOf({ name, input }: ToolUse, result: ToolResult | undefined): Action[] {
  const action = TOOLS.get(name)?.(input, result?.details ?? {});
  return action ? [action] : [];
}

function todos(items: Todo[]): Action {
  return { kind: "todos", list: "todo", items };
}

/** A sub-agent's results mostly lack the patch. */
function diffOf(input: Fields, { structuredPatch }: Fields): string {
  const hunks = asList(structuredPatch).flatMap(({ lines }) => (Array.isArray(lines) ? [lines.join("\n")] : []));
  if (hunks.length > 0) return hunks.join("\n@@\n");
  return (input.edits ? asList(input.edits) : [input])
    .map((each) => replacementDiff(each.old_string, each.new_string))
    .join("\n@@\n");
}

/** The list that `TaskCreate` and `TaskUpdate` change one item at a time. */
export class TaskList {
  private tasks = new Map<string, Todo>();

  actionsOf({ name, input }: ToolUse, result: ToolResult | undefined): Action[] {
    if (!result || result.isError || result.details.success === false) return [];
    if (name === "TaskCreate") {
      const id = asFields(result.details.task).id ?? /#(\w+)/.exec(result.text)?.[1];
      this.tasks.set(String(id), todoOf(input.subject, "pending"));
    } else if (name === "TaskUpdate") this.update(String(input.taskId), input);
    // A team's tasks are deleted with it.
    else if (name === "TeamDelete") this.tasks.clear();
    // It also shows what sub-agents and other sessions have done to the list.
    else if (name === "TaskList" && result.details.tasks)
      this.tasks = new Map(
        asList(result.details.tasks).map((task) => [String(task.id), todoOf(task.subject, task.status)]),
      );
    else return [];
    return [todos([...this.tasks.values()])];
  }

  private update(id: string, { subject, status }: Fields): void {
    const task = this.tasks.get(id);
    if (!task || status === "deleted") this.tasks.delete(id);
    else
      this.tasks.set(id, { text: asText(subject) || task.text, state: status ? todoOf("", status).state : task.state });
  }
}
