import fc from "fast-check";
import { expect, it } from "vitest";
import { holds, type LedgerItem } from "../../lib/core/ledger/items.ts";
import { Machine, reply } from "../support/chain.ts";
import type { RecordBuilder } from "../support/record-builder.ts";

const ARRIVALS: Record<string, (session: RecordBuilder, text: string) => RecordBuilder> = {
  pasted: (session, text) => session.user(`Go on.\n${text}`),
  quoted: (session, text) => session.user(text.replace(/^/gm, "> ").replaceAll("\n", "\r\n")),
  delivered: (session, text) => session.step({ kind: "injected", from: "handoff", text, handoff: text }),
  attached: (session, text) => session.user("Go on.", { attached: text }),
  printed: (session, text) => session.bash("handnote", text, 0, { by: "user" }),
};

/** The items that each kind of writer calls spent. A silent one leaves the section out. */
const WRITERS: Record<string, (carried: LedgerItem[]) => { id: string; text: string }[] | undefined> = {
  none: () => undefined,
  silent: () => undefined,
  careful: () => [],
  inventing: () => [{ id: "r0000000", text: "" }],
  sweeping: (carried) => (carried.length > 3 ? carried : []),
  doubting: (carried) => carried.filter(({ author, pinned }) => author === "user" && !pinned).slice(0, 1),
};

const hop = fc.record({
  agent: fc.constantFrom("pi", "claude-code", "codex"),
  writer: fc.constantFrom(...Object.keys(WRITERS)),
  arrives: fc.constantFrom(...Object.keys(ARRIVALS)),
  isCompacted: fc.boolean(),
  hasCheckpoint: fc.boolean(),
  brief: fc.constantFrom(false, false, true),
  findings: fc.constantFrom(0, 14, 56),
});
type Hop = typeof hop extends fc.Arbitrary<infer T> ? T : never;
type Result = Awaited<ReturnType<Machine["handOff"]>>;

/** One session, in which the user gives a rule, a decision, an answer and a pin. */
async function runHop(machine: Machine, n: number, { writer, brief, ...hop }: Hop, last?: Result) {
  const session = ARRIVALS[hop.arrives](machine.session(), last?.text ?? "");
  session.record.source.agent = hop.agent;
  const [rule, decision, answer, pin] = [`Never edit area${n}/.`, `name it table${n}`, `Colour ${n}`, `Pin ${n}.`];
  session.user(`${rule} Please ${decision}.`).step({ kind: "answer", question: `Q${n}?`, chosen: [answer] });
  session.write(`src/file${n}.ts`).assistant("Done.").pin(pin);
  const named = WRITERS[writer](last?.data.items.filter(holds) ?? []);
  const length = brief ? hop.findings / 4 : hop.findings;
  const story = reply({
    Decisions: [`As asked: "${decision}".`],
    "Good to know": Array.from({ length }, (_, k) => `${n}.${k} ${"a long finding ".repeat(10)}`),
    "Standing instructions": [`"${rule}"`],
    ...(named && { "Outdated items": named.map(({ id }) => `${id} => spent: finished`) }),
  });
  if (hop.hasCheckpoint) session.checkpoint((await machine.handOff(session, story)).text).user("More.");
  if (hop.isCompacted) session.compact("A summary.");
  return {
    result: await machine.handOff(session, writer === "none" ? undefined : story, { brief }),
    given: [answer, pin, ...(writer !== "none" || hop.hasCheckpoint ? [rule, decision] : [])],
    doubted: writer === "doubting" ? (named?.[0]?.text ?? "") : "",
  };
}

async function checkChain(hops: Hop[]) {
  const machine = new Machine();
  const given: string[] = [];
  const doubts: string[] = [];
  let last: Result | undefined;
  for (const [n, hop] of hops.entries()) {
    const done = await runHop(machine, n, hop, last);
    const { text, data } = done.result;
    last = done.result;
    given.push(...done.given);
    doubts.push(done.doubted);
    const owed = given.filter((words) => doubts.filter((doubted) => doubted.includes(words)).length < 2);
    const held = data.items.filter((item) => holds(item) && item.author === "user");
    expect(owed.filter((words) => !held.some((item) => item.text.includes(words)))).toEqual([]);
    expect(owed.filter((words) => !hop.brief && !text.includes(words))).toEqual([]);
    const size = hop.writer === "none" ? 40_000 : 24_000;
    expect(text.length).toBeLessThan(hop.brief ? 10_000 : size);
  }
}

it("lets no item of the user's leave without a verdict, and keeps the text's size", async () => {
  const chains = fc.array(hop, { minLength: 4, maxLength: 9 });
  await fc.assert(fc.asyncProperty(chains, checkChain), { seed: 20_260_105, numRuns: 12 });
});
