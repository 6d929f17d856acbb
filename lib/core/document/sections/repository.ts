import type { BlockContent, PhrasingContent } from "mdast";
import type { Item } from "../markdown.ts";
import { code, listItems, listOf, verbatim } from "../markdown.ts";

const MAX_UNCOMMITTED = 40;

export interface Repository {
  directory: string;
  sessionId: string;
  /** Absent on a detached HEAD. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  uncommitted?: { path: string; status: string }[];
  /** Why git's facts are missing. */
  unavailable?: string;
}

/** Where a handoff says that it was made. */
export interface Origin {
  directory?: string;
  branch?: string;
  commit?: string;
  sessionId?: string;
  inGit: boolean;
  /** Files that git already showed as deleted. */
  deleted: string[];
}

export function writeRepository(repository: Repository): BlockContent[] {
  const { directory, sessionId, branch, commit, uncommitted, unavailable } = repository;
  const git: PhrasingContent[][] = unavailable
    ? [[verbatim(`Git: ${unavailable}`)]]
    : [
        [verbatim("Branch: "), branch ? code(branch) : verbatim("none (detached HEAD)")],
        [verbatim("Commit: "), commit ? code(commit) : verbatim("none yet")],
        [verbatim("Uncommitted: "), ...uncommittedFiles(uncommitted ?? [])],
      ];
  const items = [[verbatim("Directory: "), code(directory)], ...git, [verbatim("Session: "), code(sessionId)]];
  return listOf(items);
}

function uncommittedFiles(files: NonNullable<Repository["uncommitted"]>): PhrasingContent[] {
  if (files.length === 0) return [verbatim("none")];
  const named = files
    .slice(0, MAX_UNCOMMITTED)
    .flatMap(({ path, status }, index) => [
      ...(index > 0 ? [verbatim(", ")] : []),
      code(path),
      verbatim(` (${status})`),
    ]);
  return files.length > MAX_UNCOMMITTED ? [...named, verbatim(`, and ${files.length - MAX_UNCOMMITTED} more`)] : named;
}

export function readOrigin(body: string): Origin {
  const items = listItems(body);
  const line = (label: string): Item | undefined => items.find((item) => item.source.toLowerCase().startsWith(label));
  return {
    directory: line("directory")?.codes[0]?.value,
    branch: line("branch")?.codes[0]?.value,
    commit: line("commit")?.codes[0]?.value,
    sessionId: line("session")?.codes[0]?.value,
    inGit: line("branch") !== undefined,
    deleted:
      line("uncommitted")?.codes.flatMap(({ value, after }) => (after.startsWith(" (deleted)") ? [value] : [])) ?? [],
  };
}
