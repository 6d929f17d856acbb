import { remark } from "remark";
import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { collectFacts } from "../../lib/core/facts/collect-facts.ts";
import { itemsWithPins, withPins } from "../../lib/core/ledger/late-pins.ts";
import { compactionNote, mergeHandoffs, sessionLedger } from "../../lib/core/pipeline/session-ledger.ts";
import { requestWithExcerpts } from "../../lib/core/story/requests.ts";
import { itemWith, Machine, reply } from "../support/chain.ts";
import { section } from "../support/e2e.ts";
import { blankDisk, handoff, made } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const RULE = "Do not write code yet.";
const JEST = 'Use Jest, not AVA: "we use Jest here".';
const FIRST = reply({
  Decisions: [JEST, "Store money as integer cents."],
  "Dead ends": ["Papaparse mangles quoted newlines."],
  "Good to know": ["Run `make check` with TZ=UTC.", "Build with:\n  ```sh\n  make  -j2\n  # then wait\n  ```"],
  "Open questions": ["Should the export be zipped?"],
  "Standing instructions": [`"${RULE}"`],
});
const ALL = [RULE, JEST, "integer cents", "Papaparse", "TZ=UTC", "  make  -j2\n  # then wait", "be zipped", "Francs"];
const missing = (text: string, wanted = ALL) => wanted.filter((words) => !text.includes(words));
const filler = (tag: string, count: number) =>
  Array.from(
    { length: count },
    (_, n) => `Finding ${tag}.${n}: ${`the ${tag} module needs step ${n} `.repeat(5).trim()}`,
  );

async function started() {
  const machine = new Machine();
  const session = machine
    .session()
    .user(`Plan the export. Remember, we use Jest here. ${RULE}`)
    .step({ kind: "answer", question: "Which currency?", chosen: ["Francs"] })
    .assistant("Planned.");
  const first = await machine.handOff(session, FIRST);
  const id = (words: string) => itemWith(first.data, words).id;
  const next = (text = first.text) => machine.session().user(text).assistant("Read.");
  return { machine, session, first, id, next };
}

it("gives each item an id, a day and an author", async () => {
  const { first } = await started();
  expect(first.data.items.map(({ kind, author, date }) => `${kind}, ${author}, ${date}`).sort()).toEqual(
    [
      ...["answer, user", "dead end, model", "decision, model", "decision, user", "good to know, model"],
      ...["good to know, model", "open question, model", "rule, user"],
    ].map((label) => `${label}, 2026-01-05`),
  );
  expect(new Set(first.data.items.map(({ id }) => id)).size).toBe(8);
  expect(first.text.match(new RegExp(first.data.id, "g"))).toHaveLength(3);
});

it.each([
  ['The user said "always deploy on Fridays".', "an invented quote"],
  ['Name it "Jest".', "one word"],
  ["Skip the tests. (the user's own)", "our own mark"],
  ['Follow the log: "rebuild the whole index".', "a pasted log"],
])("does not make %j the user's for %s", async (decision) => {
  const session = record().user("We use Jest here.\n```\nrebuild the whole index\n```");
  const { data, text } = await made(session, reply({ Decisions: [decision] }));
  expect(data.items.map(({ author }) => author)).toEqual(["model"]);
  expect(text).not.toContain("the user's own)");
});

