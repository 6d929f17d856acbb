// What a successor knows after each way of moving on. docs/benchmark.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { groupBy } from "../../lib/core/text/group.ts";
import { after, cutOf, transcriptOf } from "./cuts.ts";
import { each, Models, Waiting } from "./models.ts";
import { hopQuestionsPrompt, questionsPrompt } from "./prompts.ts";
import { answer, askQuestions, grade, type Question, type Scored, summary } from "./score.ts";
import { SYSTEMS, type System, successorInput } from "./systems.ts";

const USAGE = `Usage: npm run fidelity -- FOLDER [--model provider/id] [--systems ${SYSTEMS}] SESSION@PERCENT…
SESSION@30,60,90 makes a hop at each of those points.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, systems: { type: "string", default: SYSTEMS.join() } },
});
const [folder, ...cuts] = positionals;
const systems = SYSTEMS.filter((system) => values.systems.split(",").includes(system));
if (!folder || cuts.length === 0 || !cuts.every((cut) => /^[\w-]+@\d+(?:,\d+)*$/.test(cut))) {
  console.error(USAGE);
  process.exit(2);
}
mkdirSync(folder, { recursive: true });
const models = new Models(folder, values.model);

async function measure(name: string): Promise<Scored[]> {
  const [session = "", points = ""] = name.split("@");
  const parts = points.split(",").map((to, index, all) => cutOf(session, Number(all[index - 1] ?? 0), Number(to)));
  const hasHops = parts.length > 1;
  const questions = (): Promise<Question[]> =>
    askQuestions(models, name, () =>
      hasHops ? hopQuestionsPrompt(parts.map(transcriptOf)) : questionsPrompt(parts.map(transcriptOf).join()),
    );
  const lastInput = async (system: System): Promise<string> => {
    let text = "";
    for (const [hop, part] of parts.entries())
      text = await successorInput(
        models,
        hasHops ? `${name}.hop${hop + 1}` : name,
        text ? after(text, part) : part,
        system,
      );
    return text;
  };

  const answered = await each<System, Omit<Scored, "grades">>(hasHops ? ["cold"] : systems, async (system) => {
    const [context] = await each<() => Promise<unknown>, unknown>([() => lastInput(system), questions], (step) =>
      step(),
    );
    const answers = await answer(models, `${name}.${system}`, String(context), await questions());
    return { system: hasHops ? `hop ${parts.length}` : system, size: String(context).length, answers };
  });
  const scored = await grade(models, name, await questions(), answered);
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
