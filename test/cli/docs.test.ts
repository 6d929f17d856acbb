import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { PROGRAMS } from "../../lib/agents/programs.ts";

it("shows the very commands that the writers' names stand for", () => {
  const page = readFileSync(new URL("../../docs/cli.md", import.meta.url), "utf8").replace(/ \\\n +/g, " ");
  for (const { writer } of Object.values(PROGRAMS)) expect(page).toContain(`\n${writer}\n`);
});
