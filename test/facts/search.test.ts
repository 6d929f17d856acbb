import { expect, it } from "vitest";
import { Search } from "../../lib/core/record/search.ts";
import { record } from "../support/record-builder.ts";

function search(query, ...sessions) {
  const found = new Search(query);
  for (const { record } of sessions) found.add(record.steps);
  return found.best(6);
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
  expect(search(query, buried(passage))[0]).toEqual({ session: 1, source: "assistant", text: passage });
});

it("ranks across sessions, and of equal passages gives the newest first", () => {
  const newer = record().assistant("The cache is warm.").assistant("The cache is cold.");
  const found = search("cache eviction", newer, record().assistant("Eviction from the cache is by age."));
  expect(found.map(({ session, text }) => `${session} ${text.slice(-5)}`)).toEqual(["2  age.", "1 cold.", "1 warm."]);
});

it("gives one excerpt from deep in a long output, under its command", () => {
  const filler = "compiling\n".repeat(2000);
  const found = search("E4711", record().bash("make all", `${filler}E4711: linker exploded\n${filler}`, 2));
  expect(found).toEqual([
    { session: 1, source: "tool bash, failed", text: expect.stringMatching(/^make all … .*E4711/s) },
  ]);
  expect(found[0].text.length).toBeLessThan(800);
});

it("cannot confirm a guess at a secret", () => {
  const builder = record().bash("env", "DB_PASSWORD=hunter22");
  expect(search("hunter22", builder)).toEqual([]);
  expect(search("DB_PASSWORD=hunter22", builder)).toEqual(search("DB_PASSWORD=hunter33", builder));
});
