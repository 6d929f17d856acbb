import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";

// Never change a fixture: add a folder.
const read = (name: string) => readStored(readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8"));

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
