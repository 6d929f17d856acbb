import { expect, it } from "vitest";
import { readReply } from "../../lib/core/story/reply.ts";
import { section } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { handoff, message } from "../support/pipeline.ts";
import { session } from "../support/session-builder.ts";

const story = {
  context: "### Goal\n\nAdd CSV export to the report page.\n\n### Status\n\nThe parser is done.",
  task: "1. Write the exporter.",
};

it.each([
  ["a preamble", `Sure! Here it is:\n\n${STORY}`],
  ["a title", `# Handoff\n\n${STORY}`],
  ["an outer fence", `Gladly.\n\`\`\`markdown\n${STORY}\n\`\`\`\nAnything else?`],
  ["an unclosed outer fence", `\`\`\`\n${STORY}`],
  ["visible reasoning", `<think>\n## Task\nHm.\n</think>\n${STORY}`],
  ["CRLF", STORY.replaceAll("\n", "\r\n")],
  ["higher levels", STORY.replace(/^#/gm, "")],
  ["lower levels", STORY.replace(/^#/gm, "##")],
  ["one level", STORY.replace(/^#+/gm, "##")],
  ["bold lines", STORY.replace(/^#+ (.*)\n/gm, "**$1:**")],
  [
    "bold, lower-case headings with colons",
    STORY.replace(/^(#+) (.*)/gm, (_all, level, title) => `${level} **${title.toLowerCase()}**:`),
  ],
  ["rules between sections", STORY.replace(/\.\n\n#/g, ".\n---\n#")],
  ["underlined headings", STORY.replace(/^## (.*)/gm, "$1\n---")],
  [
    "remarks in headings",
    STORY.replace("## Context", "## Context（上下文）").replace("## Task", "## Task (next steps)"),
  ],
  ["bold labels", STORY.replace("## Context", "**Context**").replace("## Task\n\n", "**Task:** ")],
  ["a bold list inside a section", STORY.replace("The parser", "**Checks**\n- all passed\n\nThe parser")],
  ["files under another name", STORY.replace("## Task", "### Files changed\n- ghost.ts\n\n## Task")],
  ["empty sections", STORY.replace("## Task", "### Dead ends\n\nNone.\n\n## Task")],
  [
    "sections that code owns",
    `${STORY.replace("## Task", "### Repository\n- Branch: x\n\n### Checks\n- all passed\n\n## Task")}\n\n### Changed\n- \`x\`\n\n## Suggested skills\n- x`,
  ],
])("reads a reply with %s", (_what, text) => {
  expect(readReply(message(text))).toMatchObject({ story });
});

it.each([
  [message(STORY, "cutOff"), /cut off/],
  [message(`${STORY}\n\`\`\`ts\nconst x`), /cut off/],
  [message(STORY, "toolCall"), /tool call/],
  [message(" \n"), /empty/],
  [message("👍"), /not a handoff/],
  [message('Let me run the tests.\n<invoke name="bash">npm test</invoke>'), /not a handoff/],
  [message("## Context\nAll of it.\n## Task\n"), /no Task/],
])("turns down a reply that is no handoff (%#)", (reply, fault) => {
  expect(readReply(reply)).toEqual({ fault: expect.stringMatching(fault) });
});

it("keeps the story's own characters, and the outline", async () => {
  const body = "Edit __init__.py, a*b and <T>.\n\n```md\n## heading\n```";
  const text = await handoff(
    session().user("Go."),
    `Happy to help!\n\`\`\`markdown\n## Context\n${body}\n\n## Notes\nMore.\n## Task\nGo on.\n\`\`\``,
  );
  expect(
    text
      .replace(/^Handoff: [\s\S]*?> Go\.\n\n/m, "")
      .startsWith(`## Context\n\n${body}\n\n### Notes\n\nMore.\n\n### Latest steps`),
  ).toBe(true);
  expect(section(text, "## Task")).toBe("Go on.");
});

it.each(["<script> tags are stripped.", "<details>x</details>", "<!-- is escaped now"])(
  "keeps a line that starts with %s from swallowing the outline",
  (line) => {
    expect(readReply(message(`## Context\n\n${line}\n## Task\nGo on.`))).toMatchObject({
      story: { context: `\\${line}`, task: "Go on." },
    });
  },
);

it("reads a quote that has a label", () => {
  expect(readReply(message(`${STORY}\n## Standing instructions\n- **Git:** "Never push."`))).toMatchObject({
    quotes: ["Never push."],
  });
});

it("lets the model annotate files, but add no file, skill or passing test", async () => {
  const claims =
    "## Files involved\n- `./src/a.ts`: the __parser__\n- `src/ghost.ts`: new\n## Checks\n- `npm test`: passed\n## Suggested skills\n- `deploy`";
  const text = await handoff(session().user("Go.").write("src/a.ts"), `${STORY}\n${claims}`);
  expect(section(text, "### Changed")).toBe("- `src/a.ts`: the __parser__");
  expect(text).not.toMatch(/ghost|npm test|deploy|Suggested/);
});
