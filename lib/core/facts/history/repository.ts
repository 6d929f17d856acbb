import type { FileState } from "../../document/sections/files.ts";
import type { Repository } from "../../document/sections/repository.ts";
import type { Source } from "../../record/record.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import type { History } from "./history.ts";

/** The Repository section as far as the log can tell it. */
export function loggedRepository(
  source: Source,
  history: History,
  states: [string, FileState][],
  paths: Paths,
): Repository {
  const changed = states.filter(([, state]) => state === "changed" || state === "deleted");
  const workTrees = [...history.workTrees].map(([top, branch]) => ({
    path: paths.display(top),
    branch,
    files: changed.filter(([path]) => isInside(top, path)).length,
  }));
  return {
    directory: paths.displayAbsolute(paths.root),
    sessionId: source.id,
    logPath: source.logPath && paths.hideHome(source.logPath),
    workTrees: workTrees.filter(({ files }) => files > 0),
    commits: history.commits,
    opened: history.opened(),
  };
}