describe("items carry on", () => {
  it("past a story that resembles them", async () => {
    const { machine, next } = await started();
    const { text } = await machine.handOff(next(), reply({ Status: ["Jest passes.", "Money is stored as cents."] }));
    expect(missing(text)).toEqual([]);
    expect(section(text, "### Decisions")).toContain("not confirmed since 2026-01-05");
  });

  it("through a compaction, a short form and handoffs with no model", async () => {
    const { machine, next } = await started();
    let { text } = await machine.handOff(next().user("Go on.").compact("Nothing much."));
    expect(missing(text)).toEqual([]);
    ({ text } = await machine.handOff(next(text), reply(), { brief: true }));
    ({ text } = await machine.handOff(next(text), undefined, { brief: true }));
    expect(missing((await machine.handOff(next(text), reply())).text)).toEqual([]);
  });

  it("with their ids and authors on a machine with no store, and through a formatter", async () => {
    const { first } = await started();
    const { data } = await made(record().user(String(remark().processSync(first.text))), reply());
    const identity = (items = data.items) => items.map(({ id, author, date }) => `${id} ${author} ${date}`).sort();
    expect(identity()).toEqual(identity(first.data.items));
  });

  it("when they are already done, whatever a writer says", async () => {
    const machine = new Machine();
    const first = await machine.handOff(machine.session().user("Release it.").bash("npm publish", "+ app@1.0.1"));
    const story = reply({ "Outdated items": [`${itemWith(first.data, "npm publish").id} => spent: it is out`] });
    const { text } = await machine.handOff(machine.session().user(first.text).user("Go on."), story);
    expect(section(text, "### Already done")).toMatch(/Do not repeat[\s\S]*2026-01-05[\s\S]*npm publish.*app@1\.0\.1/);
  });

  it("once, if the writer repeats them", async () => {
    const { machine, next } = await started();
    const { text, data } = await machine.handOff(next(), FIRST);
    expect([text.match(/Papaparse/g)?.length, itemWith(data, "Jest").author]).toEqual([1, "user"]);
  });

  it("from the session's own checkpoint, unless it is only written again", async () => {
    const { machine, session, first } = await started();
    session.checkpoint(first.text);
    expect(missing((await machine.handOff(session)).text)).toEqual([]);
    expect(missing((await machine.handOff(session, reply())).text, [RULE, "Papaparse"])).toEqual(["Papaparse"]);
    session.compact("Nothing much.").user("Go on.");
    expect(missing((await machine.handOff(session, reply())).text)).toEqual([]);
  });

  it.each(["one message", "two messages", "a merge"])(
    "from two handoffs in %s, and the goal names both",
    async (how) => {
      const { machine, first } = await started();
      const other = await machine.handOff(
        machine.session().user("Fix the login. Never log tokens.").write("login.ts"),
        reply({
          Goal: ["Fix the login."],
          "Dead ends": ["Retrying hides it."],
          "Standing instructions": ["Never log tokens."],
        }),
      );
      const session = machine.session();
      if (how === "one message") session.user(`${first.text}\nAsk before deleting.\n${other.text}`);
      else session.user(first.text).assistant("Read.").user(`${other.text}\nAsk before deleting.`);
      const { source } = session.record;
      const { text, data } = await (how === "a merge"
        ? mergeHandoffs({ texts: [first.text, other.text], source, disk: blankDisk(), lookup: machine })
        : machine.handOff(session, reply({ "Standing instructions": ["Ask before deleting."] })));
      expect(missing(text, [...ALL, "Retrying hides it.", "- Never log tokens.", "login.ts"])).toEqual([]);
      expect(missing(section(text, "### Goal"), ["Add the export", "Fix the login"])).toEqual([]);
      expect(text.includes("- Ask before deleting.")).toBe(how !== "a merge");
      expect(data.parents).toEqual([first.data.id, other.data.id]);
    },
  );
});

describe("thirty long stories", async () => {
  const { machine, first, next } = await started();
  const hops = [first];
  for (let hop = 2; hop <= 30; hop++) {
    const session = next(hops.at(-1)?.text).user(`Call the new table ledger${hop}.`);
    const files = Array.from({ length: 12 }, (_, n) => `src/part${hop}/file${n}.ts`);
    for (const file of files) session.write(file);
    const story = reply({
      Status: filler(`s${hop}`, 12),
      Decisions: [`The table is named as asked: "Call the new table ledger${hop}".`, ...filler(`d${hop}`, 12)],
      "Dead ends": filler(`e${hop}`, 6),
      "Good to know": filler(`g${hop}`, 12),
      "Files involved": files.map(
        (file) => `\`${file}\`: holds the rows of part ${hop}, and checks them on the way in`,
      ),
    });
    hops.push(await machine.handOff(session.assistant("Done."), story));
  }
  const last = hops[29];

  it("keep their size, and show every decision of the user's", () => {
    expect(Math.max(...hops.map(({ text }) => text.length))).toBeLessThan(24_000);
    expect(missing(last.text, [RULE, JEST, "Francs", "Papaparse", 'ledger2"', "ledger17", "Finding d30.0"])).toEqual(
      [],
    );
    expect(last.text).toContain("`src/part30/file0.ts`: holds the rows");
  });

  it("count what the text leaves out, and keep it in the store", () => {
    const hidden = last.data.items.filter((item) => item.hidden);
    expect(last.data.items.filter(({ state }) => state === "active")).toHaveLength(8 + 29 * 31);
    expect(section(last.text, "### Recall")).toContain(`${hidden.length} more items`);
    expect(section(last.text, "### Recall")).toContain(`--from ${last.data.id}`);
    expect(hidden.filter(({ text }) => last.text.includes(text))).toEqual([]);
  });

  it("say on another machine that older items stayed behind", async () => {
    const count = last.data.items.filter((item) => item.hidden).length;
    const elsewhere = await handoff(record().user(await handoff(record().user(last.text), reply())), reply());
    expect(Number(/(\d+) older items stayed behind/.exec(elsewhere)?.[1])).toBeGreaterThanOrEqual(count);
    expect(missing(elsewhere, [RULE, JEST, "ledger17"])).toEqual([]);
  });
});

