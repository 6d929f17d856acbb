import { patchActions } from "../../core/record/patches.ts";
import type { Action, ShellAction, Todo } from "../../core/record/record.ts";
import { stringsIn } from "../../core/record/texts.ts";
import { asList, asText, type Fields } from "../../core/text/fields.ts";
import { firstText, nameWords, replacementDiff, shellLine, type ToolCall } from "../steps.ts";

/** The strings under any of `keys`, also in lists and nested objects. */
export function namesIn(value: unknown, keys: string[], depth: number = 0): string[] {
  if (typeof value === "string") return depth > 0 ? [value] : [];
  if (depth > 3 || typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => namesIn(item, keys, depth + 1));
  const fields = value as Fields;
  return keys.flatMap((key) => (key in fields ? namesIn(fields[key], keys, depth + 1) : []));
}

/** What a tool does, from its name, its arguments and its result's details. */
export function actionsOf(call: ToolCall): Action[] {
  const only = shellAction(call) ?? todoAction(call);
  return only ? [only] : [...delegateActions(call), ...fileActions(call)];
}

/** The release of Pi 1.11. A log does not name Pi's version, but one from before this day is an older Pi's. */
const PATHS_AS_WRITTEN_SINCE = Date.parse("2026-12-21");

/** An older Pi's file tools dropped a leading `@`, and turned Unicode spaces into plain ones. */
export function oldPiPath(path: string, time: number | undefined): string {
  if (time === undefined || time >= PATHS_AS_WRITTEN_SINCE) return path;
  return path.replace(/^@/, "").replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ");
}

export function withOldPiPaths(actions: Action[], time: number | undefined): Action[] {
  return actions.map((action) => ("path" in action ? { ...action, path: oldPiPath(action.path, time) } : action));
}

const RUNS = / (?:bash|z?sh|shell|power ?shell|pwsh|exec|execute|run|command|cmd|terminal|process|job|bg|background) /;
/** What these run does not touch this directory, or is not a shell's command. */
const ELSEWHERE = / (?:ssh|remote|sql|query|db|redis|browser|slash|kill|stop) /;
const STARTS = /^(?:|start|run|spawn|exec|execute)$/;
const POWERSHELL = /(?:^|[\\/ ])(?:power ?shell|pwsh)(?:\.exe)?(?: |$)/i;
const POSIX_SHELL = /^(?:.*[\\/])?(?:shell|(?:ba|z|da)?sh)(?:\.exe)?$/i;
const INTERPRETERS: Record<string, string> = { python: "python3", javascript: "node" };

type Script = Pick<ShellAction, "script" | "dialect">;

/** A tool that runs a command is known by a word in its name together with the shape of its arguments. */
function shellAction({ name, args }: ToolCall): ShellAction | undefined {
  const words = nameWords(name);
  if (!RUNS.test(words) || ELSEWHERE.test(words) || !STARTS.test(asText(args.action))) return undefined;
  const command = args.command ?? args.cmd ?? args.argv;
  const found = Array.isArray(command)
    ? fromArgv(command.map((word) => (typeof word === "number" ? String(word) : asText(word))))
    : fromText(firstText(command, args.code, args.script), languageOf(args.language, words, command));
  const cwd = firstText(args.cwd, args.workdir, args.working_directory, args.workingDirectory);
  return found && { kind: "shell", ...found, cwd };
}

function languageOf(stated: unknown, words: string, command: unknown): string {
  if (typeof stated === "string") return stated.toLowerCase();
  if (POWERSHELL.test(words)) return "powershell";
  return command !== undefined || / (?:bash|z?sh|shell) /.test(words) ? "shell" : "";
}

function fromText(script: string | undefined, language: string): Script | undefined {
  if (script === undefined) return undefined;
  if (POSIX_SHELL.test(language)) return { script };
  if (POWERSHELL.test(language)) return { script, dialect: "powershell" };
  if (!Object.hasOwn(INTERPRETERS, language)) return undefined;
  return { script: `${INTERPRETERS[language]} - <<'END_OF_CODE'\n${script}\nEND_OF_CODE` };
}

function fromArgv(argv: string[]): Script {
  const [program = "", flag = "", script] = argv;
  if (POSIX_SHELL.test(program) && /^-[a-z]*c$/.test(flag) && script !== undefined) return { script };
  const commandAt = POWERSHELL.test(program) ? argv.findIndex((word) => /^-c(?:ommand)?$/i.test(word)) : -1;
  if (commandAt > 0) return { script: argv.slice(commandAt + 1).join(" "), dialect: "powershell" };
  return { script: shellLine(argv) };
}

const TODO_TOOL = / (?:todos?|todo(?:write|read|list)|checklist|plan) /;
const TRACKER = / (?:jira|linear|asana|github|search) /;
const DONE = /^(?:done|completed?|finished|closed|cancell?ed|abandoned|skipped)$/;
const ACTIVE = /^(?:in[ _-]?progress|active|doing|running)$/;

