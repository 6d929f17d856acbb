// What each of Copilot CLI's tools does, and what the user can say through one.
import { patchActions } from "../../core/record/patches.ts";
import type { Action, AnswerStep, CallStep, Step } from "../../core/record/record.ts";
import { APPROVED_PLAN } from "../../core/record/turns.ts";
import { asFields, asList, asText, type Fields } from "../../core/text/fields.ts";
import { answerStep, orQuoting, toolAnswerSteps } from "../questions.ts";
import { firstText, injected, replacementDiff, todoOf, userStep } from "../steps.ts";

type Reading = (input: Fields) => Action[];

const search: Reading = () => [{ kind: "search" }];
const bash: Reading = (input) => [{ kind: "shell", script: asText(input.command) }];
const view: Reading = (input) => [{ kind: "read", path: asText(input.path) }];
const create: Reading = (input) => [{ kind: "write", path: asText(input.path), content: asText(input.file_text) }];
const edit: Reading = (input) => [
  { kind: "write", path: asText(input.path), diff: replacementDiff(input.old_str, input.new_str) },
];
/** The first versions have one tool for files, which takes the others' names as a `command`. */
const editor: Reading = (input) =>
  (input.command === "view" ? view : input.command === "create" ? create : edit)(input);
/** The database of `sql` is the session's own scratch space. */
const LOOKUPS =
  "grep rg glob lsp sql session_store_sql read_bash read_powershell list_bash list_powershell read_agent list_agents fetch_copilot_cli_documentation";

const TOOLS = new Map<string, Reading>([
  ...LOOKUPS.split(" ").map((name): [string, Reading] => [name, search]),
  ...Object.entries({
    bash,
    local_shell: bash,
    powershell: (input) => [{ kind: "shell", script: asText(input.command), dialect: "powershell" }],
    view,
    show_file: view,
    create,
    edit,
    str_replace: edit,
    insert: edit,
    str_replace_editor: editor,
    apply_patch: (input) => patchActions(asText(input.input ?? input.patch)),
    task: (input) => [{ kind: "delegate", task: asText(input.description || input.prompt) }],
    skill: (input) => [{ kind: "skill", skill: { name: asText(input.skill) } }],
    // Before todos were SQL, they were a Markdown checklist.
    update_todo(input) {
      const boxes = [...asText(input.todos).matchAll(/^[ \t]*(?:[-*]|\d+\.) \[(.)\] (.+)/gm)];
      const items = boxes.map(([, mark, text]) => todoOf(text, /x/i.test(mark ?? "") ? "completed" : ""));
      return [{ kind: "todos", list: "todo", items }];
    },
  } satisfies Record<string, Reading>),
]);

export function actionsOf(name: string, input: Fields): Action[] {
  return TOOLS.get(name)?.(input) ?? [];
}

/** Current versions list the files that a call changed, which covers a tool that we do not know. */
export function withReportedEdits(actions: Action[], { fileEdits }: Fields): Action[] {
  if (actions.length > 0) return actions;
  return asList(fileEdits).map(({ path, kind }) => ({
    kind: kind === "delete" ? "delete" : "write",
    path: asText(path),
  }));
}

const FEEDBACK =
  /^(?:The user rejected this tool call|Plan not approved)\. User feedback:([\s\S]*?)(?:\nPlease update the plan based on this feedback[\s\S]*)?$/;

/** Answers, the reason for refusing a call or a plan, or a plan that the user approved. */
export function saidThrough(call: CallStep, response: Fields): Step[] {
  const { tool, output, result, endedAt } = call;
  const input = asFields(call.input);
  // A command or a file could hold the same words.
  const feedback = (result.kind === "blocked" || tool === "exit_plan_mode") && FEEDBACK.exec(output)?.[1]?.trim();
  if (feedback) return [userStep(endedAt, feedback)];
  if (result.kind !== "ok") return [];
  if (tool === "ask_user") return answersOf(input, asFields(response.content), call);
  if (tool !== "exit_plan_mode") return toolAnswerSteps(endedAt, tool, input, output);
  const plan = firstText(response.planContent, input.summary) ?? "";
  return output.startsWith("Plan approved") ? [injected(endedAt, APPROVED_PLAN, plan)] : [];
}

/** A question is a form with fields, or in older versions one text with `choices`. */
function answersOf(input: Fields, content: Fields, { output, endedAt }: CallStep): AnswerStep[] {
  const question = asText(input.message ?? input.question);
  const [, verb, stated = ""] = /^User (selected|responded):\s*([\s\S]*)/.exec(output) ?? [];
  const fields = Object.entries(asFields(asFields(input.requestedSchema).properties));
  if (fields.length === 0) {
    const options = verb === "selected" ? [stated] : input.choices;
    return orQuoting([answerStep(endedAt, { question, options }, [stated])], output);
  }
  const values = Object.keys(content).length > 0 ? content : valuesIn(stated, fields);
  const answers = fields.map(([key, schema]) => {
    const field = asFields(schema);
    const given = [values[key] ?? []].flat().map(String);
    const titles = optionTitles(field);
    // Only a text field can hold the user's own words, and not while it holds the model's default.
    const isChoice = ["boolean", "number", "integer"].includes(asText(field.type));
    const options = isChoice ? given : [...titles.values(), field.default];
    const asked = fields.length > 1 ? `${question} (${asText(field.title) || key})` : question;
    return answerStep(
      endedAt,
      { question: asked, options },
      given.map((value) => titles.get(value) ?? value),
    );
  });
  return orQuoting(answers, output);
}

/** What each option of a field is called, by its value. */
function optionTitles(field: Fields): Map<string, string> {
  const { enum: values, oneOf, anyOf } = field.items ? asFields(field.items) : field;
  const options = Array.isArray(values) ? values.map((value): Fields => ({ const: value })) : asList(oneOf ?? anyOf);
  return new Map(options.map((option) => [String(option.const), String(option.title ?? option.const)]));
}

/** From `layout=Grid, note=Be brief`, or a line for each field. A sole field's value may stand alone. */
function valuesIn(text: string, fields: [string, unknown][]): Fields {
  const keys = fields.map(([key]) => key.replace(/\W/g, "\\$&"));
  const [bare, ...parts] = text.split(new RegExp(`(?:^|, |\\n)(${keys.join("|")})(?:=|: )`));
  const pairs = parts.flatMap((part, at) => (at % 2 === 0 ? [[part, parts[at + 1]]] : []));
  return Object.fromEntries(bare && fields.length === 1 ? [[fields[0]?.[0], text]] : pairs);
}
