import type { OtherTree, Repository } from "../../document/sections/repository.ts";
import type { SessionFacts } from "../collect-facts.ts";
import type { Correction } from "../files/file-tracker.ts";
import { mergeCommits } from "./commits.ts";
import type { Testimony } from "./testimony.ts";

/** `all` begins with the session's own tree. `worked` has the changed files of each other one. */
export function repositoryOf(
  { paths, workspace, repository }: SessionFacts,
  all: Testimony[],
  worked: Map<Testimony, string[]>,
  corrected: Map<string, Correction>,
): Repository {
  const { status = {} } = all[0] ?? {};
  const isWork = (path: string): boolean => corrected.has(path) || workspace.tracker.stateOf(path) !== undefined;
  const seen = [...worked].map(
    ([{ tree, status }, files]): OtherTree => ({
      path: paths.display(tree.top),
      branch: status.branch,
      files: files.length,
      uncommitted: status.uncommitted?.length,
    }),
  );
  return {
    ...repository,
    ...status,
    // Only the first are named, so the session's own come first.
    uncommitted: status.uncommitted
      ?.toSorted((a, b) => Number(isWork(b.path)) - Number(isWork(a.path)))
      .map((file) => ({ ...file, path: paths.relative(file.path) })),
    workTrees: status.unavailable && seen.length === 0 ? repository.workTrees : seen,
    commits: mergeCommits(
      workspace.history.commits,
      all.flatMap(({ commits }) => commits),
      all.flatMap(({ known }) => known),
    ),
  };
}
