import { expect, it } from "vitest";
import { sandbox, smallSession } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { Rpc } from "../support/rpc.ts";

it("says at once when a pasted handoff was cut short, and nothing when only its look changed", async () => {
  const box = await sandbox();
  const { stdout: text } = await box.print("/handoff:copy", ...box.session(smallSession()));
  const pi = new Rpc(box);
  await pi.turn(text.replace(/^#/gm, "##").replaceAll(" ", "\u00a0"));
  expect(await pi.command("/handoff --no-model")).not.toContain("Paste it again");
  expect(await pi.handoff()).toContain("- `src/parser.ts`");
  await pi.turn(text.slice(0, text.indexOf("## Files involved")));
  await pi.said(/cut short.*Paste it again/);
});

it("drops a rule that the model found once the user has pinned and unpinned it, with no new request", async () => {
  const box = await sandbox();
  box.model.onHandoff = () => `${STORY}\n\n## Standing instructions\n- Never touch migrations/.`;
  const pi = new Rpc(box, ...box.session(smallSession()));
  await pi.command("/handoff");
  expect(await pi.handoff()).toContain("### Standing instructions");
  await pi.command("/handoff pin Never touch migrations/.");
  await pi.command("/handoff unpin migrations");
  await pi.command("/handoff");
  expect(await pi.handoff()).not.toContain("### Standing instructions");
  expect(box.model.handoffs).toHaveLength(1);
});
