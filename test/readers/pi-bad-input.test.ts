import fc from "fast-check";
import { expect, it } from "vitest";
import { requestWithExcerpts } from "../../lib/core/story/requests.ts";
import { handoff, storyInput } from "../support/pipeline.ts";
import { session } from "../support/session-builder.ts";

const RUNS = { seed: 20_260_105, numRuns: 300 };
const KEYS = [
  "path",
  "command",
  "content",
  "files",
  "edits",
  "patch",
  "diff",
  "cwd",
  "modifiedFiles",
  "calls",
  "name",
  "arguments",
  "type",
  "text",
  "summary",
  "output",
];
const WORDS = [
  "cd",
  "mv",
  "cp",
  "rm",
  "-r",
  "sed",
  "-i",
  "git",
  "checkout",
  "apply",
  "patch",
  "npm test",
  "bash -c",
  "set -e",
  "exit",
  "a",
  "a/b",
  ".",
  "..",
  "/",
  "~",
  "*",
  "$x",
  "''",
  "--",
  "&&",
  "||",
  ";",
  "|",
  ">",
  "<<E\nx\nE\n",
  "(",
  ")",
  "&",
  "constructor",
];

const junk = fc.anything({
  key: fc.constantFrom(...KEYS),
  maxDepth: 3,
  values: [fc.constantFrom(null, 0, true, "", "text", "toolCall", "rm a", "/")],
});
const script = fc.array(fc.constantFrom(...WORDS), { maxLength: 9 }).map((words) => words.join(" "));

async function expectSurvival(builder: ReturnType<typeof session>) {
  builder.user("Go on with the last step.").write("last.ts");
  expect(await handoff(builder)).toContain("- `last.ts`");
  const request = requestWithExcerpts(storyInput(builder), {
    contextWindow: 200_000,
    maxTokens: 8000,
    digestTokens: 24_000,
  });
  expect(JSON.stringify(request)).toContain("Go on with the last step.");
}

it("makes a handoff whatever the entries hold", async () => {
  const role = fc.constantFrom("user", "assistant", "toolResult", "bashExecution", "custom", "system", "other");
  const type = fc.constantFrom(
    "message",
    "compaction",
    "branch_summary",
    "custom_message",
    "context_edit",
    "custom",
    "other",
  );
  const tool = fc.constantFrom("bash", "edit", "read", "apply_patch", "move", "other");
  await fc.assert(
    fc.asyncProperty(role, type, tool, junk, junk, fc.boolean(), (role, type, name, a, b, failed) => {
      const builder = session().tool(name, a, { details: b, nestedCalls: a, failed });
      builder.add({
        type,
        targetId: builder.leaf,
        replacement: b,
        summary: a,
        details: b,
        content: a,
        message: type === "message" ? { role } : a,
      });
      return expectSurvival(
        builder.message({ role, content: a, command: a, output: b, errorMessage: b, stopReason: b }),
      );
    }),
    RUNS,
  );
});

it("makes a handoff whatever the commands are", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(script, fc.nat(1)), { maxLength: 6 }), (commands) => {
      const builder = session().write("a/b");
      for (const [command, status] of commands) builder.bash(command, "", status);
      return expectSurvival(builder);
    }),
    RUNS,
  );
});
