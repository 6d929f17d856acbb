import { join } from "node:path";
import { expect, it } from "vitest";
import { OpenCodeSession } from "../support/builders/opencode.ts";
import { Rpc, sandbox, until } from "../support/e2e.ts";

it("goes on in Pi with /handoff from opencode", async () => {
  const box = await sandbox();
  const folder = join(box.file("../.local/share/opencode/log/.keep", ""), "../..");
  new OpenCodeSession(2, { directory: box.project })
    .user("Add CSV export.")
    .play([
      { kind: "write", path: "csv.js" },
      { kind: "limit", message: "Out of credit" },
    ])
    .saveTo(join(folder, "opencode.db"));
  await new Rpc(box).command("/handoff from opencode");
  const { text } = await until(() => box.model.turns[0]);
  expect(text).toContain("from an OpenCode session");
  expect(text).toContain("`csv.js`");
  expect(box.model.handoffs[0].text).toContain("Out of credit");
});
