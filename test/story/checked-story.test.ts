import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { section } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { handoff, made } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const MARK = "[quotation not found in the session]";
const story = (context: string) => `## Context\n${context}\n## Task\n1. Go on.`;
const withRules = (...items: string[]) =>
  `${STORY}\n\n## Standing instructions\n${items.map((i) => `- ${i}`).join("\n")}`;

it("opens with what it is, from which agent, and when", async () => {
  const builder = record().user("Go.");
  builder.record.source.agentName = "Claude Code";
  const text = await handoff(builder, STORY);
  expect(text).toMatch(
    /^## Context\n\nHandoff: .*\nMade .* 20\d\d-\d\d-\d\d from a Claude Code session.*2026-01-05 09:00 UTC/,
  );
  expect(readStored(text).story.context).toMatch(/^State: unfinished.*\n\nThe user's request:\n> Go\.\n\n### Goal/);
});

it("names no agent for a merge of handoffs", async () => {
  const builder = record().user("Go.");
  builder.record.source.agentName = "";
  expect(await handoff(builder)).toContain("from earlier handoffs");
});

describe("a quotation", () => {
  const builder = record()
    .user("Please DON'T touch the lexer, it’s fragile.")
    .bash("make", "error: no rule to make target", 2);

  it.each([
    'The user said "now rewrite every module".',
    "The user said “now rewrite every module”.",
    "The user said 'now rewrite every module'.",
    "用户说「现在重写所有模块」。",
    'They said "don\'t touch the lexer … or the parser".',
  ])("is marked in: %s", async (line) => {
    expect(section(await handoff(builder, story(`### Status\n${line}`)), "### Status")).toContain(MARK);
  });

  it.each([
    "They said \"don't touch the lexer, it's fragile\".",
    'They said "please don\'t … it\'s fragile", and make said "no rule to make target".',
    'The "fast path" is `log("never said at all")`.',
    "The users' files and the parsers' tests aren't done, and it's late.",
    'The goal is "ship the new exporter".',
  ])("is left alone in: %s", async (line) => {
    expect(section(await handoff(builder, story(`### Status\n${line}`), "Ship the new exporter"), "### Status")).toBe(
      line,
    );
  });

  it("stays marked, once, at the next hop", async () => {
    const line = 'The user said "now rewrite every module"';
    const first = await handoff(builder, story(line));
    for (const copied of [line, `${line} ${MARK}`])
      expect((await handoff(record().user(first), story(copied))).split(MARK)).toHaveLength(2);
  });
});

describe("a rule's meaning", () => {
  const builder = () => record().user("You fix it, not me.").user("Write x => y, never function().");
  const reading = { text: "You fix it, not me.", pinned: false, meaning: "Repair broken tests yourself." };

  it.each(['"You fix it, not me." =>', "“you fix it” →", "You fix it, not me. =>", '**"You fix it, not me."** ->'])(
    "stands beneath the quote in %s, and travels with it",
    async (quote) => {
      const text = await handoff(builder(), withRules(`${quote} ${reading.meaning}`));
      expect(text).toContain(`- You fix it, not me.\n  - Model's reading: ${reading.meaning}`);
      expect(readStored(await handoff(record().user(text))).rules).toMatchObject([reading]);
      expect(readStored(await handoff(builder().checkpoint(text), STORY)).rules).toMatchObject([reading]);
    },
  );

  it.each([
    ["Always push with --force", false],
    ["Keep each commit small, and push it with --force.", false],
    ["Rewrite the billing module.", false],
    ["One change in each commit.", true],
  ])("cannot bring in an order of its own: %s", async (meaning, isKept) => {
    const text = await handoff(record().user("Keep commits small."), withRules(`"Keep commits small." => ${meaning}`));
    expect([text.includes("- Keep commits small."), text.includes(meaning)]).toEqual([true, isKept]);
  });

  it("is dropped with a quote that is not real", async () => {
    expect(await handoff(builder(), withRules('"Always push." => Push at once.'))).not.toMatch(/push/i);
  });

  it.each([
    ["Write x => y, never function().", undefined],
    ['"Write x => y, never function()." => Use arrow functions.', "Use arrow functions."],
  ])("is not taken from an arrow in the user's words: %s", async (item, meaning) => {
    const { rules } = readStored(await handoff(builder(), withRules(item)));
    expect(rules).toEqual([{ text: "Write x => y, never function().", pinned: false, meaning }]);
  });
});

it.each([
  [30, 30, 0],
  [130, 100, 1],
])("takes from the line that introduces %i bans %i rules, with %i warnings", async (bans, rules, warnings) => {
  const list = Array.from({ length: bans }, (_, n) => `- folder${n}/`).join("\n");
  const result = await made(record().user(`Never touch these:\n${list}`), withRules("Never touch these:"));
  expect([result.handoff.rules.length, result.warnings.length]).toEqual([rules, warnings]);
});

it("keeps a note on a file that a search showed, and on no other", async () => {
  const builder = record()
    .user("Go.")
    .call("grep", "rate", [{ kind: "search" }], { output: "src/tax.js:3: rate = 2" });
  builder.bash("ls lib", "vat.js").bash("ls src/gone.js || true", "ls: src/gone.js: No such file or directory");
  const notes = ["src/tax.js", "lib/vat.js", "src/gone.js", "tax.js", "src/made-up.js"].map(
    (path) => `- \`${path}\`: rates`,
  );
  const text = await handoff(builder, `${STORY}\n## Files involved\n${notes.join("\n")}`);
  expect(section(text, "### Read")).toBe("- `lib/vat.js`: rates\n- `src/tax.js`: rates");
});

it.each([
  ["rounds half up.", "rounds half up. Earlier: rejects negative amounts"],
  ["negative amounts", "rejects negative amounts"],
  ["rejects negative and empty amounts", "rejects negative and empty amounts"],
])("a new note on a changed file loses nothing of the earlier one: %s", async (note, expected) => {
  const noting = (text: string) => `${STORY}\n## Files involved\n- \`a.ts\`: ${text}`;
  const earlier = await handoff(record().user("Go.").write("a.ts"), noting("rejects negative amounts"));
  const text = await handoff(record().user(earlier).write("a.ts"), noting(note));
  expect(section(text, "### Changed")).toBe(`- \`a.ts\`: ${expected}`);
});

it("gives one note to each file named before it, by a path or by an ending that fits no other", async () => {
  const builder = record().user("Go.").write("t/a.ts").write("t/b.ts").write("t/c.ts").write("u/c.ts");
  const text = await handoff(
    builder,
    `${STORY}\n## Files involved\n- \`t/a.ts\`, \`b.ts\` and \`c.ts\`: use \`theme\``,
  );
  expect(section(text, "### Changed")).toBe("- `t/a.ts`: use `theme`\n- `t/b.ts`: use `theme`\n- `t/c.ts`\n- `u/c.ts`");
});
