import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MAX_LOG_BYTES, readLog } from "../../lib/agents/read.ts";
import { jsonDocument } from "../../lib/system/lines.ts";
import { CodexLog, RECORDED, recorded, scratchFolder, told, writeLog } from "../support/agent-logs.ts";

const LOGS = {
  "Claude Code": recorded(/1111\.jsonl/),
  "Codex, direct tools": recorded(/c4cf/),
  "Codex, code mode": recorded(/07-01-46/),
  Pi: join(RECORDED, "../v1/first-part.jsonl"),
};

describe.for(Object.entries(LOGS))("a log of %s", ([, path]) => {
  const text = readFileSync(path, "utf8");
  const lines = text.trimEnd().split("\n");
  const read = (content: string) => readLog(writeLog(join(scratchFolder(), "log.jsonl"), content));

  it("reads the same with a BOM, CRLF, blank lines, unknown lines or no last newline", async () => {
    const { steps, problems } = await read(text);
    const silent = ["file-history-delta", "bridge-session", "retained_context", "novel"].map((type) =>
      JSON.stringify({ type, payload: { message: "Saved" } }),
    );
    const unknown = [
      lines[0],
      ...silent,
      '{"type":"from-the-future","message":{"role":"user"}}',
      ...lines.slice(1),
    ].join("\n");
    for (const variant of [
      `\ufeff${text}`,
      text.replaceAll("\n", "\r\n"),
      text.replaceAll("\n", "\n\n"),
      unknown,
      text.trimEnd(),
    ]) {
      const record = await read(variant);
      expect(record.steps.map(({ at, ...step }) => step)).toEqual(steps.map(({ at, ...step }) => step));
      expect(record.problems.filter((problem) => !problem.includes("from-the-future"))).toEqual(problems);
    }
    expect((await read(unknown)).problems[0]).toContain("Skipped 1 line of an unknown type (from-the-future)");
  });

  it("notes torn lines, and keeps the rest", async () => {
    const torn = [...lines.slice(0, 3), '{"type":"us', "\0\0\0", ...lines.slice(3), '{"type":"assis'];
    const record = await read(torn.join("\n"));
    expect(record.problems.slice(0, 2)).toEqual([
      "Skipped the unfinished last line of the log, which may still be being written.",
      "Skipped 2 damaged lines of the log (from line 4).",
    ]);
    expect(told(record).typed).toEqual(told(await read(text)).typed);
  });

  it("survives fields of the wrong type, and an end at any line", async () => {
    const file = join(scratchFolder(), "log.jsonl");
    const junk = [null, 7, "constructor", true, [], [null], {}];
    const runs = fc.tuple(fc.infiniteStream(fc.nat(40 * junk.length)), fc.integer({ min: 5, max: lines.length * 2 }));
    for (const [dice, count] of fc.sample(runs, { seed: 1, numRuns: 60, unbiased: true })) {
      const spoil = (key: string, value: unknown) => {
        const roll = dice.next().value;
        return key && roll < junk.length ? structuredClone(junk[roll]) : value;
      };
      const spoiled = lines.slice(5, count).map((line) => JSON.stringify(JSON.parse(line), spoil));
      const { steps } = told(await readLog(writeLog(file, [...lines.slice(0, 5), ...spoiled].join("\n"))));
      expect(steps.map((step) => step.at)).toEqual(steps.map((step) => step.at).sort((a, b) => a - b));
    }
  });
});

it("reads long lines whole, in any script and with line separators inside", async () => {
  const words = "日本語🙂\u2028é".repeat(30_000);
  const record = await readLog(writeLog(join(scratchFolder(), "log.jsonl"), new CodexLog().user(words).lines));
  expect(told(record).typed).toEqual([words]);
});

it.for([
  ["empty.jsonl", "", "it is empty"],
  ["notes.md", "# Notes\n", "not a session log of Pi, Claude Code"],
  ["data.jsonl", '{"type":"user","id":1}\n[1]\n', "not a session log"],
  ["log.jsonl.zst", "packed", "zstd -d"],
])("refuses %s", async ([name = "", content = "", cause]) => {
  await expect(readLog(writeLog(join(scratchFolder(), name), content))).rejects.toThrow(cause);
});

it("refuses a folder, a missing file and a file over the limit", async () => {
  const folder = scratchFolder();
  const huge = writeLog(join(folder, "huge.jsonl"), new CodexLog().lines);
  truncateSync(huge, MAX_LOG_BYTES + 1);
  await expect(readLog(huge)).rejects.toThrow("over 2 GB");
  await expect(readLog(folder)).rejects.toThrow("it is a folder");
  await expect(readLog(join(folder, "absent.jsonl"))).rejects.toThrow(`Cannot read ${join(folder, "absent.jsonl")}`);
});

it("refuses a line of 600 MB, first or not, and reads one of 20 MB", async () => {
  for (const before of [[], new CodexLog().user("Go").lines]) {
    const file = writeLog(join(scratchFolder(), "log.jsonl"), before);
    truncateSync(file, 600_000_000);
    await expect(readLog(file)).rejects.toThrow("it has a line of over 256 MB, which is the limit");
  }
  const image = new CodexLog().event("image", { data: "x".repeat(20_000_000) }).user("Go");
  expect(told(await readLog(writeLog(join(scratchFolder(), "log.jsonl"), image.lines))).typed).toEqual(["Go"]);
});

it("gives the whole values of a JSON document that is cut anywhere", () => {
  const messages = [{ text: 'a "quote", a \\ and {[' }, { parts: [[1, 2], {}] }, { text: "last" }];
  const text = JSON.stringify({ id: "x", messages }, null, 1);
  const file = join(scratchFolder(), "export.json");
  expect(jsonDocument(writeLog(file, `\ufeff${text}\r\n`))).toEqual({ value: { id: "x", messages }, isCut: false });
  for (let end = text.indexOf(",") + 1; end < text.length; end++) {
    const { value, isCut } = jsonDocument(writeLog(file, text.slice(0, end)));
    const kept = ((value?.messages ?? []) as object[]).slice(0, -1);
    expect([value?.id, isCut, kept]).toEqual(["x", true, messages.slice(0, kept.length)]);
  }
  expect(jsonDocument(writeLog(file, text.slice(0, text.indexOf("last")))).value?.messages).toEqual(
    messages.slice(0, 2),
  );
});

it.for([
  ["package.json", '{\n  "name": "shop"\n}\n'],
  ["logo.png", "\x89PNG\r\n\0\0\0"],
])("refuses %s as no log", async ([name = "", content = ""]) => {
  await expect(readLog(writeLog(join(scratchFolder(), name), content))).rejects.toThrow("it is not a session log of");
});
