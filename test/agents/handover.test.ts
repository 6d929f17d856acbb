import { expect, it } from "vitest";
import { sandboxWithAgents } from "../support/agents.ts";
import { inTurn, Rpc, section, until } from "../support/e2e.ts";
import { handnote, run } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";

const REQUEST = "Add CSV export to the report page. Never touch migrations/.";
const PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: csv.js\n+export const csv = 1;\n*** End Patch\nEOF";
/** 45,000 characters. */
const LONG_GOAL = `${"work ".repeat(9000)}END`;

const inCodex = (cmd: string) => ({ calls: [{ name: "exec_command", args: { cmd } }] });
const inPi = (name: string, args: object) => ({ calls: [{ name, args }] });

async function project() {
  const box = await sandboxWithAgents();
  box.file("tsv.js", "");
  box.file("Makefile", "test:\n\t@echo 'AssertionError: a comma is not quoted'; exit 1\n");
  box.git("add", ".");
  box.git("commit", "-m", "Add the report");
  return box;
}

async function codexHitsItsLimit() {
  const box = await project();
  const limit = { status: 429, errorType: "usage_limit_reached" };
  box.model.onTurn = inTurn(inCodex(PATCH), inCodex("rm tsv.js"), inCodex("make test"), limit);
  expect(await run(box, "codex", "exec", REQUEST)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/usage limit/),
  });
  return box;
}

async function piStopsHalfway() {
  const box = await project();
  box.model.onTurn = inTurn(
    inPi("write", { path: "csv.js", content: "export const csv = 1;\n" }),
    inPi("bash", { command: "rm tsv.js" }),
    inPi("bash", { command: "make test" }),
    "All done.",
  );
  expect(await box.pi("-p", REQUEST)).toMatchObject({ status: 0 });
  return box;
}

/** Scripts the next agent's work. Gives a wait for it, which ends with what its model was first sent. */
function successor(box: Sandbox, call: object) {
  const before = box.model.turns.length;
  box.model.onTurn = ({ text }) => (text.includes("echo fixed") ? "Fixed the quoting." : call);
  return async () => {
    await until(() => box.read("csv.js").includes("fixed"));
    return box.model.turns.slice(before).find(({ text }) => text.includes("## Files involved"))?.text ?? "";
  };
}

function expectFacts(prompt: string) {
  expect(prompt).toContain("Never touch migrations/.");
  expect(section(prompt, "### Changed")).toMatch(/^- `csv\.js`.*$/);
  expect(section(prompt, "### Deleted")).toMatch(/^- `tsv\.js`.*$/);
  expect(section(prompt, "### Checks")).toContain("`make test`: failed");
}

const FIX = "echo fixed >> csv.js";

it("goes on in Pi with handnote, after Codex hit its usage limit", async () => {
  const box = await codexHitsItsLimit();
  const worked = successor(box, inPi("bash", { command: FIX }));
  expect(await handnote(box, "--to", "pi", "--", "-p")).toMatchObject({
    status: 0,
    stdout: "Fixed the quoting.\n",
    stderr: expect.stringMatching(/^Codex session/),
  });
  expectFacts(await worked());
  expect(await worked()).toMatch(/usage limit/);
});

it("goes on in Pi with /handoff from, after Codex hit its usage limit", async () => {
  const box = await codexHitsItsLimit();
  const worked = successor(box, inPi("bash", { command: FIX }));
  box.model.onHandoff = () =>
    '## Context\n\n### Goal\n\nCSV.\n\n## Task\n\nQuote commas.\n\n## Standing instructions\n\n- "Never touch migrations/."';
  await new Rpc(box).command("/handoff from codex");
  expectFacts(await worked());
  expect(await worked()).toContain("Quote commas.");
  expect(box.model.handoffs[0].text).toMatch(/usage limit/);
});

it("goes on in Codex from Pi, and hands both sessions' files on again", async () => {
  const box = await piStopsHalfway();
  const worked = successor(box, inCodex(FIX));
  expect(await handnote(box, "pi", "--to", "codex", "--", "exec")).toMatchObject({ status: 0 });
  expectFacts(await worked());
  const again = JSON.parse((await handnote(box, "--json")).stdout);
  expect(again.session.agent).toBe("codex");
  expect(again.files).toContainEqual({ path: "tsv.js", state: "deleted" });
});

it("gives Claude Code a long handoff whole", async () => {
  const box = await piStopsHalfway();
  const before = box.model.turns.length;
  expect(await handnote(box, "--goal", LONG_GOAL, "--to", "claude", "--", "-p")).toMatchObject({ status: 0 });
  expectFacts(box.model.turns[before].text);
  expect(box.model.turns[before].text).toContain(LONG_GOAL);
});
