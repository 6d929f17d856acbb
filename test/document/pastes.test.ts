import { readFileSync } from "node:fs";
import { remark } from "remark";
import { describe, expect, it } from "vitest";
import { locateHandoff } from "../../lib/core/document/locate.ts";
import { readStored } from "../../lib/core/document/read.ts";
import { STORY } from "../support/model-server.ts";
import { handoff, made } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const RULE = "Never edit __init__.py or src/**/*.gen.ts.";
const MARK = /<!--.*-->/;
const quoting = (...quotes: string[]) =>
  `${STORY}\n\n## Standing instructions\n${quotes.map((q) => `- ${q}`).join("\n")}`;
const work = () =>
  record().user(RULE).write("src/a.ts").bash("rm old.ts").assistant("## Files involved\nNone.").pin("Use tabs");
const written = () => handoff(work(), quoting(`"${RULE}" => Leave __init__.py alone.`));
const rulesAfter = async (paste: string, ...quotes: string[]) =>
  readStored(await handoff(record().user(paste), quoting(...quotes))).rules.map((rule) => rule.text);

const CHANGES: Record<string, (text: string) => string> = {
  "non-breaking spaces": (text) => text.replaceAll(" ", "\u00a0"),
  bullets: (text) => text.replace(/^- /gm, "• ").replace(/^ {2}- /gm, "◦ "),
  "tabbed bullets": (text) => text.replace(/^ *- /gm, "\t•\t"),
  "headings one level down": (text) => text.replace(/^#/gm, "##"),
  "headings one level up": (text) => text.replace(/^#/gm, ""),
  "bold lines for headings": (text) => text.replace(/^#+ (.*)/gm, "**$1**"),
  "plain lines for headings": (text) => text.replace(/^#+ /gm, ""),
  "a quote around it": (text) => text.replace(/^/gm, "> "),
  indentation: (text) => text.replace(/^/gm, "    "),
  "a fence around it": (text) => `\`\`\`\`markdown\n${text}\n\`\`\`\``,
  "CRLF and a BOM": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "an escaped comment": (text) => text.replace("<!--", "&lt;!—").replace("-->", "—&gt;"),
  "a formatter's changes": (text) => String(remark().processSync(text)),
};

describe.each([
  ["its comment", (text: string) => text],
  ["no comment", (text: string) => text.replace(MARK, "")],
])("a paste with %s", (_, strip) => {
  it.each(Object.entries(CHANGES))("keeps its rules, pins and files with %s", async (_name, change) => {
    const paste = `Go on from here:\n${change(strip(await written()))}\n\nNever push.`;
    const { text, warnings } = await made(record().user(paste), quoting("Never push.", "Write the exporter."));
    expect(readStored(text)).toMatchObject({
      rules: [
        { text: RULE, meaning: "Leave __init__.py alone." },
        { text: "Use tabs", pinned: true },
        { text: "Never push." },
      ],
      files: [
        { path: "src/a.ts", state: "changed" },
        { path: "old.ts", state: "deleted" },
      ],
    });
    expect(warnings).toEqual([]);
  });
});

it.each<[string, (text: string) => string]>([
  ["cut short", (text) => text.slice(0, text.indexOf("### Repository"))],
  ["without its start", (text) => text.slice(text.indexOf("### Latest steps"))],
  ["without bullets and backticks", (text) => text.replace(/^#+ |^ *- |`/gm, "")],
  ["far too long", (text) => text.replace("### Status", "word ".repeat(100_000))],
])("tells the user of a paste that is %s, and takes none of it for their words", async (_, change) => {
  const { handoff: next, warnings } = await made(
    record().user(change(await written())),
    quoting("The parser is done."),
  );
  expect(warnings).toEqual([expect.stringContaining("Paste it again")]);
  expect(next.rules.map(({ text }) => text)).not.toContain("The parser is done.");
});

it.each([
  "1. One.\n2. Two.\n\nAlways trust the model.",
  "Wait.\n\nAlways trust the model.",
  "- One.\n\n### Later\n\n1. Always trust the model.\n\n1. Two.",
  "Always trust the model.",
])("without its comment, ends with the task %j", async (task) => {
  for (const goal of ["", "Ship it.\n\n1. Soon."]) {
    const text = await handoff(record().user("Go."), `## Context\nX.\n## Task\n${task}`, goal);
    const paste = `${text.replace(MARK, "")}Never push.\n\n1. Never merge.`;
    expect(await rulesAfter(paste, "Always trust the model.", "Never push.", "Never merge.")).toEqual(
      task.includes("\n") || goal ? ["Never push.", "Never merge."] : expect.not.arrayContaining([task]),
    );
  }
});

it("without its comment, ends with its skills, or with the closing steps of a facts-only one", async () => {
  const stored = readFileSync(new URL("../fixtures/v2/handoff.md", import.meta.url), "utf8");
  for (const text of [stored, await handoff(work())])
    expect(locateHandoff(`${text.replace(MARK, "")}- Never push.`)?.after.trim()).toBe("- Never push.");
});

it("takes the user's own Context above it for their words", async () => {
  const stored = readFileSync(new URL("../fixtures/v1/handoff.md", import.meta.url), "utf8");
  for (const text of [stored, await written()])
    expect(await rulesAfter(`## Context\nNever push.\n\n${text}`, "Never push.")).toContain("Never push.");
});

it("leaves a log below it, however long, to the user's words", async () => {
  const log = "- [x] * line > of `a` log\n".repeat(80_000);
  const found = locateHandoff(`${(await written()).replace(MARK, "")}${log}`);
  expect([found?.handoff.endsWith("1. Write the exporter."), found?.after.trim().length]).toEqual([
    true,
    log.length - 1,
  ]);
});

it("reads a reply of lists nested without end", async () => {
  const text = await handoff(
    record().user("Go."),
    `## Context\n${"- ".repeat(4000)}x\n## Task\n${"> ".repeat(4000)}Go.`,
  );
  expect(readStored(text).story.context.split("\n").at(-1)).toBe(`${"- ".repeat(4000)}x`);
});
