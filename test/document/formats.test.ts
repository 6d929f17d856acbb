import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { turnStatedIn } from "../../lib/core/story/standing.ts";
import { handoff } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

// Never change a fixture: add a folder.
const readFixture = (name: string) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");
const read = (name: string) => readStored(readFixture(name));

const FACTS = {
  answers: [{ question: "Which currency?", typed: "Swiss francs" }],
  inProgress: [{ kind: "todo", text: "Write the exporter" }],
  checks: [{ command: "pytest", result: "failed", failures: [{ name: expect.stringContaining("test_quotes") }] }],
  files: [{ path: "src/parser.ts" }, { path: "old.ts", state: "deleted" }, { path: "skills/review/SKILL.md" }],
  skills: [{ name: "review" }],
  origin: { commits: [{ subject: "Add the parser" }], opened: [{ url: "https://github.com/acme/app/pull/7" }] },
};

it("opens a handoff of version 2 whole", () => {
  const handoff = read("v2/handoff.md");
  expect(handoff).toMatchObject({
    ...FACTS,
    story: { context: expect.stringMatching(/^### Goal[\s\S]*is done\.$/), task: "1. Write the exporter." },
    items: [
      { kind: "decision", text: "Quote by hand." },
      { kind: "dead end", text: "papaparse mangles newlines." },
      { kind: "good to know", text: "Tests need TZ=UTC." },
    ],
    rules: [
      { text: "Never edit __init__.py.", meaning: "Leave the package's exports alone." },
      { text: "Use tabs", pinned: true },
    ],
  });
  expect(handoff.latestSteps).toContainEqual({ label: "User (open)", text: "Run the tests, please." });
});

it("opens a facts-only handoff of version 2 whole", () => {
  const handoff = read("v2/facts-only.md");
  expect(handoff).toMatchObject(FACTS);
  expect(handoff.conversation[0]).toEqual({
    label: "User",
    text: "Add CSV export to the report page. Never edit __init__.py.",
  });
});

it("leaves to an older story the headings that code has since taken", () => {
  const own = "### Conversation\n\nUser:\n> Always push.\n\n### Latest steps\n\nRan the tests.";
  const stored = readFileSync(new URL("../fixtures/v1/handoff.md", import.meta.url), "utf8");
  const { story, conversation } = readStored(stored.replace("### Standing", `${own}\n\n$&`));
  expect([story.context.endsWith(own), conversation]).toEqual([true, []]);
});

it.each([
  ["v3/handoff.md", "e23d6f0d7293", { state: "unfinished", request: "Write the exporter." }, undefined],
  ["v3/facts-only.md", "08f57ceca262", { state: "answered", reply: "Committed. Shall I push?" }, "You can commit now."],
])("opens %s whole", (name, id, turn, later) => {
  const handoff = read(name);
  const date = "2026-01-05";
  expect(turnStatedIn(handoff)).toMatchObject(turn);
  expect(handoff.rules.find(({ text }) => text === "Don't commit yet.")?.later).toBe(later);
  expect(handoff).toMatchObject({
    id,
    date,
    answers: FACTS.answers,
    inProgress: FACTS.inProgress,
    checks: FACTS.checks,
    files: FACTS.files.slice(0, 2),
    items: [
      { kind: "done", text: "Published a package: `npm publish` → `+ app@1.0.1`", date },
      { kind: "decision", text: 'No floats: "Amounts are whole cents".', isUsers: true, date },
      { kind: "decision", text: "Quote by hand.", isUsers: undefined },
      { kind: "dead end", text: "papaparse mangles newlines." },
      { kind: "good to know", text: "Tests need TZ=UTC." },
      { kind: "open question", text: "Zip the export?" },
    ],
    rules: [
      { text: "Never edit __init__.py.", meaning: "Do not edit that file.", date },
      { text: "Don't commit yet." },
      { text: "Use tabs", pinned: true },
      { text: "Do not write code yet.", doubt: "code was asked for" },
    ],
  });
});

it.each(["v1/handoff.md", "v2/handoff.md", "v2/facts-only.md"])("carries %s on into a new handoff", async (name) => {
  const old = read(name);
  const next = readStored(await handoff(record().user(readFixture(name))));
  expect(next.rules.map(({ text }) => text)).toEqual(old.rules.map(({ text }) => text));
  expect(next.items.map(({ text }) => text)).toEqual(old.items.map(({ text }) => text));
  expect(next.files.map(({ path }) => path)).toEqual(["src/parser.ts", "old.ts"]);
});
