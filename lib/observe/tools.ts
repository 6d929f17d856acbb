import { type CallStep, type SummaryStep, stringsIn } from "../session/steps.ts";
import type { Workspace } from "./workspace.ts";

type Action = "read" | "write" | "delete" | "move" | "none";

/** Other extensions' tools are known by the words in their names. The first row that matches wins. */
const ACTIONS: [RegExp, Action][] = [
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
const FILE_LISTS: [Action, string[]][] = [
  ["read", ["readFiles", "filesRead"]],
  ["write", ["modifiedFiles", "changedFiles", "createdFiles", "writtenFiles", "filesChanged", "filesModified"]],
  ["delete", ["deletedFiles", "removedFiles", "filesDeleted"]],
];
const LINE_RANGE = /(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$/;

function namesIn(value: unknown, keys: string[], depth: number = 0): string[] {
  if (typeof value === "string") return depth > 0 ? [value] : [];
  if (depth > 3 || typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => namesIn(item, keys, depth + 1));
  const fields = value as Record<string, unknown>;
  return keys.flatMap((key) => (key in fields ? namesIn(fields[key], keys, depth + 1) : []));
}

function actionOf({ name, args, details }: CallStep): Action | undefined {
  const words = ` ${name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase()} `;
  const action = ACTIONS.find(([pattern]) => pattern.test(words))?.[1];
  if (action === "write" && args.command === "view") return "read";
  if (args.dryRun === true || args.dry_run === true) return "none";
  return action ?? (details.diff || details.patch ? "write" : undefined);
}

/** Records the files of any tool but a shell, from its arguments and its result's details. */
export function applyToolCall(call: CallStep, workspace: Workspace): void {
  const { args, details } = call;
  const succeeded = call.outcome === "ok";
  const action = actionOf(call);
  if (action === "none") return;

  const record = (what: Action, name: string): void => {
    const path = workspace.paths.resolveToolPath(call.name === "write" ? name : name.replace(LINE_RANGE, ""));
    if (!path) return;
    if (what === "read") succeeded && workspace.read(path, call.output);
    else if (!succeeded) workspace.ledger.attempt(path);
    else if (what === "delete") workspace.ledger.delete(path);
    else workspace.write(path, args.content);
  };

  if (action === "move") {
    const [from, to] = [
      ["source", "from", "old_path", "oldPath", "path"],
      ["destination", "to", "new_path", "newPath"],
    ].map((keys) => workspace.paths.resolveToolPath(namesIn(args, keys)[0] ?? ""));
    if (from && to && succeeded) workspace.ledger.move(from, to);
  } else {
    const reported = namesIn(details, PATH_KEYS);
    const given = action ? namesIn(args, PATH_KEYS) : [];
    const patches = action === "write" && given.length === 0 ? stringsIn([args, details.patch]) : [];
    const patched = patches.some((text) => workspace.applyPatch(text, undefined, workspace.paths.root, succeeded));
    if (!patched) for (const name of reported.length > 0 ? reported : given) record(action ?? "read", name);
  }
  for (const [what, keys] of FILE_LISTS) {
    for (const name of namesIn(details, keys)) record(what, name);
  }
}

/** Pi's summaries list files from history that is compacted, damaged or on another branch. */
export function applySummary({ of, text, details }: SummaryStep, { paths, ledger }: Workspace): void {
  const listed = (key: string, tag: string): string[] => {
    const tagged = text.split(`<${tag}>\n`).slice(1).at(-1)?.split(`\n</${tag}>`, 1)[0]?.split("\n") ?? [];
    return (key in details ? namesIn(details, [key]) : tagged).flatMap((name) => paths.resolveToolPath(name) ?? []);
  };
  for (const path of listed("readFiles", "read-files")) if (!ledger.stateOf(path)) ledger.read(path);
  for (const path of listed("modifiedFiles", "modified-files")) {
    // A compaction lists failed edits and since-deleted files too, so what we saw ourselves wins.
    if (of === "branch" || (ledger.stateOf(path) ?? "read") === "read") ledger.write(path);
  }
}
