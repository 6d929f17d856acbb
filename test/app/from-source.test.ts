import { expect, it } from "vitest";
import { splitSource } from "../../lib/app/commands/from.ts";

it.each([
  ["", undefined, ""],
  ["claude", "claude", ""],
  ["Claude Code fix the tests", "Claude Code", "fix the tests"],
  ["CODEX: “fix the tests”", "CODEX", "fix the tests"],
  ["pi code review", "pi", "code review"],
  ['"my logs/a.jsonl" ship it', "my logs/a.jsonl", "ship it"],
  ["@logs/a.jsonl", "logs/a.jsonl", ""],
  ["/logs/my session.jsonl ship it", "/logs/my session.jsonl", "ship it"],
  ["notes.txt", "notes.txt", ""],
  ["019a3f2c-77 ship it", "019a3f2c-77", "ship it"],
  ["fix the parser of a.jsonl", undefined, "fix the parser of a.jsonl"],
  ['"fix src/a.ts now"', undefined, "fix src/a.ts now"],
  ["code the exporter", undefined, "code the exporter"],
])("reads /handoff from %j", (typed, source, goal) => {
  expect(splitSource(typed, "/nowhere")).toEqual({ source, goal });
});

it("answers a mistyped agent with the nearest one", () => {
  expect(() => splitSource("cluade", "/nowhere")).toThrow("Did you mean /handoff from claude?");
});
