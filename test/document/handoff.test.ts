import fc from "fast-check";
import { remark } from "remark";
import { expect, it } from "vitest";
import { locateHandoff } from "../../lib/core/document/locate.ts";
import { plainText } from "../../lib/core/document/markdown.ts";
import { readHandoff } from "../../lib/core/document/read.ts";
import { FILE_STATES } from "../../lib/core/document/sections/files.ts";
import { slugWords } from "../../lib/core/document/slug.ts";
import type { Handoff } from "../../lib/core/document/types.ts";
import { writeHandoff } from "../../lib/core/document/write.ts";
import { oneLine, printable } from "../../lib/core/text/text.ts";
import { section } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { handoff } from "../support/pipeline.ts";
import { session } from "../support/session-builder.ts";

const PIECES = [
  "#",
  "## Task",
  "\n",
  "\n\n",
  "\r\n",
  " ",
  "    ",
  "\t",
  "-",
  "- ",
  "* ",
  "1.",
  "2) ",
  "`",
  "```",
  "~~~",
  "---",
  "===",
  ">",
  "<!--",
  "<div>",
  "<script>",
  "[a]: b",
  "[",
  "]:",
  "\\",
  "(pinned)",
  "__init__",
  "&amp;",
  "|",
  ":",
  "é日🎉",
  "\u001b[201~",
  "word",
];
const anyText = fc.oneof(
  fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((parts) => parts.join("")),
  fc.string({ unit: "binary" }),
);
const line = anyText.map((text) => oneLine(printable(text))).filter(Boolean);
const RUNS = { seed: 20_260_105, numRuns: 200 };

const base: Handoff = {
  id: "0123456789ab",
  labels: [],
  items: [],
  omissions: { leftOut: 0, stayedBehind: 0 },
  story: { context: "Story.", task: "Next." },
  goal: "",
  rules: [],
  checks: [],
  repository: { directory: "~/app", sessionId: "s", unavailable: "not a repository" },
  files: [],
  skills: [],
  answers: [],
  inProgress: [],
};

it("keeps the outline whatever the path, rule, goal, command or message", async () => {
  await fc.assert(
    fc.asyncProperty(anyText, anyText, anyText, fc.boolean(), async (path, rule, goal, withModel) => {
      const builder = session()
        .user(`x${goal}`)
        .user(rule)
        .write(path)
        .bash(`pytest '${path}'`, rule, 1)
        .assistant(goal);
      const text = await handoff(
        builder.custom("handoff-pin", { version: 1, action: "pin", rule }),
        withModel ? STORY : undefined,
        goal,
      );
      const nodes = remark.parse(text).children;
      expect(nodes.filter((node) => node.type === "heading" && node.depth < 3).map(plainText)).toEqual([
        "Context",
        "Files involved",
        "Task",
      ]);
      expect(JSON.stringify(nodes).match(/"type":"heading"/g)).toHaveLength(text.match(/^##+ /gm)?.length ?? 0);
      expect(text).not.toMatch(/[^\P{Cc}\n\t]/u);
    }),
    RUNS,
  );
});

it("parses back to the facts that made it", () => {
  const facts = fc.record({
    goal: anyText.map(printable),
    rules: fc.array(fc.record({ text: line, pinned: fc.boolean() }), { maxLength: 3 }),
    files: fc.uniqueArray(fc.record({ path: line, state: fc.constantFrom(...FILE_STATES) }), {
      maxLength: 4,
      selector: (file) => file.path,
    }),
    checks: fc.array(
      fc.record({
        command: line,
        result: fc.constantFrom("passed", "failed", "unknown"),
        stale: fc.boolean(),
        errorLine: line,
      }),
      { maxLength: 2 },
    ),
    skills: fc.array(fc.record({ name: line, path: line }), { maxLength: 2 }),
  });
  fc.assert(
    fc.property(facts, (given) => {
      const read = readHandoff(locateHandoff(writeHandoff({ ...base, ...given }))?.handoff ?? "");
      expect(read).toMatchObject({
        rules: given.rules,
        checks: given.checks,
        skills: given.skills,
        origin: { directory: "~/app", sessionId: "s" },
      });
      expect(new Set(read.files.map(({ path, state }) => `${state} ${path}`))).toEqual(
        new Set(given.files.map(({ path, state }) => `${state} ${path}`)),
      );
    }),
    { ...RUNS, numRuns: 400 },
  );
});

it("puts the goal first, word for word", async () => {
  const text = await handoff(session().user("Go."), STORY, "rename __init__ to a*b <T>\n# not a heading");
  expect(section(text, "## Task")).toBe("rename __init__ to a*b <T>\n\\# not a heading\n\n1. Write the exporter.");
  expect(section(text, "## Files involved")).toBe("No files were observed.");
});

it("cuts read files first, keeping the most recent", () => {
  const reads = Array.from({ length: 900 }, (_, n) => ({
    path: `src/some/long/folder/file${n}.ts`,
    state: "read" as const,
  }));
  const text = writeHandoff({ ...base, files: [{ path: "first.ts", state: "changed" }, ...reads] });
  const listed = readHandoff(text).files.length - 1;
  expect(text.length).toBeLessThan(24_000);
  expect(text).toMatch(/first\.ts[\s\S]*file899\.ts/);
  expect(text).not.toContain("file0.ts");
  expect(text).toContain(`${900 - listed} more files read`);
});

it("names 200 changed files and counts the rest by folder, also in the next hop", async () => {
  const builder = session().user("Go.");
  for (let n = 0; n < 260; n++) builder.write(`${n < 60 ? "gen" : "src"}/f${n}.ts`);
  const first = await handoff(builder, STORY);
  expect(section(first, "### Changed").split("\n")).toHaveLength(201);
  expect(first).toContain("- `gen/`: 60 more files");
  expect(section(await handoff(session().user(first), STORY), "### Changed")).toBe(section(first, "### Changed"));
});

it("does not take a user's own outline for a handoff", () => {
  expect(locateHandoff("## Context\nMine.\n## Files involved\n- a.ts\n## Task\nNever push.")).toBeUndefined();
});

it.each([
  ["Now write the CSV exporter for reports, quickly and well", "write-csv-exporter-reports-quickly"],
  ["../../etc/passwd; $(rm -rf)", "etc-passwd-rm-rf"],
  ["Größe prüfen", "größe-prüfen"],
  ["修复登录错误", "修复-登录-错误"],
  ["refactor", "refactor-handoff"],
  ["🎉", "session-handoff"],
])("makes a slug of %s", (text, slug) => {
  expect(slugWords([text]).join("-")).toBe(slug);
});
