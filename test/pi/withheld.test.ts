import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { findWithheld, withheldWords, withoutWithheld } from "../../lib/agents/pi/withheld.ts";
import { session } from "../support/session-builder.ts";

const parse = (text: string) =>
  text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line));

/** `filter` gets the JSON of the messages in `sent`, and gives the payload's. */
function filtered(builder, filter: (json: string) => string, sent = (branch) => branch) {
  const branch = parse(builder.jsonl("/project", "id"));
  const context = sent(branch);
  const payload = JSON.parse(
    filter(JSON.stringify(context.map(({ message, content }) => message?.content ?? content))),
  );
  const data = findWithheld(context, payload, { branch, all: branch });
  const all = [...branch, { type: "custom", id: "w", customType: "handoff-withheld", data }];
  const result = withoutWithheld(branch, all);
  const again = findWithheld(context, payload, { branch, all });
  return { data, again, text: JSON.stringify(result), words: withheldWords(result) };
}

const ran = (output: string) => session().user("Look.").bash("run", output).assistant("Seen.");

it("finds nothing when text was only wrapped, trimmed or had half a surrogate pair", () => {
  const wrap = (json: string) => json.replace("  one", "Result: one").replace("\\ud83d", "");
  expect(filtered(ran("  one\ntwo\ud83dthree"), wrap).data).toBeUndefined();
});

it.each([
  ["mail ana@corp.example today", "ana@corp.example", "mail [withheld] today"],
  ['{"user":"Ana","plan":"gold"}', "Ana", "gold"],
  ["客户: 王小明 已付款", "王小明", "客户: [withheld] 已付款"],
  ["first\nAna Ruiz\nlast", "Ana Ruiz", "first\\n[withheld]\\nlast"],
  ["Look. Seen. run\nlast", "Look. Seen. run", "[withheld]\\nlast"],
])("hides what was replaced in %j, and keeps the rest", (output, secret, kept) => {
  const { data, again, text } = filtered(ran(output), (json) => json.replace(secret, "***"));
  expect(text).toContain(kept);
  expect(text + JSON.stringify(data)).not.toContain(secret);
  expect(again).toBeUndefined();
});

it("hides a pruned output, but not its words elsewhere", () => {
  const builder = ran("src/exporter.ts\nREADME.md\n3 passed").user("Now the exporter.").assistant("Yes.");
  const prune = (json: string) => json.replace(/src\/exp.*?passed/, "[pruned]");
  const { text, words } = filtered(builder, prune, (branch) => branch.slice(0, -2));
  expect([text.includes("README"), text.includes("Now the exporter."), words]).toEqual([false, true, []]);
});

it("hides output that no filter has seen, before a compaction or after the last reply", () => {
  const builder = session()
    .user("Start.")
    .bash("old", "EARLY")
    .user("Look.")
    .bash("run", "to Ana now")
    .bash("new", "LATE");
  const sent = (branch) =>
    branch.slice(
      branch.findIndex((entry) => JSON.stringify(entry).includes("Look.")),
      -2,
    );
  const { text, words } = filtered(builder, (json) => json.replace("Ana", "***"), sent);
  expect(text).not.toMatch(/EARLY|LATE|Ana/);
  expect(words).toEqual(["Ana"]);
});

it("hides a result's details, which repeat its call", () => {
  const details = { diff: " 1 Bob Smith\n+2 for Ana only", status: "completed", note: "wrote for Ana only" };
  const builder = session()
    .user("Edit.")
    .tool("edit", { path: "a.ts", newText: "for Ana only" }, { details })
    .assistant("Done.");
  const { text } = filtered(builder, (json) => json.replace("Ana", "***"));
  expect(text).not.toMatch(/Ana|Bob/);
  expect(text).toContain("completed");
});

it("keeps new output when only an extension's own notice was removed", () => {
  const notice = { type: "custom_message", id: "n", customType: "plan", content: "PLAN MODE IS ON" };
  const branch = [notice, ...parse(session().user("Go.").bash("run", "OUTPUT").jsonl("/project", "id"))];
  const data = findWithheld(branch.slice(0, 2), ["Go."], { branch, all: branch });
  const text = JSON.stringify(withoutWithheld(branch, [...branch, { customType: "handoff-withheld", data }]));
  expect([text.includes("PLAN MODE"), text.includes("OUTPUT")]).toEqual([false, true]);
});

it("reads the stored format of version 1, and passes over a damaged entry", () => {
  const entries = parse(readFileSync(new URL("../fixtures/pi-withheld-v1.jsonl", import.meta.url), "utf8"));
  const damaged = { type: "custom", id: "x", customType: "handoff-withheld", data: { texts: { a: 1 }, words: "no" } };
  const text = JSON.stringify(withoutWithheld([...entries, damaged]));
  expect(text).toContain("no invoice for [withheld] in March");
  expect(text).not.toContain("Quintero");
});
