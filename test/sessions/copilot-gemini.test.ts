import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { told } from "../support/agent-logs.ts";
import { SESSIONS } from "../support/shared-sessions.ts";

it.for(["copilot-calculator.jsonl", "gemini-gifs.json"])("finds the labelled files and words of %s", async (name) => {
  const path = join(SESSIONS, "more-agents", name);
  const labels = JSON.parse(readFileSync(path.replace(/\.jsonl?$/, ".expected.json"), "utf8"));
  const { changed, typed, facts, problems } = told(await readLog(path));
  for (const file of labels.changed) expect(changed).toContain(facts.paths.display(facts.paths.resolve(file) ?? file));
  for (const words of labels.typed) expect(typed.join("\n")).toContain(words);
  for (const text of labels.injected) expect(typed.join("\n")).not.toContain(text);
  expect(problems).toEqual([]);
});
