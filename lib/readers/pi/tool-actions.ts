import { patchActions } from "../../core/record/patches.ts";
import type { Action } from "../../core/record/record.ts";
import { stringsIn } from "../../core/record/texts.ts";
import type { Fields } from "../fields.ts";

const SHELL_TOOL = /^(?:bash|sh|shell|shell_command|exec|exec_command|run_command|run_shell_command|terminal)$/i;

export interface ToolCall {
  name: string;
  args: Fields;
  details: Fields;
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
const LINE_RANGE = /(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$/;

export function namesIn(value: unknown, keys: string[], depth: number = 0): string[] {
  if (typeof value === "string") return depth > 0 ? [value] : [];
  if (depth > 3 || typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => namesIn(item, keys, depth + 1));
  const fields = value as Record<string, unknown>;
  return keys.flatMap((key) => (key in fields ? namesIn(fields[key], keys, depth + 1) : []));
}

function verbOf({ name, args, details }: ToolCall): Verb | undefined {
  const words = ` ${name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase()} `;
  const verb = VERBS.find(([pattern]) => pattern.test(words))?.[1];
  if (verb === "write" && args.command === "view") return "read";
  if (args.dryRun === true || args.dry_run === true) return "none";
  return verb ?? (details.diff || details.patch ? "write" : undefined);
}

/** What a tool does, from its name, its arguments and its result's details. */
export function actionsOf(call: ToolCall): Action[] {
  if (SHELL_TOOL.test(call.name)) return shellActions(call.args);
  const verb = verbOf(call);
  if (verb === "none") return /grep|find|^ls$|glob|search/i.test(call.name) ? [{ kind: "search" }] : [];
  const listed = FILE_LISTS.flatMap(([what, keys]) => onFiles(what, namesIn(call.details, keys), call));
  return [...(verb === "move" ? moveActions(call.args) : fileActions(verb, call)), ...listed];
}

function shellActions(args: Fields): Action[] {
  const [script, cwd] = [args.command ?? args.cmd, args.cwd ?? args.workdir];
  return typeof script === "string" ? [{ kind: "shell", script, cwd: typeof cwd === "string" ? cwd : undefined }] : [];
}

function moveActions(args: Fields): Action[] {
  const [from] = namesIn(args, ["source", "from", "old_path", "oldPath", "path"]);
  const [to] = namesIn(args, ["destination", "to", "new_path", "newPath"]);
  return from && to ? [{ kind: "move", from, to }] : [];
}

function fileActions(verb: Verb | undefined, call: ToolCall): Action[] {
  const reported = namesIn(call.details, PATH_KEYS);
  const given = verb ? namesIn(call.args, PATH_KEYS) : [];
  const patches = verb === "write" && given.length === 0 ? stringsIn([call.args, call.details.patch]) : [];
  const patched = patches.map(patchActions).find((actions) => actions.length > 0);
  return patched ?? onFiles(verb ?? "read", reported.length > 0 ? reported : given, call);
}

function onFiles(verb: Verb, names: string[], { name: tool, args, details }: ToolCall): Action[] {
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return names.map((name) => {
    const path = tool === "write" ? name : name.replace(LINE_RANGE, "");
    if (verb === "read" || verb === "delete") return { kind: verb, path };
    return { kind: "write", path, content: text(args.content), diff: text(details.diff) };
  });
}