/** A todo tool gives its whole list each time, in its result or else in its arguments. */
function todoAction({ name, args, details }: ToolCall): Action | undefined {
  const words = nameWords(name);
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

type Verb = "read" | "write" | "delete" | "move" | "none";

/** Other extensions' tools are known by the words in their names. The first row that matches wins. */
const VERBS: [RegExp, Verb][] = [
  [
    / (?:grep|find|ls|list|glob|search|mkdir|directory|dir|preview|todo|issue|comment|api|https?|request)(?! replace| and replace) /,
    "none",
  ],
  [/ (?:delete|remove|rm|unlink) (?!lines? |range |text |symbol )/, "delete"],
  [/ (?:move|rename|mv) /, "move"],
  [
    / (?:(?:multi)?edit|editor|write|patch|create|replace|insert|append|update|save|apply|modify|delete|remove) /,
    "write",
  ],
  [/ (?:read|view|open|cat) /, "read"],
];

const PATH_KEYS = [
  "path",
  "file_path",
  "filePath",
  "file",
  "filename",
  "target_file",
  "notebook_path",
  "absolutePath",
  "paths",
  "files",
  "edits",
  "changes",
  "multi",
];
const FILE_LISTS: [Verb, string[]][] = [
  ["read", ["readFiles", "filesRead"]],
  ["write", ["modifiedFiles", "changedFiles", "createdFiles", "writtenFiles", "filesChanged", "filesModified"]],
  ["delete", ["deletedFiles", "removedFiles", "filesDeleted"]],
];
const OUTCOME_LISTS: [Verb, string][] = [
  ["write", "created"],
  ["write", "written"],
  ["write", "modified"],
  ["write", "updated"],
  ["delete", "deleted"],
];
const RANGE = String.raw`L?\d+(?:[-+]L?\d*)?`;
const SELECTOR = new RegExp(`(?:[:#](?:raw|${RANGE}(?:,${RANGE}){0,20})){1,3}$`);

/** `a.ts:10-20`, `a.ts#L10` and `b.json:raw` name a part of a file, or a way to show it. */
export function withoutSelector(name: string): string {
  return name.replace(SELECTOR, "");
}

function fileActions(call: ToolCall): Action[] {
  const verb = verbOf(call);
  if (verb === "none") return /grep|find|^ls$|glob|search/i.test(call.name) ? [{ kind: "search" }] : [];
  const listed = FILE_LISTS.flatMap(([what, keys]) => onFiles(what, namesIn(call.details, keys), call));
  // These keys may as well list tickets or rows, so only an item with a path counts.
  const outcomes = OUTCOME_LISTS.flatMap(([what, key]) => {
    const paths = asList(call.details[key]).flatMap((item) => firstText(item.path, item.filePath) ?? []);
    return onFiles(what, paths, call);
  });
  return [...(verb === "move" ? moveActions(call.args) : namedFiles(verb, call)), ...listed, ...outcomes];
}

function verbOf({ name, args, details }: ToolCall): Verb | undefined {
  const words = nameWords(name);
  const verb = VERBS.find(([pattern]) => pattern.test(words))?.[1];
  if (verb === "write" && args.command === "view") return "read";
  if (args.dryRun === true || args.dry_run === true) return "none";
  return verb ?? (details.diff || details.patch ? "write" : undefined);
}

function moveActions(args: Fields): Action[] {
  const [from] = namesIn(args, ["source", "from", "old_path", "oldPath", "path"]);
  const [to] = namesIn(args, ["destination", "to", "new_path", "newPath"]);
  return from && to ? [{ kind: "move", from, to }] : [];
}

function namedFiles(verb: Verb | undefined, call: ToolCall): Action[] {
  const reported = namesIn(call.details, PATH_KEYS);
  const given = verb ? namesIn(call.args, PATH_KEYS) : [];
  const patches = verb === "write" && given.length === 0 ? stringsIn([call.args, call.details.patch]) : [];
  const patched = patches.map(patchActions).find((actions) => actions.length > 0);
  return patched ?? onFiles(verb ?? "read", reported.length > 0 ? reported : given, call);
}

function onFiles(verb: Verb, names: string[], { name: tool, args, details }: ToolCall): Action[] {
  return names.map((name) => {
    const path = tool === "write" ? name : withoutSelector(name);
    if (verb === "read" || verb === "delete") return { kind: verb, path };
    const content = typeof args.content === "string" ? args.content : undefined;
    return { kind: "write", path, content, diff: firstText(details.diff) ?? editsDiff(args) };
  });
}

/** For an edit whose result holds no diff. */
function editsDiff(args: Fields): string | undefined {
  const diffs = [args, ...asList(args.edits)].map((edit) =>
    replacementDiff(
      edit.oldText ?? edit.old_string ?? edit.old_str ?? edit.oldString,
      edit.newText ?? edit.new_string ?? edit.new_str ?? edit.newString,
    ),
  );
  return diffs.filter(Boolean).join("\n") || undefined;
}

const DELEGATES = / (?:sub ?agents?|agents?|delegate) /;

function delegateActions(call: ToolCall): Action[] {
  return assignments(call).map(({ task }) => ({ kind: "delegate", task }));
}

export function assignments({ name, args }: ToolCall): { task: string; cwd?: string }[] {
  const isNamedSo = DELEGATES.test(nameWords(name));
  const steps = [args, ...asList(args.tasks), ...asList(args.chain)];
  return steps
    .flatMap((step) => [step, ...asList(step.parallel)])
    .flatMap((step) => {
      const task = firstText(step.task, step.prompt);
      const isForAgent = isNamedSo || firstText(step.agent, step.subagent_type) !== undefined;
      return task && isForAgent ? [{ task, cwd: firstText(step.cwd, args.cwd) }] : [];
    });
}