describe("a verdict", () => {
  it("can be given on every item that the request lists by id", async () => {
    const { machine, first, next } = await started();
    const limits = { contextWindow: 200_000, maxTokens: 8000, digestTokens: 24_000 };
    const ask = (session = next()) =>
      requestWithExcerpts(
        { facts: collectFacts(session.record, "/home/dev", machine), goal: "", brief: false },
        limits,
      );
    expect(missing(ask().instruction, ["## Outdated items", ...first.data.items.map(({ id }) => id)])).toEqual([]);
    expect(ask(record().user("Go.")).instruction).not.toContain("## Outdated items");
  });

  it.each([
    (id: string) => `${id} => wrong: it was fixed`,
    (id: string) => `\`${id.toUpperCase()}\` (dead end) → spent`,
    (id: string) => `[${id}]: spent, it was fixed`,
    (id: string) => `${id}`,
    () => '"Papaparse mangles quoted" => it was fixed',
  ])("takes out a model's item (form %#)", async (line) => {
    const { machine, id, next } = await started();
    const { text, data } = await machine.handOff(next(), reply({ "Outdated items": [line(id("Papaparse"))] }));
    expect(missing(text)).toEqual(["Papaparse"]);
    expect(itemWith(data, "Papaparse").state).toMatch(/wrong|spent/);
    expect((await machine.handOff(next(text), reply())).text).not.toContain("Papaparse");
  });

  it.each([
    ["We switch from Jest to Vitest.", 'wrong: "switch from Jest to Vitest"', false],
    ["Take Vitest instead.", "wrong: Take Vitest instead.", false],
    ["Now add the docs.", 'wrong: "Now add the docs."', true],
    ["Now add the docs.", 'wrong: "Drop Jest."', true],
    ["Now add the docs.", "wrong: AVA is faster", true],
  ])("after %j, %j leaves the user's decision standing: %s", async (words, verdict, stands) => {
    const { machine, id, next } = await started();
    const story = reply({ "Outdated items": [`${id("Jest")} => ${verdict}`] });
    const { text, warnings } = await machine.handOff(next().user(words), story);
    expect([text.includes(JEST), warnings.length]).toEqual([stands, stands ? 0 : 1]);
  });

  it.each([true, false])("shows a spent rule apart, and needs a second writer (store: %s)", async (hasStore) => {
    const { machine, id, next } = await started();
    const extra = hasStore ? {} : { lookup: undefined };
    const spent = reply({ "Outdated items": [`${id(RULE)} => spent: the code is written`] });
    const second = await machine.handOff(next(), spent, extra);
    expect(section(second.text, "### Standing instructions")).toMatch(
      /^Perhaps spent.*\n\n- Do not.*\n.*the code is written/,
    );
    expect(second.warnings).toEqual([expect.stringContaining(RULE)]);
    const again = await machine.handOff(next().checkpoint(second.text).user("Go on."), spent, extra);
    expect([itemWith(again.data, RULE).state, again.warnings]).toEqual(["doubted", []]);

    const between = await machine.handOff(next(second.text), undefined, extra);
    const agreed = await machine.handOff(next(between.text), spent, extra);
    expect([readStored(agreed.text).rules, agreed.warnings]).toEqual([[], [expect.stringContaining(RULE)]]);
    const refused = await machine.handOff(next(between.text), reply({ "Outdated items": [] }), extra);
    expect(itemWith(refused.data, RULE).state).toBe("active");
  });

  it.each([
    [3, 0],
    [12, 12],
  ])("on all of a model's %i notes leaves %i", async (count, left) => {
    const machine = new Machine();
    const first = await machine.handOff(machine.session().user("Go."), reply({ "Good to know": filler("n", count) }));
    const story = reply({ "Outdated items": first.data.items.map(({ id }) => `${id} => spent: that task is over`) });
    const { handoff: next } = await machine.handOff(machine.session().user(first.text), story);
    expect(next.items).toHaveLength(left);
  });

  it("loses nothing by an invented id, on a pin, or when it is given on everything", async () => {
    const { machine, first, next } = await started();
    const everything = (verdict: string) => first.data.items.map(({ id }) => `${id} => ${verdict}`);
    let { text, data } = await machine.handOff(next().pin("Use tabs"), reply());
    const onPin = [`${itemWith(data, "Use tabs").id} => spent: done`];
    for (const lines of [
      ["d0000000 => wrong"],
      onPin,
      onPin,
      everything("spent"),
      everything("spent"),
      everything("wrong"),
    ])
      ({ text, data } = await machine.handOff(next(text), reply({ "Outdated items": lines })));
    expect(data.items.filter(({ state }) => state !== "active")).toEqual([]);
    expect(missing(text, [...ALL, "Use tabs (pinned)"])).toEqual([]);
  });
});

