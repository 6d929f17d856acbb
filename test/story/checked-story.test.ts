import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { writeInstruction } from "../../lib/core/story/instruction.ts";
import { section } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { handoff, made, observed } from "../support/pipeline.ts";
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
  expect(readStored(text).story.context).toMatch(/^### Goal/);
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
      expect(readStored(await handoff(record().user(text))).rules).toEqual([reading]);
      expect(readStored(await handoff(builder().checkpoint(text), STORY)).rules).toEqual([reading]);
    },
  );

  it("is dropped with a quote that is not real", async () => {
    expect(await handoff(builder(), withRules('"Always push." => Push at once.'))).not.toMatch(/push/i);
  });

  it.each([
    ["Write x => y, never function().", undefined],
    ['"Write x => y, never function()." => Use arrows.', "Use arrows."],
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

describe("over hops", () => {
  const BEFORE = "From earlier sessions, and not confirmed since:";
  const after = async (earlier: string, reply: string) =>
    handoff(record().user(await handoff(record().user("Go."), earlier)), reply);
  const first = story(
    "### Decisions\n- Store money as integer cents, since floats drift.\n- Queue exports through Redis streams.\n### Dead ends\n- Papaparse mangles quoted newlines.\n### Good to know\nRun `make check` with TZ=UTC.",
  );

  it.each([true, false])(
    "what a writer forgets comes back, but not what it overrules (story between: %s)",
    async (told) => {
      const second = await handoff(record().user(await handoff(record().user("Go."), first)), told ? STORY : undefined);
      const third = await handoff(
        record().user(second),
        story("### Decisions\n- Exports no longer queue through Redis."),
      );
      expect(section(third, "### Decisions")).toBe(
        `- Exports no longer queue through Redis.\n\n${BEFORE}\n\n- Store money as integer cents, since floats drift.`,
      );
      expect(section(third, "### Dead ends")).toContain("Papaparse mangles");
      expect(section(third, "### Good to know")).toContain("TZ=UTC");
    },
  );

  it("an item outlasts a new one on the same subject, where the writer says that nothing is outdated", async () => {
    const reply = `${story("### Decisions\n- Redis streams are trimmed daily.")}\n## Outdated items\nNone`;
    const text = await after(first, reply);
    expect(section(text, "### Decisions")).toContain("- Queue exports through Redis streams.");
    expect(text).not.toContain("Outdated");
  });

  it.each([
    ['"Queue exports through" => now a cron job', ["cents"]],
    ["“queue  EXPORTS through…” → now a cron job", ["cents"]],
    ["through Redis streams", ["cents"]],
    ['"s" => too short to name one', ["cents", "Redis"]],
    ['"Never said anywhere" => made up', ["cents", "Redis"]],
  ])("the writer can name an item as outdated: %s", async (item, kept) => {
    const text = await after(first, `${story("### Status\nGoing.")}\n## Outdated items\n- ${item}`);
    expect(section(text, "### Decisions").match(/cents|Redis/g)).toEqual(kept);
  });

  it("an item that the writer repeats stands once", async () => {
    const text = await after(first, `${first}\n## Outdated items\nNone`);
    expect(text.match(/Papaparse|not confirmed/g)).toEqual(["Papaparse"]);
  });

  it("an item keeps the line that introduces it, and its code block, hop after hop", async () => {
    const build = "- Build with:\n  ```sh\n  make  -j2\n  # then wait\n  ```";
    const earlier = story(
      `### Decisions\nBy the user:\n- Tabs everywhere.\n- Postgres over SQLite.\n### Good to know\n${build}\n- Risks:\n  - Clocks may skew.`,
    );
    const outdated = '## Outdated items\n- "Tabs everywhere" => spaces\n- "Clocks may skew" => fixed';
    const second = await after(earlier, `${story("### Status\nGoing.")}\n${outdated}`);
    for (const text of [second, await handoff(record().user(second), story("### Status\nGoing."))]) {
      expect(section(text, "### Decisions")).toBe(`${BEFORE}\n\n- By the user:\n  - Postgres over SQLite.`);
      expect(text).toContain(`### Good to know\n\n${BEFORE}\n\n${build}\n\n###`);
    }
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

  it("the writer is told that code carries items only where it does", async () => {
    const asks = (text: string, brief = false) =>
      writeInstruction(observed(record().user(text)), { goal: "", brief, budget: 9000, listsMessages: false });
    const earlier = await handoff(record().user("Go."), first);
    const requests = [asks(earlier), asks(earlier, true), asks("Go.")];
    expect(requests.map((text) => text.includes("## Outdated items"))).toEqual([true, false, false]);
  });

  it("quoted steps give up their room before an earlier item is dropped", async () => {
    const items = (count: number, tag: string) =>
      Array.from({ length: count }, (_, n) => `- ${`${tag}00${n} ${n}00${tag} `.repeat(8).trim()}`);
    const earlier = items(72, "11");
    const builder = record().user(await handoff(record().user("Go."), story(`### Decisions\n${earlier.join("\n")}`)));
    for (let n = 0; n < 20; n++) builder.bash(`./step ${n}`, `line of step ${n}\n`.repeat(40));
    const text = await handoff(builder, story(`### Status\n${items(100, "777").join("\n")}`));
    expect(earlier.filter((item) => !text.includes(item))).toEqual([]);
    expect(section(text, "### Latest steps")).toContain("./step 19");
    expect(text.length).toBeGreaterThan(23_000);
    expect(text.length).toBeLessThan(24_000);
  });

  it("the size stays bounded", async () => {
    let text = await handoff(record().user("Go."), first);
    for (let hop = 0; hop < 12; hop++) {
      const items = Array.from({ length: 30 }, (_, n) => `- ${`${hop}00${n} ${n}00${hop}7 `.repeat(8)}`);
      text = await handoff(record().user(text), story(`### Decisions\n${items.join("\n")}`));
    }
    expect(text.length).toBeGreaterThan(10_000);
    expect(text.length).toBeLessThan(16_000);
  });
});

it("gives one note to each file named before it, by a path or by an ending that fits no other", async () => {
  const builder = record().user("Go.").write("t/a.ts").write("t/b.ts").write("t/c.ts").write("u/c.ts");
  const text = await handoff(
    builder,
    `${STORY}\n## Files involved\n- \`t/a.ts\`, \`b.ts\` and \`c.ts\`: use \`theme\``,
  );
  expect(section(text, "### Changed")).toBe("- `t/a.ts`: use `theme`\n- `t/b.ts`: use `theme`\n- `t/c.ts`\n- `u/c.ts`");
});
