import type { Action, CallStep, SummaryStep } from "../../record/record.ts";
import type { Workspace } from "./workspace.ts";

/** Records what one call did to files by any means but a shell. */
export function applyActions({ actions, result, output }: CallStep, workspace: Workspace): void {
  for (const action of actions) {
    if (result.kind === "ok" || result.kind === "unknown") applyDone(action, output, workspace);
    else applyAttempt(action, workspace);
  }
}

function applyDone(action: Action, output: string, workspace: Workspace): void {
  const { paths, tracker } = workspace;
  if (action.kind === "skill") workspace.useSkill(action.skill);
  if (action.kind === "move") {
    const [from, to] = [paths.resolveToolPath(action.from), paths.resolveToolPath(action.to)];
    if (from && to) tracker.move(from, to);
  }
  const path = "path" in action && paths.resolveToolPath(action.path);
  if (!path) return;
  if (action.kind === "write") workspace.write(path, action.content);
  else if (action.kind === "read") workspace.read(path, output);
  else tracker.delete(path);
}

function applyAttempt(action: Action, { paths, tracker }: Workspace): void {
  const name = action.kind === "move" ? action.from : "path" in action && action.kind !== "read" && action.path;
  const path = name && paths.resolveToolPath(name);
  if (path) tracker.attempt(path);
}

/** Summaries list files from history that is compacted, damaged or on another branch. */
export function applySummary({ of, read, changed }: SummaryStep, { paths, tracker }: Workspace): void {
  const resolved = (names: string[]): string[] => names.flatMap((name) => paths.resolveToolPath(name) ?? []);
  for (const path of resolved(read)) if (!tracker.stateOf(path)) tracker.read(path);
  for (const path of resolved(changed)) {
    // A compaction lists failed edits and since-deleted files too, so what we saw ourselves wins.
    if (of === "branch" || (tracker.stateOf(path) ?? "read") === "read") tracker.write(path);
  }
}
