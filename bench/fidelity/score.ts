import { createHash } from "node:crypto";
import { z } from "zod";
import type { Models } from "./models.ts";
import { answersPrompt, gradesPrompt } from "./prompts.ts";

const QUESTIONS = z.array(z.object({ kind: z.string(), question: z.string(), answer: z.string() }));
export type Question = z.infer<typeof QUESTIONS>[number];

export interface Answered {
  system: string;
  size: number;
  answers: string[];
}

export interface Scored extends Answered {
  /** One for each question: 1, 0.5, 0, or -1 for a contradiction, which scores as 0. */
  grades: number[];
  /** The kind of each question. */
  kinds: string[];
}

export async function askForList<T>(
  models: Models,
  name: string,
  schema: z.ZodType<T>,
  prompt: () => string,
): Promise<T> {
  const reply = await models.ask(name, async () => prompt());
  try {
    return schema.parse(JSON.parse(reply.slice(reply.indexOf("["), reply.lastIndexOf("]") + 1)));
  } catch (cause) {
    throw new Error(`${name}.out.md is not the JSON list that was asked for. Delete it and run this again.`, { cause });
  }
}

export async function askQuestions(models: Models, name: string, prompt: () => string): Promise<Question[]> {
  return askForList(models, `${name}.questions`, QUESTIONS, prompt);
}

export async function answer(models: Models, name: string, context: string, questions: Question[]): Promise<string[]> {
  const asked = questions.map(({ question }) => question);
  const schema = z.array(z.string()).length(questions.length);
  return askForList(models, `${name}.answer`, schema, () => answersPrompt(context, asked));
}

export async function grade(models: Models, name: string, questions: Question[], all: Answered[]): Promise<Scored[]> {
  const hash = (text: string): string => createHash("sha256").update(text).digest("hex");
  const orders = questions.map(({ question }) =>
    all.toSorted((a, b) => hash(question + a.system).localeCompare(hash(question + b.system))),
  );
  const rows = questions.map(({ question, answer: reference }, row) => ({
    question,
    reference,
    answers: orders[row]?.map(({ answers }) => answers[row] ?? "") ?? [],
  }));
  const schema = z.array(z.array(z.number()).length(all.length)).length(questions.length);
  const grades = await askForList(models, `${name}.grade`, schema, () => gradesPrompt(rows));
  return all.map((one) => ({
    ...one,
    kinds: questions.map(({ kind }) => kind),
    grades: orders.map((order, row) => grades[row]?.[order.indexOf(one)] ?? 0),
  }));
}

export function summary(system: string, scored: Scored[]): string {
  const percent = (group: Scored[], kind?: string): string => {
    const grades = group.flatMap((one) => one.grades.filter((_, at) => !kind || one.kinds[at] === kind));
    return `${((grades.reduce((sum, value) => sum + Math.max(0, value), 0) / grades.length) * 100).toFixed(1)}%`;
  };
  const grades = scored.flatMap((one) => one.grades);
  const cuts = scored.map((one) => `${percent([one])} of ${one.size}`).join(", ");
  return [
    `${system.padEnd(14)} ${percent(scored)} on ${grades.length} questions`,
    `early ${percent(scored, "early")}`,
    `needed next ${percent(scored, "next")}`,
    `${grades.filter((value) => value < 0).length} contradictions (by cut, with characters: ${cuts})`,
  ].join(", ");
}
