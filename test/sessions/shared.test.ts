import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readHandoff } from "../../lib/core/document/read.ts";
import { sandbox, section } from "../support/e2e.ts";
import { copySession, SESSIONS, sharedSessions } from "../support/shared-sessions.ts";

it("finds the public sessions", () => {
  expect(sharedSessions(), `no sessions in ${SESSIONS}`).not.toEqual([]);
});

it.for(sharedSessions())("%s: every changed file is found, and those under Changed are right", async (name) => {
  const box = await sandbox();
  const { args, cwd, home } = copySession(box, name);
  const { status, stdout } = await box.print("/handoff:copy", ...args);
  expect([status, box.model.requests.length]).toEqual([0, 1]);
  expect(stdout.length).toBeLessThan(24_000);
  expect(stdout).not.toContain(box.home);

  const factsOnly = await box.print("/handoff:copy --no-model", ...args);
  expect(factsOnly.stdout.length).toBeLessThan(40_000);
  expect(section(factsOnly.stdout, "### Changed")).toBe(section(stdout, "### Changed"));

  const expected = JSON.parse(readFileSync(join(SESSIONS, `${name}.expected.json`), "utf8"));
  const shown = (paths: string[]) =>
    paths
      .filter((path) => !path.startsWith("/tmp/"))
      .map((path) => path.replace(`${cwd}/`, "").replace(`${home}/`, "~/"));
  const [changed, deleted] = [shown([...expected.changed, ...expected.changed_by_shell]), shown(expected.deleted)];
  const { files, skills } = readHandoff(stdout);
  const listed = (...states: string[]) => files.filter((file) => states.includes(file.state)).map((file) => file.path);
  const covers = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

  const formerPaths = files.flatMap(({ note }) => /^moved from (.+)/.exec(note ?? "")?.[1] ?? []);
  const missed = changed.filter(
    (path) => ![...listed("changed", "deleted"), ...formerPaths].some((found) => covers(path, found)),
  );
  const wrong = listed("changed").filter(
    (path) => deleted.includes(path) || !changed.some((known) => covers(known, path)),
  );
  const right = listed("changed").length - wrong.length;
  process.stdout.write(
    `\n${name}: found ${changed.length - missed.length} of ${changed.length}; under Changed ${right} of ${listed("changed").length} correct\n`,
  );
  expect(missed).toEqual([]);
  expect(right, `wrong: ${wrong}`).toBeGreaterThanOrEqual(listed("changed").length * 0.98);
  expect(listed("deleted")).toEqual(expect.arrayContaining(deleted));
  expect(skills.map((skill) => skill.name)).toEqual(expected.skills);
});

it("large-session: the facts-only handoff shows a release that was asked for, and how it failed", async () => {
  const box = await sandbox({ model: false });
  const { stdout } = await box.print("/handoff:copy", ...copySession(box, "large-session").args);
  expect(stdout).toMatch(/ready to release a new version[\s\S]*yeah, do it all/);
  expect(stdout).toContain("npm run publish`: failed");
  expect(section(stdout, "## Task")).toMatch(/^1\. Wait for the user/);
  expect(section(stdout, "### Goal")).not.toContain("> /mode");
});
