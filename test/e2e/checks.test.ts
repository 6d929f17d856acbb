import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { needs, sandbox, section, Terminal, until } from "../support/e2e.ts";

const CART = `import assert from "node:assert";
import { it } from "node:test";
it("is ok", () => {});
it("adds up", () => assert.ok(false, "the total is wrong"));
`;

it("a test that really fails behind a pipe is named, and is still there after a switch", async (context) => {
  needs(context, "tmux");
  const box = await sandbox();
  box.file("cart.test.mjs", CART);
  const pi = new Terminal(box);
  await pi.shows(/of context/);
  await pi.submit("Fix the cart");
  await pi.shows(/Done\./);
  await pi.submit(`!${process.execPath} --test 2>&1 | tail -40; echo "EXIT: $?"`);
  await pi.shows(/EXIT: 0/);
  await pi.submit("/handoff save first.md --no-model");
  await pi.shows(/Saved/);
  const failure = /\n {2}- `adds up` at `cart\.test\.mjs:4`: `.*the total is wrong`$/;
  expect(section(box.read("first.md"), "### Checks")).toMatch(failure);

  await pi.submit("/handoff continue --no-model Fix the total");
  await pi.shows(/press Enter to start/);
  await pi.press("Enter");
  await until(() => box.model.turns[1]);
  await pi.submit("/handoff save second.md --no-model");
  await until(() => existsSync(join(box.project, "second.md")));
  const carried = section(box.read("second.md"), "### Checks");
  expect(carried).toContain(": failed, from before this session\n");
  expect(carried).toMatch(failure);
});
