import type { Repository } from "../document/sections/repository.ts";
import type { ReadHandoff } from "../document/types.ts";
import { countRedactions } from "../text/redact.ts";
import { plural } from "../text/text.ts";

const MAX_NAMED = 5;

/** How the workspace differs from what a handoff records, one line for each difference. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function driftLines(
  { origin, files }: ReadHandoff,
  now: Repository,
  exists: (path: string) => boolean,
): string[] {
  const lines: string[] = [];
  const differs = (label: string, then: string, current: string): void => {
    lines.push(`${label}: was ${then}, is now ${current}.`);
  };
  if (origin.directory && origin.directory !== now.directory) differs("Directory", origin.directory, now.directory);
  if (origin.inGit && now.unavailable === "not a repository")
    lines.push("This directory is not a git repository; that one was.");
  if (origin.inGit && !now.unavailable) {
    if (origin.branch !== now.branch)
      differs("Branch", origin.branch ?? "a detached HEAD", now.branch ?? "a detached HEAD");
    const isSameCommit = origin.commit ? now.commit?.startsWith(origin.commit) : !now.commit;
    if (!isSameCommit) differs("Commit", origin.commit?.slice(0, 12) ?? "none", now.commit?.slice(0, 12) ?? "none");
  }
  const listed = files.filter(
    ({ path, state, count }) => (state === "changed" || state === "read") && !count && !origin.deleted.includes(path),
  );
  const gone = listed.map((file) => file.path).filter((path) => countRedactions(path) === 0 && !exists(path));
  if (gone.length > 0) {
    const more = gone.length > MAX_NAMED ? `, and ${gone.length - MAX_NAMED} more` : "";
    lines.push(`${plural(gone.length, "listed file")} gone: ${gone.slice(0, MAX_NAMED).join(", ")}${more}.`);
  }
  return lines;
}