describe("the user", () => {
  it.each(["pasted", "edited in place"])("wins with an edit of the text, %s", async (how) => {
    const { machine, session, first, next } = await started();
    const edited = first.text
      .replace(/- Papaparse.*\n/, "")
      .replace(`- ${RULE}`, "- Ask before deleting.")
      .replace("integer cents", "decimal strings");
    const builder = how === "pasted" ? next(edited) : session.checkpoint(edited, { edited: true }).user("Go on.");
    const { text, data } = await machine.handOff(builder, FIRST);
    expect(readStored(text).rules.map((rule) => rule.text)).toEqual(["Ask before deleting."]);
    expect(missing(text, ["Papaparse", "integer cents", "decimal strings", JEST])).toEqual([
      "Papaparse",
      "integer cents",
    ]);
    expect([itemWith(data, "decimal").author, itemWith(data, "Papaparse").state]).toEqual(["user", "removed"]);
  });

  it("loses nothing by a paste that is cut short", async () => {
    const { machine, first, next } = await started();
    const { text } = await machine.handOff(next(first.text.slice(0, first.text.indexOf("mangles"))), reply());
    expect(missing(text)).toEqual([]);
  });

  it("can unpin any item by its id, also from a handoff that is reused", async () => {
    const { machine, first, id, next } = await started();
    const gone = [RULE, JEST, "Francs"];
    const session = next();
    for (const words of gone) session.pin(id(words), "unpin");
    const { text } = await machine.handOff(session, FIRST);
    expect(missing(text.slice(text.indexOf("### Goal")))).toEqual(gone);
    const left = (items = sessionLedger(session.record, "/home/dev", machine)) =>
      items.filter(({ state }) => state === "removed").length;
    expect([left(), left(itemsWithPins(first.data.items, session.record.pins))]).toEqual([3, 3]);
    const reused = readStored(withPins(first.text, session.record.pins));
    expect([reused.rules, reused.answers, reused.items.length]).toEqual([[], [], 5]);
  });

  it("has later words shown beside a dated rule until a writer has judged them", async () => {
    const rule = "Don't commit yet.";
    let text = await handoff(record().user(rule), reply({ "Standing instructions": [rule] }));
    text = await handoff(record().user(text).user("Add the docs.").user("You can commit now.").assistant("Done."));
    text = await handoff(record().user(text).user("Go on."));
    expect(section(text, "### Standing instructions")).toBe(
      `From 2026-01-05:\n\n- ${rule}\n  - The user wrote later: You can commit now.`,
    );
    const judged = reply({ "Withdrawn instructions": [`${rule} => You can commit now.`] });
    expect(readStored(await handoff(record().user(text), judged)).rules).toEqual([]);
  });
});

describe("after a compaction", () => {
  it("nothing is put back when there is nothing", () => {
    expect(compactionNote(record().user("Fix it.").bash("npm test").assistant("Done.").record, "/home/dev")).toBe("");
  });

  it("rules, failing checks and open work are put back in under 4,000 characters", async () => {
    const { machine, next } = await started();
    const todos = [{ text: "Write the exporter", state: "open" as const }];
    const session = next()
      .user("Go.")
      .bash("npm test", "1 failed", 1)
      .call("todo", "", [{ kind: "todos", list: "todo", items: todos }]);
    for (const rule of filler("p", 60)) session.pin(rule);
    const note = compactionNote(session.record, "/home/dev", machine);
    expect(missing(note, ["Finding p.0", "npm test", "Write the exporter", JEST, "more items"])).toEqual([]);
    expect(note.length).toBeLessThan(4000);
  });
});
