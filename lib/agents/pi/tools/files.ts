import { patchActions } from "../../../core/record/patches.ts";
import type { Action } from "../../../core/record/record.ts";
import { stringsIn } from "../../../core/record/texts.ts";
import { asList, asText, type Fields } from "../../../core/text/fields.ts";
import { firstText, namesIn, type ToolCall, wordsOf } from "./tool-call.ts";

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

export function fileActions(call: ToolCall): Action[] {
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
  const words = wordsOf(name);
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
    return { kind: "write", path, content, diff: firstText(details.diff) ?? replacementDiff(args) };
  });
}

/** For an edit whose result holds no diff. */
function replacementDiff(args: Fields): string | undefined {
  const marked = (sign: string, text: unknown): string[] => (asText(text) ? [asText(text).replace(/^/gm, sign)] : []);
  const lines = [args, ...asList(args.edits)].flatMap((edit) => [
    ...marked("-", edit.oldText ?? edit.old_string ?? edit.old_str ?? edit.oldString),
    ...marked("+", edit.newText ?? edit.new_string ?? edit.new_str ?? edit.newString),
  ]);
  return lines.join("\n") || undefined;
}
