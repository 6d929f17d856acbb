import type { Check } from "../../document/sections/checks.ts";
import type { SessionFacts } from "../collect-facts.ts";
import type { Disk } from "../disk.ts";
import { CallTimes } from "./call-times.ts";
import { corrections } from "./changed-files.ts";
import { lastChange } from "./last-change.ts";
import { repositoryOf } from "./repository.ts";
import { changedIn, holdsSession, type Questions, question } from "./testimony.ts";
import { filesByTree, visitsTo, workIn } from "./trees.ts";

export interface WitnessedFacts extends SessionFacts {
  /** When a file last changed on disk, if that was after a check. Otherwise 0. */
  changedAt: number;
  /** The `at` of the last step that changed a file which git does not ignore. */
  changedInStep: number;
}

/** Corrects the log's facts by what git and the file system show. Changes are looked for from `checks` on. */
export async function verifyOnDisk(
  facts: SessionFacts,
  disk: Disk,
  checks: Pick<Check, "endedAt">[] = facts.checks(),
): Promise<WitnessedFacts> {
  const { workspace, steps } = facts;
  const times = new CallTimes(steps);
  const checkTimes = checks.map(({ endedAt }) => endedAt ?? times.start);
  const questions: Questions = {
    disk: remembering(disk),
    times,
    commits: workspace.history.commits,
    checkedAt: checkTimes.length > 0 ? Math.min(...checkTimes) : undefined,
  };
  const all = await Promise.all(
    [...filesByTree(facts, disk)].map(([tree, logged], index) => {
      const isVisited = index > 0 && changedIn(logged).length === 0;
      return question(tree, logged, isVisited ? { ...questions, times: visitsTo(tree, facts) } : questions);
    }),
  );
  const speaking = all.filter(holdsSession);

  const corrected = new Map(speaking.flatMap(corrections));
  const others = speaking.filter((testimony) => testimony !== all[0]);
  const worked = new Map(
    others.map((other) => [other, workIn(other, corrected, all)] as const).filter(([, files]) => files.length > 0),
  );
  const relevant = speaking.filter((testimony) => testimony === all[0] || worked.has(testimony));
  const changedAt = Math.max(0, ...relevant.map(lastChange));
  const { count: changes, at: changedInStep } = workspace.tracker.changesBesides(
    new Set(speaking.flatMap(({ ignored }) => [...ignored])),
  );
  return {
    ...facts,
    changedAt,
    changedInStep,
    files: workspace.tracker.facts(corrected, [
      ...workspace.history.workTrees.keys(),
      ...[...worked.keys()].map(({ tree }) => tree.top),
    ]),
    checks: (proposed) =>
      facts
        .checks(proposed, changes)
        .map((check) => ({ ...check, stale: check.stale || changedAt > (check.endedAt ?? times.start) })),
    repository: { ...repositoryOf(facts, all, worked, corrected), directory: disk.directory },
  };
}

function remembering(disk: Disk): Disk {
  const entries = new Map<string, ReturnType<Disk["look"]>>();
  const look: Disk["look"] = (path) => (entries.has(path) ? entries : entries.set(path, disk.look(path))).get(path);
  return { ...disk, look };
}
