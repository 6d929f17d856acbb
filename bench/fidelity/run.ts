// What a successor knows after each way of moving on. docs/benchmark.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { RECALL } from "../../lib/app/recall-tool.ts";
import { groupBy } from "../../lib/core/text/group.ts";
import { clipEnd } from "../../lib/core/text/text.ts";
import { CUT_NAME, type Cut, cutNamed, transcriptOf } from "./cuts.ts";
import { each, Models, Waiting } from "./models.ts";
import { queriesPrompt, questionsPrompt, staleRulesPrompt } from "./prompts.ts";
import {
  type Answered,
  answer,
  askForList,
  askQuestions,
  grade,
  type Question,
  type Scored,
  summary,
} from "./score.ts";
import { lastHandoff, recalled } from "./systems.ts";

const SYSTEMS = ["compaction", "handoff", "facts", "recall"];
const USAGE = `Usage: npm run fidelity -- FOLDER [--model provider/id] [--systems ${SYSTEMS}] CUT…
A cut is SESSION@c1 (its first compaction), SESSION@70 (70% of it) or SESSION@chain (six sessions).`;
/** In characters, for the model that writes the questions: of each call, and of what happened next. */
const SHOWN = { call: 900, next: 70_000 };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, systems: { type: "string", default: SYSTEMS.join() } },
});
const [folder, ...cuts] = positionals;
if (!folder || cuts.length === 0 || !cuts.every((cut) => CUT_NAME.test(cut))) {
  console.error(USAGE);
  process.exit(2);
}
mkdirSync(folder, { recursive: true });
const models = new Models(folder, values.model);

/** Asks for the replies of all these steps at once. */
async function together(steps: (() => Promise<unknown>)[]): Promise<void> {
  await each(steps, (step) => step());
}

/** All that the successor has. */
async function contextOf(
  system: string,
  name: string,
  cut: Cut,
  questions: () => Promise<Question[]>,
): Promise<string> {
  if (system === "compaction") return cut.anchor ?? "";
  const handoff = await lastHandoff(models, name, cut, system !== "facts");
  if (system !== "recall") return handoff.text;
  const asked = (await questions()).map(({ question }) => question);
  const schema = z.array(z.array(z.string()).max(2)).length(asked.length);
  const queries = await askForList(models, `${name}.queries`, schema, () =>
    queriesPrompt(handoff.text, asked, RECALL.description),
  );
  return `${handoff.text}\n\n${recalled(cut, handoff, queries.flat())}`;
}

async function reportStaleRules(name: string, cut: Cut): Promise<void> {
  const { items } = await lastHandoff(models, name, cut, true);
  const rules = items.flatMap(({ kind, state, text }) => (kind === "rule" && state === "active" ? [text] : []));
  const talk = cut.parts
    .flatMap(({ steps }) => steps)
    .filter((step) => step.kind === "user" || (step.kind === "reply" && step.end === "done"));
  const stale = await askForList(models, `${name}.stale`, z.array(z.number()), () =>
    staleRulesPrompt(transcriptOf(talk), rules),
  );
  console.log(`${name}: ${stale.length} of ${rules.length} rules are stale`);
}

async function measure(cutName: string): Promise<Scored[]> {
  const name = cutName.replaceAll("/", "-");
  const cut = await cutNamed(cutName, models.folder);
  const isChain = cut.parts.length > 1;
  const systems = SYSTEMS.filter((system) => values.systems.split(",").includes(system))
    .filter((system) => system !== "compaction" || cut.anchor)
    .filter((system) => system !== "recall" || isChain);
  const session = transcriptOf(
    cut.parts.flatMap(({ steps }) => steps),
    SHOWN.call,
  );
  const questions = (): Promise<Question[]> =>
    askQuestions(models, name, () => questionsPrompt(session, clipEnd(transcriptOf(cut.next, SHOWN.call), SHOWN.next)));

  const answered: Answered[] = [];
  const answerFrom = async (system: string): Promise<void> => {
    const context = await contextOf(system, name, cut, questions);
    const answers = await answer(models, `${name}.${system}`, context, await questions());
    answered.push({ system: isChain ? `sixth ${system}` : system, size: context.length, answers });
  };
  await together([questions, ...systems.map((system) => () => answerFrom(system))]);
  const graded = async (): Promise<Scored[]> => grade(models, name, await questions(), answered);
  await together(isChain ? [graded, () => reportStaleRules(name, cut)] : [graded]);
  const scored = await graded();
  writeFileSync(join(models.folder, `${name}.scores.json`), JSON.stringify(scored, undefined, 1));
  return scored;
}

try {
  const scored = (await each(cuts, measure)).flat();
  for (const [system, group] of groupBy(scored, (one) => one.system)) console.log(summary(system, group));
} catch (error) {
  if (!(error instanceof Waiting)) throw error;
  const inputs = [...new Set(error.message.split("\n"))].join("\n");
  console.log(`Answer each of these in a NAME.out.md beside it, and run this again:\n${inputs}`);
  process.exitCode = 1;
}
