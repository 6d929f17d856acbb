// What a long chain of handoffs costs: its hundredth handoff, and a recall over its logs.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { recall } from "../lib/app/recall.ts";
import { Store } from "../lib/store/store.ts";
import { Machine, reply } from "../test/support/chain.ts";
import type { RecordBuilder } from "../test/support/record-builder.ts";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { session } from "../test/support/session-builder.ts";
import { handoffData } from "../test/support/stored.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, mb, ms, sideBySide, timed } from "./measure.ts";

const HOPS = 100;
const STORY_WORDS = 1400;
const SESSIONS = 50;
const WORDS = `parser cache queue export schema index worker token report filter upload retry locale cursor buffer
  header column invoice account webhook keeps drops reads sorts checks batches the a when after before each its stale
  empty nested signed slow first with from into`.split(/\s+/);

/** Seeded, and unlike every other, so that no item is dropped as a repeat. */
function sentence(seed: number): string {
  let state = seed * 7919 + 1;
  const word = (): string | undefined => {
    state = (state * 48_271) % 2_147_483_647;
    return WORDS[state % WORDS.length];
  };
  return `The ${Array.from({ length: 18 }, word).join(" ")} step${seed}.`;
}

function story(hop: number): string {
  const all = Array.from({ length: STORY_WORDS / 20 }, (_, n) => sentence(hop * 100 + n));
  return reply({
    Decisions: all.splice(0, 10),
    "Dead ends": all.splice(0, 5),
    "Good to know": all.splice(0, 10),
    Status: all,
  });
}

function work(machine: Machine, hop: number, handoff: string): RecordBuilder {
  const builder = machine.session().user(handoff).user(`Now do part ${hop} of the export.`);
  for (let n = 0; n < 10; n++) {
    const path = `src/part${hop}/file${n}.ts`;
    builder.read(path, "export const value = 1;\n".repeat(60)).write(path).bash("npm test", "Tests  18 passed");
  }
  return builder.assistant(`Part ${hop} is done.`);
}

/** The built command on that hop as a Pi log, with the chain so far in its store and a writer that answers at once. */
function command(sandbox: Sandbox, machine: Machine, hop: number, handoff: string): () => Promise<number> {
  const home = join(sandbox.root, `store-${hop}`);
  process.env.HANDNOTE_HOME = home;
  const store = new Store(console.error);
  for (const data of [...machine.handoffs.values()].slice(0, hop - 1)) store.save(data);
  const builder = session().user(handoff).user(`Now do part ${hop} of the export.`);
  for (let n = 0; n < 10; n++) builder.write(`src/part${hop}/file${n}.ts`).bash("npm test", "Tests  18 passed");
  const [, log] = sandbox.session(builder.assistant(`Part ${hop} is done.`));
  const writer = `cat > /dev/null; cat ${sandbox.file(join(sandbox.root, `story-${hop}.md`), story(hop))}`;
  const args = [join(PACKAGE, "dist/handnote.cjs"), log, "--redo", "--writer", writer];
  const env = { ...sandbox.env, HANDNOTE_HOME: home };
  return () =>
    timed(async () => {
      const text = execFileSync(process.execPath, args, { cwd: sandbox.project, env, encoding: "utf8", stdio: "pipe" });
      if (!text.includes(sentence(hop * 100 + 30))) throw new Error(`The story is missing: ${text}`);
    });
}

export async function chainFigures(sandbox: Sandbox): Promise<Figure[]> {
  const machine = new Machine();
  const texts = ["Add CSV export to the report page. Never touch migrations."];
  const handOff = async (hop: number): Promise<string> =>
    (await machine.handOff(work(machine, hop, texts[hop - 1] ?? ""), story(hop))).text;
  for (let hop = 1; hop <= HOPS; hop++) texts.push(await handOff(hop));
  const [second = 0, last = 0] = await sideBySide(21, ...[2, HOPS].map((hop) => () => timed(() => handOff(hop))));
  const commands = [2, HOPS].map((hop) => command(sandbox, machine, hop, texts[hop - 1] ?? ""));
  const [secondRun = 0, lastRun = 0] = await sideBySide(7, ...commands);
  return [
    {
      name: "the hundredth handoff: thousands of characters",
      value: (texts[HOPS] ?? "").length / 1000,
      atMost: 24,
      detail: `the second has ${texts[2]?.length}`,
    },
    {
      name: "the hundredth handoff: time against the second, by handnote",
      value: lastRun / secondRun,
      atMost: 1.5,
      detail: `${ms(lastRun)} against ${ms(secondRun)}`,
    },
    {
      name: "the hundredth handoff: the same, of the warm pipeline alone",
      value: last / second,
      detail: `${ms(last)} against ${ms(second)}`,
    },
  ];
}

export async function recallFigure(sandbox: Sandbox): Promise<Figure> {
  process.env.HANDNOTE_HOME = join(sandbox.root, "recall-store");
  const store = new Store(console.error);
  const logs: string[] = [];
  let parents: string[] = [];
  for (let n = 0; n < SESSIONS; n++) {
    const said = n === 3 ? "We rejected papaparse because it loads the whole file." : sentence(n);
    const [, logPath] = sandbox.session(generatedSession(2000).assistant(said));
    const id = basename(logPath, ".jsonl").split("_")[1] ?? "";
    const data = handoffData(sandbox.project, {
      session: { agent: "pi", id, directory: sandbox.project, logPath },
      parents,
    });
    store.save(data);
    parents = [data.id];
    logs.push(logPath);
  }
  const parse = async (): Promise<void> => {
    for (const log of logs) for (const line of readFileSync(log, "utf8").split("\n")) if (line) JSON.parse(line);
  };
  const ask = async (): Promise<void> => {
    const scope = { store, directory: sandbox.project, from: parents[0] };
    const answer = await recall(scope, { query: "why did we reject papaparse for the new API?" });
    if (!answer.includes("loads the whole file")) throw new Error(`Recall missed the passage: ${answer}`);
  };
  const [bare = 0, ours = 0] = await sideBySide(5, ...[parse, ask].map((task) => () => timed(task)));
  return {
    name: `recall over ${SESSIONS} sessions: against parsing their logs`,
    value: ours / bare,
    atMost: 3,
    detail: `${ms(ours)} against ${ms(bare)}, ${mb(logs.reduce((sum, log) => sum + readFileSync(log).length, 0))}`,
  };
}
