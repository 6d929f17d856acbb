import { posix } from "node:path";
import type { DoneAction } from "../../document/sections/already-done.ts";
import type { Skill } from "../../document/sections/skills.ts";
import { hasFailed } from "../../record/calls.ts";
import type { Step } from "../../record/record.ts";
import { groupBy } from "../../text/group.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import type { FileTracker } from "./file-tracker.ts";

/** An agent loads up to so many skills for one request. To read more, with no change in between, is to survey them. */
const MOST_LOADED = { inProject: 3, anywhere: 5 };
const DECLARED_NAME = /^\ufeff?---\r?\n(?:(?!---).*\r?\n){0,30}?name: *["']?([\w:.-]+)/;
/** A skill for a job that is done once, and that would do harm if it were done again. */
const ONE_OFF = /(?:^|[\W_])(?:release|publish|deploy|ship|rollout|bump|announce)(?:$|[\W_])/i;

interface Use extends Skill {
  at: number;
  fromBefore?: boolean;
}

interface Reading {
  name: string;
  path: string;
  at: number;
  /** The tracker's count of changes at the time. */
  changes: number;
}

/** The skills that a session invoked, or loaded by reading their `SKILL.md`. */
export class Skills {
  private readonly invoked = new Map<string, Use>();
  private readonly readings: Reading[] = [];
  private readonly paths: Paths;
  private readonly tracker: FileTracker;

  constructor(paths: Paths, tracker: FileTracker) {
    this.paths = paths;
    this.tracker = tracker;
  }

  use({ name, path }: Skill, fromBefore?: boolean): void {
    const file = path && this.paths.resolve(path);
    this.invoked.set(name, { name, path: file && this.paths.display(file), at: this.tracker.step, fromBefore });
  }

  read(path: string, content: string): void {
    if (posix.basename(path) !== "SKILL.md") return;
    const earlier = this.readings.findLast((other) => other.path === path);
    const name = DECLARED_NAME.exec(content)?.[1] ?? earlier?.name ?? posix.basename(posix.dirname(path));
    this.readings.push({ name, path, at: this.tracker.step, changes: this.tracker.changes });
  }

  /** Those that the next session may need. */
  suggested(steps: Step[], done: DoneAction[]): Skill[] {
    const uses = new Map(this.invoked);
    for (const { name, path, at, changes } of new Map(this.loaded(steps).map((read) => [read.path, read])).values()) {
      // Reading a skill in order to edit it is not using it.
      if (this.tracker.hasChanged(path, changes)) continue;
      uses.set(name, { name, path: this.paths.display(path), at: Math.max(at, uses.get(name)?.at ?? at) });
    }
    return [...uses.values()].filter((use) => !isSpent(use, steps, done)).map(({ name, path }) => ({ name, path }));
  }

  /** The readings that were not part of a survey. */
  private loaded(steps: Step[]): Reading[] {
    const requests = steps.filter(({ kind }) => kind === "user");
    const groups = groupBy(
      this.readings,
      ({ at, changes }) => `${requests.findLast((step) => step.at <= at)?.at} ${changes}`,
    );
    return [...groups.values()].flatMap((group) => {
      const files = [...new Set(group.map(({ path }) => path))];
      const inProject = files.filter((path) => isInside(this.paths.root, path));
      return files.length > MOST_LOADED.anywhere || inProject.length > MOST_LOADED.inProject ? [] : group;
    });
  }
}

/** A one-off skill is spent once a turn has ended without a failure: after its effect, or else with no question left. */
function isSpent({ name, at, fromBefore }: Use, steps: Step[], done: DoneAction[]): boolean {
  if (!ONE_OFF.test(name)) return false;
  const later = steps.filter((step) => step.at >= at);
  const effects = done.filter((action) => action.at >= at && !action.unsure);
  return later.some((step, index) => {
    if (step.kind !== "reply" || step.end !== "done") return false;
    const lastCall = later.slice(0, index).findLast((other) => other.kind === "call");
    if (lastCall && hasFailed(lastCall)) return false;
    return effects.some((action) => action.at <= step.at) || (!fromBefore && !/[?？]/.test(step.text.slice(-200)));
  });
}
