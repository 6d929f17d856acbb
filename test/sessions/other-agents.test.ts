import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { collectFacts } from "../../lib/core/facts/collect-facts.ts";
import { SESSIONS } from "../support/shared-sessions.ts";

const LOGS = [
  "claude-code/compaction",
  "claude-code/windows",
  "claude-code/worktrees",
  "codex-cli/code-mode",
  "codex-cli/plan-and-move",
  "codex-cli/skill-interrupt",
];

// The publisher of one log cut the start off its paths, so we read copies that have it back.
const copies = mkdtempSync(join(tmpdir(), "handnote-logs-"));
afterAll(() => rmSync(copies, { recursive: true }));
for (const file of readdirSync(SESSIONS, { recursive: true, encoding: "utf8" })) {
  if (!LOGS.some((name) => file.startsWith(name)) || !file.endsWith(".jsonl")) continue;
  const text = readFileSync(join(SESSIONS, file), "utf8").replaceAll("-experiments/worktrees", "/srv/worktrees");
  mkdirSync(dirname(join(copies, file)), { recursive: true });
  writeFileSync(join(copies, file), text);
}

async function open(name: string) {
  const labels = JSON.parse(readFileSync(join(SESSIONS, `${name}.expected.json`), "utf8"));
  return { labels, facts: collectFacts(await readLog(join(copies, `${name}.jsonl`)), "/home/nobody") };
}

it("finds 95% of the labelled changed files, and 98% of those that it lists are labelled", async () => {
  const all = { labelled: [] as string[], missed: [] as string[], changed: [] as string[], wrong: [] as string[] };
  for (const name of LOGS) {
    const { labels, facts } = await open(name);
    const shown = (paths: string[]) => paths.map((path) => facts.paths.display(facts.paths.resolve(path) ?? path));
    const listed = (state: string) => facts.files.filter((file) => file.state === state).map((file) => file.path);
    const labelled = shown([...labels.changed, ...labels.changed_by_shell]);
    all.labelled.push(...labelled);
    all.missed.push(...labelled.filter((path) => ![...listed("changed"), ...listed("deleted")].includes(path)));
    all.changed.push(...listed("changed"));
    all.wrong.push(...listed("changed").filter((path) => !labelled.includes(path)));
    expect(listed("deleted")).toEqual(expect.arrayContaining(shown(labels.deleted)));
  }
  const [found, right] = [all.labelled.length - all.missed.length, all.changed.length - all.wrong.length];
  process.stdout.write(
    `\nFound ${found} of ${all.labelled.length}; under Changed ${right} of ${all.changed.length} labelled\n`,
  );
  expect(found / all.labelled.length, `missed: ${all.missed}`).toBeGreaterThanOrEqual(0.95);
  expect(right / all.changed.length, `wrong: ${all.wrong}`).toBeGreaterThanOrEqual(0.98);
});

describe.for(LOGS)("%s", (name) => {
  it("takes every typed message for the user's, in order, and nothing else", async () => {
    const { labels, facts } = await open(name);
    const start = (text: string) => [...text].slice(0, 40).join("").trim();
    const typed = facts.steps.flatMap(
      (step) => (step.kind === "user" && step.words) || (step.kind === "answer" && step.typed) || [],
    );
    expect(typed.map(start)).toEqual(labels.typed.map(start));
  });

  it("finds the skills", async () => {
    const { labels, facts } = await open(name);
    expect(facts.skills.map((skill) => skill.name).sort()).toEqual(labels.skills);
  });
});

it("tells of the usage limit on which a real Codex session stopped", async () => {
  const lines = readFileSync(join(copies, "codex-cli/code-mode.jsonl"), "utf8").split("\n");
  writeFileSync(join(copies, "limit.jsonl"), lines.slice(0, 1174).join("\n"));
  const { steps } = await readLog(join(copies, "limit.jsonl"));
  expect(steps.at(-1)).toMatchObject({ end: "interrupted", error: expect.stringContaining("usage limit") });
});
