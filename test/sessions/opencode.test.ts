import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { told } from "../support/agent-logs.ts";
import { SESSIONS } from "../support/shared-sessions.ts";

it("finds the labelled files and words of a public OpenCode export", async () => {
  const path = join(SESSIONS, "more-agents", "opencode-lint-fix.json");
  const labels = JSON.parse(readFileSync(path.replace(/\.json$/, ".expected.json"), "utf8"));
  const { changed, typed, facts, problems } = told(await readLog(path));
  expect(changed.map((file) => facts.paths.resolve(file))).toEqual(labels.changed);
  for (const words of labels.typed) expect(typed.join("\n")).toContain(words);
  expect(problems).toEqual([]);
});
