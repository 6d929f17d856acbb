import { join } from "node:path";
import { expect, it } from "vitest";
import { sandbox } from "../support/e2e.ts";
import { run } from "../support/programs.ts";
import { PACKAGE } from "../support/sandbox.ts";

it.for([
  ["no model", false, /-->\s+That was \/handoff:copy.*\nPi has no model here.*\n$/],
  ["a model", {}, /Write the exporter[\s\S]*-->\s+That was \/handoff:copy/],
] as const)("opens with its result, with %s", async ([, model, expected]) => {
  const { status, stdout } = await run(
    await sandbox({ model }),
    "sh",
    "-c",
    'node "$0" 2>&1',
    join(PACKAGE, "demo/run.ts"),
  );
  expect(status).toBe(0);
  expect(stdout).toMatch(/^## Context[\s\S]*`npm test`: failed[\s\S]*### Deleted\n\n- `src\/tsv\.ts`/);
  expect(stdout).toMatch(expected);
});
