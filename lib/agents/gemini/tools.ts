// What each of Gemini CLI's tools does, how a call ended, and what the user can say through one.
import { shellOf } from "../../core/record/calls.ts";
import type { Action, CallStep, Result, Step, Todo } from "../../core/record/record.ts";
import { asFields, asList, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { answerStep, orQuoting, splitChoices, toolAnswerSteps } from "../questions.ts";
import { firstText, replacementDiff, todoOf, userStep } from "../steps.ts";
import { partsOf } from "./log.ts";

/** `path` is the file's whole path, where the result gives it. */
type Reading = (args: Fields, path: string) => Action[];

const search: Reading = () => [{ kind: "search" }];
const replace: Reading = (args, path) => [
  { kind: "write", path, diff: replacementDiff(args.old_string, args.new_string) },
];
const delegate: Reading = (args) => [
  { kind: "delegate", task: firstText(args.prompt, args.objective, args.request, args.question, args.task) ?? "" },
];
const LOOKUPS =
  "glob grep_search search_file_content list_directory get_internal_docs list_background_processes read_background_output tracker_get_task tracker_list_tasks tracker_visualize";

const TOOLS = new Map<string, Reading>([
  ...LOOKUPS.split(" ").map((name): [string, Reading] => [name, search]),
  ...Object.entries({
    run_shell_command: (args) => [
      { kind: "shell", script: asText(args.command), cwd: firstText(args.dir_path, args.directory) },
    ],
    read_file: (_args, path) => [{ kind: "read", path }],
    read_many_files: (args) =>
      [args.include ?? [], args.paths ?? []]
        .flat()
        .map(asText)
        .map((path) => (/^[^*?{]+\.\w+$/.test(path) ? { kind: "read", path } : { kind: "search" })),
    write_file: (args, path) => [{ kind: "write", path, content: asText(args.content) }],
    replace,
    edit: replace,
    write_todos(args) {
      const kept = asList(args.todos).filter(({ status }) => status !== "cancelled");
      return [{ kind: "todos", list: "todo", items: kept.map((todo) => todoOf(todo.description, todo.status)) }];
    },
    activate_skill: (args) => [{ kind: "skill", skill: { name: asText(args.name) } }],
    invoke_agent: delegate,
    // Older versions have a tool for each sub-agent.
    delegate_to_agent: delegate,
    codebase_investigator: delegate,
    generalist: delegate,
  } satisfies Record<string, Reading>),
]);

export function actionsOf({ name, args: given, filePath, agentId }: Fields): Action[] {
  const args = asFields(given);
  const reading = TOOLS.get(asText(name)) ?? (agentId ? delegate : undefined);
  return reading?.(args, firstText(filePath, args.file_path, args.absolute_path) ?? "") ?? [];
}

/** The list that the tracker's tools change one task at a time. */
export class Tracker {
  private readonly tasks = new Map<unknown, Todo>();

  take(call: CallStep): void {
    if (!/^tracker_(?:create|update)_task$/.test(call.tool) || call.result.kind !== "ok") return;
    const { id = /^Created task (\S+):/.exec(call.output)?.[1], title, status } = asFields(call.input);
    const known = this.tasks.get(id);
    const { state } = known && !status ? known : todoOf("", status === "closed" ? "completed" : status);
    this.tasks.set(id, { text: firstText(title, known?.text, id) ?? "", state });
    call.actions = [{ kind: "todos", list: "todo", items: [...this.tasks.values()] }];
  }
}

/** A call's own response. Its `result` may also hold those of the calls that ran beside it. */
export function responseOf({ id, result }: Fields): Fields | undefined {
  const parts = partsOf(result);
  const responses = asList(parts.flatMap((part) => part.functionResponse ?? []));
  const text = firstText(parts[0]?.text);
  return (
    responses.find((each) => each.id === id) ?? responses[0] ?? (text ? { response: { output: text } } : undefined)
  );
}

const DENIED = /^(?:\[Operation Cancelled\].*(?:denied|did not allow)|Tool execution (?:for .* )?(?:denied|blocked))/i;

export function outcomeOf(call: CallStep, logged: Fields, found?: Fields): Pick<CallStep, "output" | "result"> {
  const { status, shownEnd } = logged;
  const response = asFields(found?.response);
  const output = (firstText(response.error, response.output) ?? "").replace(/^<\/?untrusted_context>\n?/gm, "");
  if (DENIED.test(asText(response.error))) return { output, result: { kind: "blocked" } };
  if (status === "cancelled" || asText(response.error).startsWith("[Operation Cancelled]"))
    return { output, result: { kind: "interrupted" } };
  const hasFailed = status === "error" || response.error !== undefined;
  if (!found && !hasFailed && status !== "success") return { output, result: { kind: "unanswered" } };
  if (shellOf(call)) return shellOutcome(output, asText(shownEnd), hasFailed);
  const stoppedEarly = /^Subagent .* finished\.\nTermination Reason: (?!GOAL)/.test(output);
  return { output, result: { kind: hasFailed || stoppedEarly ? "failed" : "ok" } };
}

/** Older versions always write each of these lines. Current ones leave out those with nothing to say. */
const TRAILER =
  /(?:\nError: \(none\))?(?:\nExit Code: (-?\d+|\(none\)))?(?:\nSignal: (.+))?(?:\nBackground PIDs: .+)?(?:\nProcess Group PGID: .+)?$/;
const TRAILER_LENGTH = 400;
const STOPPED = /^Command was (?:automatically )?cancelled[^\n]*\n?/;

/** A command that failed is a `success` too. Its exit code is in the lines after its output. */
function shellOutcome(printed: string, shownEnd: string, hasFailed: boolean): Pick<CallStep, "output" | "result"> {
  const text = printed
    .replace(/\n+<hook_context>[\s\S]*<\/hook_context>\s*$|\n*<\/tool_output_masked>\s*$/, "")
    .replace(/^(?:<tool_output_masked>|Output too large\.).*\n/, "")
    .trimEnd();
  const jobId = /^Command (?:moved to|is running in) background\W+PID: (\d+)/.exec(text)?.[1];
  if (jobId) return { output: "", result: { kind: "running", jobId, endsWithSession: true } };
  if (STOPPED.test(text)) return { output: text.replace(STOPPED, ""), result: { kind: "interrupted" } };
  const [trailer = "", code, signal = "(none)"] = TRAILER.exec(text.slice(-TRAILER_LENGTH)) ?? [];
  const start = /^(?:Command: [\s\S]*?\nDirectory: .*\n)?(?:Output|Stdout): (?:\(empty\))?/.exec(text)?.[0];
  const output = text
    .slice(start?.length, text.length - trailer.length)
    .replace(/\n\n\.\.\. \[([\d,.\s]+) characters omitted\]/, (_mark, count: string) => {
      return `\n\n... [${count.replace(/\D/g, "")} characters truncated]`;
    });
  // With `echo "Exit Code: $?"`, the command printed the line itself, and so the screen shows it.
  const line = `Exit Code: ${code}`;
  if (shownEnd.endsWith(line) && !output.trimEnd().endsWith(line) && !shownEnd.includes("Command"))
    return { output: `${output}\n${line}`, result: { kind: "ok" } };
  return {
    output,
    result: exitOf(Number(code), !["(none)", "0"].includes(signal), hasFailed, Boolean(start || trailer)),
  };
}

function exitOf(exitCode: number, wasKilled: boolean, hasFailed: boolean, isWhole: boolean): Result {
  if (exitCode) return { kind: "failed", exitCode };
  if (wasKilled) return { kind: "interrupted" };
  if (hasFailed) return { kind: "failed" };
  return { kind: isWhole ? "ok" : "unknown" };
}

/** Answers, or the reason for refusing a plan. */
export function saidThrough({ tool, input, output, result, endedAt }: CallStep): Step[] {
  const args = asFields(input);
  if (result.kind !== "ok") return [];
  if (tool === "exit_plan_mode") {
    const feedback = /^Plan rejected\. User feedback: ([\s\S]*?)(?:\n\nThe plan is stored at[\s\S]*)?$/.exec(output);
    return feedback?.[1] ? [userStep(endedAt, feedback[1])] : [];
  }
  if (tool !== "ask_user") return toolAnswerSteps(endedAt, tool, args, output);
  const given = asFields(jsonFields(output).answers);
  const answers = asList(args.questions).map((asked, index) => {
    const question = asked.type === "yesno" ? { ...asked, options: ["Yes", "No"] } : asked;
    return answerStep(endedAt, question, splitChoices(asText(given[index]), question));
  });
  return orQuoting(answers, output);
}
