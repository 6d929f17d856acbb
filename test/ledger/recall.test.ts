import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { recall } from "../../lib/app/recall.ts";
import { searchableSteps, search as searchSources } from "../../lib/core/recall/search.ts";
import { sessionScrubber } from "../../lib/core/record/texts.ts";
import { Store } from "../../lib/store/store.ts";
import { itemWith, reply } from "../support/chain.ts";
import { made } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { session } from "../support/session-builder.ts";

function search(query, ...sessions) {
  const steps = sessions.map(({ record }) => record.steps);
  const sources = steps.flatMap((own, at) => searchableSteps(own, `${at + 1}`, "tag"));
  return searchSources(query, sources, sessionScrubber(steps.flat()));
}

/** The passage is old, and much that is newer shares words with the question. */
function buried(passage) {
  const builder = record().assistant(passage);
  for (let n = 0; n < 40; n++) {
    builder
      .user(`Why did we do step ${n}? What was the reason?`)
      .assistant(`We did step ${n} because the tests said so.`);
    builder.read(`${n}.ts`, `import Papa from "papaparse"; // ${n}`);
    builder.bash(`node ${n}.js`, "UnhandledPromiseRejection");
  }
  return builder;
}

it.each([
  ["why did we reject papaparse?", "We rejected papaparse because it loads the whole file."],
  ["What's the reason for PapaParse's rejection", "We rejected papaparse because it loads the whole file."],
  ["which libraries were too slow", "That library is slower than ours."],
  ["retry limit", "Set MAX_RETRY_LIMIT to 3."],
  ["what port is the db on", "The db listens on port 5433."],
  ["warum haben wir die Übersetzung verworfen?", "Die UBERSETZUNGSDATEI wurde verworfen."],
  ["почему мы отказались от библиотеки?", "Библиотеку отклонили: отказался автор."],
  ["为什么放弃了这个解析器？", "我们放弃该解析器，因为它太慢。"],
  ["キャッシュを無効にした理由は？", "古い値が残るのでキャッシュは無効にしました。"],
  ["라이브러리를 왜 버렸나요", "그 라이브러리는 너무 느립니다."],
  ["ทำไมถึงปิดแคช", "ปิดแคชเพราะข้อมูลเก่า"],
  ["?.[", "Use a?.[0] here."],
])("finds the answer to %j first", (query, passage) => {
  expect(search(query, buried(passage))[0]).toMatchObject({ label: "1, assistant", text: passage });
});

it("gives whole lines from deep in a long output, under its command", () => {
  const filler = "compiling the next unit\n".repeat(2000);
  const line = `E4711: the linker exploded in ${"a/long/path/".repeat(50)}main.o`;
  const [hit, ...others] = search("E4711", record().bash("make all", `${filler}${line}\n${filler}`, 2));
  expect([hit.label, others]).toEqual(["1, tool bash, failed", []]);
  expect(new Set(hit.text.split("\n"))).toEqual(new Set(["make all", "…", "compiling the next unit", line]));
});

it("mixes talk with code and output, and passes over boilerplate", () => {
  const builder = record().read("src/retry.ts", "// Backs off.\nexport const retryLimit = 7;\n");
  builder.bash("node job.js", "gave up at the retry limit after 7 tries");
  for (let n = 0; n < 30; n++) {
    builder.assistant(`Plan ${n}: decide the retry limit.`);
    builder.assistant(`I still think about the retry limit, ${"very ".repeat(n)}much.`);
  }
  const texts = search("what is the retry limit?", builder).map(({ text }) => text);
  expect(
    ["retryLimit = 7", "after 7 tries", "Plan"].map((words) => texts.filter((text) => text.includes(words)).length),
  ).toEqual([1, 1, 0]);
});

it("cannot confirm a guess at a secret", () => {
  const builder = record().bash("env", "DB_PASSWORD=hunter22");
  expect(search("hunter22", builder)).toEqual([]);
  expect(search("DB_PASSWORD=hunter22", builder)).toEqual(search("DB_PASSWORD=hunter33", builder));
});

describe("along a chain of twelve sessions", async () => {
  const folder = mkdtempSync(join(tmpdir(), "handnote-recall-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const store = new Store(() => undefined);
  const logOf = (n: number) => join(folder, `${n}.jsonl`);
  const read = (n: number, builder: ReturnType<typeof session>) => {
    const lines = [{ type: "session", version: 3, id: `session${n}`, cwd: folder }, ...builder.entries];
    writeFileSync(logOf(n), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    return readLog(logOf(n));
  };
  const output = Array.from({ length: 200 }, (_, n) => (n === 100 ? "Größenfehler in quota.rs" : `output line ${n}`));
  let last: Awaited<ReturnType<typeof made>> | undefined;
  for (let n = 1; n <= 12; n++) {
    const builder = session().user(`${last?.text ?? ""}\nWork on the quota, part ${n}.`);
    if (n === 2) builder.bash("cargo run", output.join("\n")).assistant("That is odd.");
    const outdated = n === 5 && last ? [`${itemWith(last.data, "Redis").id} => wrong: cron replaced it`] : [];
    const story = reply({ Decisions: n === 1 ? ["Queue exports through Redis."] : [], "Outdated items": outdated });
    last = await made(builder, story, "", { record: await read(n, builder), lookup: store });
    store.save(last.data);
  }
  const scope = { store, directory: folder };

  it("finds a line of an early log, from the session that asks, from an id, and from the newest handoff", async () => {
    const asking = await read(13, session().user(last?.text ?? ""));
    for (const start of [{ record: asking }, { from: last?.data.id.slice(0, 8).toUpperCase() }, {}])
      expect(await recall({ ...scope, ...start }, { query: "GRÖSSENFEHLER or Größenfehler quota?" })).toMatch(
        /\[11 sessions back, tool bash; more: \S+\]\n> cargo run\n[\s\S]*> Größenfehler in quota\.rs\n/,
      );
  });

  it("shows more around a hit", async () => {
    const first = await recall(scope, { query: "Größenfehler" });
    const more = await recall(scope, { around: /more: (\S+)\]/.exec(first)?.[1] });
    expect([first, more].map((text) => /output line 5\n[\s\S]*output line 199[\s\S]*That is odd/.test(text))).toEqual([
      false,
      true,
    ]);
  });

  it("names a handoff that is not stored, and a question that is too long", async () => {
    await expect(recall({ ...scope, from: "0123456789ab" }, { query: "x" })).rejects.toThrow(
      "not stored on this machine",
    );
    await expect(recall(scope, { query: "x".repeat(301) })).rejects.toThrow("300 characters");
  });

  it("answers from the ledger when the logs are gone, also with an item that has left", async () => {
    for (let n = 1; n <= 12; n++) rmSync(logOf(n));
    expect(await recall(scope, { query: "how are exports queued?" })).toMatch(
      /12 logs could not be found[\s\S]*NO LONGER HOLDS \(wrong: cron replaced it\)\]\n> Queue exports through Redis\./,
    );
  });
});
