import { expect, it } from "vitest";
import { titleOf } from "../../lib/core/document/title.ts";

const withGoal = (goal: string) => `## Context\n\nA handoff.\n\n### Goal\n\n${goal}\n\n## Task\n\n1. Write it.`;

it.each([
  ["Add CSV export. Then test it.", "Add CSV export"],
  ["The user wants to move **billing** to `v2.1`, e.g. the invoices.", "Move billing to v2.1, e.g. the invoices"],
  ["- Keep `__init__.py` empty", "Keep __init__.py empty"],
  ["The user's first request:\n\n> Fix this error:\n> TypeError", "Fix this error"],
  ["修复登录页面里所有失败的端到端测试。然后发布。", "修复登录页面里所有失败的端到端测试"],
  ["Paint it \u001b[31mred", "Paint it red"],
  ["", "Write it"],
])("names the goal %j", (goal, title) => {
  expect(titleOf(withGoal(goal))).toBe(title);
});

it("prefers the goal that the user gave, within one short line", () => {
  expect(titleOf(withGoal("Add CSV export."), "fix\nthe README")).toBe("fix the README");
  const typed =
    "## Context\n\nState: answered.\n\nThe user's goal for this session:\n> fix the README\n\n### Goal\n\nAdd CSV.";
  expect(titleOf(typed)).toBe("fix the README");
  expect(titleOf("", "word ".repeat(100))).toHaveLength(80);
});
