import { expect, it } from "vitest";
import { driftLines } from "../../lib/core/facts/drift.ts";
import { Paths } from "../../lib/core/text/paths.ts";
import { Project } from "../support/project.ts";

async function driftAfter(change: (project: Project, note: string) => unknown, edit = (origin) => origin) {
  const project = new Project("a.ts", "b.ts", "c.ts");
  project.session.bash("./gen.sh");
  for (const name of ["a.ts", "b.ts", "new.ts"]) project.file(name, project.during);
  const { text, origin, handoff } = await project.handoff();
  change(project, text);
  const disk = project.disk();
  const lines = await driftLines({ ...handoff, origin: edit(origin) }, disk, new Paths(project.cwd, disk.home));
  return lines.filter((line) => !line.startsWith("Commit: was"));
}

it.each<[string, (project: Project, note: string) => unknown, string[]]>([
  ["saving the note, and staging", (project, note) => [project.file("NEXT.md", 1, note), project.git("add", ".")], []],
  ["a stash", (project) => project.git("stash"), ["Uncommitted changes are gone, stashed in stash@{0}: a.ts, b.ts."]],
  [
    "a stash with untracked files",
    (project) => project.git("stash", "-u"),
    ["Uncommitted changes are gone, stashed in stash@{0}: a.ts, b.ts, new.ts."],
  ],
  [
    "discarding",
    (project) => [project.git("checkout", "a.ts"), project.git("clean", "-f")],
    ["1 listed file gone: new.ts.", "Uncommitted changes are gone, and in no commit or stash here: a.ts."],
  ],
  [
    "two commits",
    (project) => ["Add tax", "Fix rounding"].map((subject) => project.commit(subject, Date.now())),
    ['2 new commits: "Fix rounding", "Add tax".'],
  ],
  [
    "an amend",
    (project) => project.commit("Reworded", Date.now(), "--amend"),
    ['1 new commit: "Reworded".', '1 commit no longer checked out: "First".'],
  ],
  ["an edit", (project) => project.file("c.ts", Date.now()), ["Changed since, and uncommitted: c.ts."]],
  ["a new branch", (project) => project.git("switch", "-c", "x"), ["Branch: was main, is now x."]],
])("tells what differs after %s", async (_what, change, expected) => {
  expect(await driftAfter(change)).toEqual(expected);
});

it.each(["0123456789abcdef", "--all"])("says so when the repository lacks the commit %s", async (commit) => {
  const lines = await driftAfter(
    () => undefined,
    (origin) => ({ ...origin, commit }),
  );
  expect(lines).toEqual([expect.stringContaining("does not have the handoff's commit")]);
});
