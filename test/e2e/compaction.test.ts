import { expect, it } from "vitest";
import { entriesOf, inTurn, Rpc, STORY, sandbox, session, smallSession } from "../support/e2e.ts";
import type { Received, Script } from "../support/model-server.ts";

const RULE = "Never touch vendor/.";
const NOTE = "kept these facts through the compaction";
const settings = { compaction: { keepRecentTokens: 1 } };
const published = () => smallSession().user("Release it.").bash("npm publish", "+ shop@1.0.1").assistant("It is live.");
const isWork = ({ body }: Received) => body.tools !== undefined;
/** Pi asks for its own summary without tools. */
const working =
  (script: Script): Script =>
  (request) =>
    isWork(request) ? script(request) : "PI-SUMMARY";
const count = (request: Received | undefined, text: string) => (request?.text ?? "").split(text).length - 1;

it("puts rules and what is done back in time for the next request, and never starts a turn", async () => {
  const box = await sandbox({ settings, handoff: { checkpointPercent: 0 } });
  const full = { calls: [{ name: "bash", args: { command: "echo one" } }], input: 190_000 };
  const overflow = { status: 400, error: "prompt is too long: 300000 tokens > 200000 maximum" };
  box.model.onTurn = working(inTurn(full, "Done.", { text: "Full.", input: 190_000 }, overflow, "Done."));
  const [flag, file] = box.session(published());
  const pi = new Rpc(box, flag, file);
  const work = () => box.model.turns.filter(isWork);
  await pi.command(`/handoff pin ${RULE}`);

  await pi.turn("Compact in the middle of this turn.");
  expect(work().map((request) => count(request, NOTE))).toEqual([0, 1]);
  expect(work()[1]?.text).toMatch(/PI-SUMMARY.*Never touch vendor.*Do not repeat:.*npm publish/s);

  await pi.turn("Compact after this turn.");
  await pi.atRest();
  expect(work()).toHaveLength(3);
  expect(await pi.stored("handoff-kept")).toHaveLength(2);

  await pi.turn("Overflow, compact and retry.");
  await pi.atRest();
  expect(work().map((request) => count(request, NOTE))).toEqual([0, 1, 1, 1, 1]);
  expect(box.model.handoffs).toEqual([]);

  const { stdout } = await box.print("/handoff:copy --no-model", flag, file);
  expect(stdout).toContain(RULE);
  expect(stdout).not.toContain(NOTE);
});

it("makes the handoff the summary, and lets Pi compact when there is no story", async () => {
  const box = await sandbox({ settings, handoff: { onCompact: "replace" } });
  box.model.onTurn = working(() => "Done.");
  box.model.onHandoff = inTurn(STORY, { status: 401, error: "bad key" });
  const [flag, file] = box.session(published());
  const pi = new Rpc(box, flag, file);
  await pi.command(`/handoff pin ${RULE}`);
  const { summary } = await pi.send("compact");
  expect(summary).toMatch(/still in the same session.*The parser is done.*Never touch vendor/s);
  expect(box.model.turns).toEqual([]);
  await pi.turn("Go on.");
  expect([count(box.model.turns[0], RULE), count(box.model.turns[0], NOTE)]).toEqual([1, 0]);

  const { stdout } = await box.print("/handoff:copy --no-model", flag, file);
  expect(stdout.split("Write the exporter")).toHaveLength(2);
  expect(stdout.split(RULE)).toHaveLength(2);

  expect((await pi.send("compact")).summary).toContain("PI-SUMMARY");
  await pi.said(/No handoff could be written: .*compacted as usual/s);
  expect(await pi.stored("handoff-kept")).toEqual([expect.stringContaining(RULE)]);
});

it.for([
  ["it is turned off", { onCompact: "Off" }, published],
  [
    "there is nothing to keep",
    {},
    () => session().user("Run the tests.").bash("npm test", "1 passed").assistant("Done."),
  ],
] as const)("adds nothing when %s", async ([, handoff, build]) => {
  const box = await sandbox({ settings, handoff });
  const [flag, file] = box.session(build());
  await new Rpc(box, flag, file).send("compact");
  expect(entriesOf(file).at(-1)?.type).toBe("compaction");
});
