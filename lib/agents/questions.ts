import type { AnswerStep } from "../core/record/record.ts";
import { asFields, asList, asText, type Fields, jsonFields } from "../core/text/fields.ts";
import { firstText, nameWords, type ToolCall, unplaced } from "./steps.ts";

export type Answer = Pick<AnswerStep, "question" | "chosen" | "typed" | "result">;

const ASKS_PERSON = / (?:ask (?:the )?(?:user|human)|questionnaire|(?:user|human) (?:input|questions?)) /;
const NAMES_USER = /^(?:The )?user (?:selected|wrote|chose|cancell?ed|declined|dismissed|answered|has answered)\b/i;
const NO_ANSWER =
  /^(?:(?:the )?user (?:cancell?ed|declined|dismissed|skipped|did(?: not|n't) (?:answer|respond)|doesn't want)|no (?:answer|response)\b|\(?(?:cancell?ed|dismissed|skipped|timed out)\)?\.?$)/i;
const MAX_RESULT = 2000;

/** The answer to one question of an agent's own tool. Text that is not the label of an option was typed. */
export function answerStep(time: number | undefined, question: Fields, given: string[]): AnswerStep {
  const labels = optionLabels(question);
  const chosen = given.filter((answer) => labels.includes(answer));
  const typed = given.filter((answer) => answer && !labels.includes(answer)).join("\n") || undefined;
  return { kind: "answer", ...unplaced(time), question: asText(question.question), chosen, typed };
}

export function optionLabels({ options }: Fields): string[] {
  return Array.isArray(options) ? options.map((option) => firstText(option, asFields(option).label) ?? "") : [];
}

/** Several choices come joined by commas, with any typed text last. A label may hold a comma too. */
export function splitChoices(answer: string, question: Fields): string[] {
  const labels = question.multiSelect ? optionLabels(question).sort((a, b) => b.length - a.length) : [];
  const first = labels.find((label) => `${answer}, `.startsWith(`${label}, `));
  return first ? [first, ...splitChoices(answer.slice(first.length + 2), question)] : [answer];
}

/** If no answer could be read at all, each question quotes the tool's output, unless that says there was none. */
export function orQuoting<T extends Answer>(answers: T[], output: string): T[] {
  const result = output.trim().slice(0, MAX_RESULT);
  if (!result || NO_ANSWER.test(result) || answers.some(({ chosen, typed }) => chosen.length > 0 || typed))
    return answers;
  return answers.map((answer) => ({ ...answer, result }));
}

/** The answers in the result of an extension's or MCP server's tool. None if the tool did not ask a person. */
export function toolAnswers(call: ToolCall, output: string): Answer[] {
  const { args } = call;
  if (!(args.questions ?? args.question ?? call.details.question)) return [];
  const details = Object.keys(call.details).length > 0 ? call.details : jsonFields(output);
  const isList = Array.isArray(args.questions);
  const items = Array.isArray(args.questions)
    ? args.questions.map((item) => (typeof item === "string" ? { question: item } : asFields(item)))
    : [{ ...details, ...args }];
  if (!asksPerson({ ...call, details }, items, output)) return [];

  const answers = items.flatMap((item, index): Answer[] => {
    const question = firstText(item.question, isList && item.prompt, isList && item.title);
    if (!question) return [];
    const replies = details.answers ?? details.responses;
    const reply = replies ? replyTo({ ...item, question }, index, replies) : soleReply(details, output);
    return [{ question, ...readReply(reply, item) }];
  });
  const note = firstText(details.globalNote);
  if (note) return [...answers, { question: "A note on all of these questions", chosen: [], typed: note }];
  return details.cancelled === true ? answers : orQuoting(answers, output);
}

/** A search also takes a question and gives an answer, so there must be a sign of a person. */
function asksPerson({ name, details }: ToolCall, items: Fields[], output: string): boolean {
  const words = nameWords(name);
  return (
    typeof details.cancelled === "boolean" ||
    typeof details.wasCustom === "boolean" ||
    (Array.isArray(details.options) && "answer" in details) ||
    ASKS_PERSON.test(words) ||
    NAMES_USER.test(output) ||
    items.some((item) => asText(item.question) in asFields(details.answers)) ||
    (/ (?:ask|questions?) /.test(words) && items.some((item) => optionLabels(item).length > 0))
  );
}

/** `replies` is a list, or an object whose keys are the questions, their ids or their places. */
function replyTo(item: Fields, index: number, replies: unknown): unknown {
  if (!Array.isArray(replies)) {
    const keys = [item.question, item.id, item.header, item.label, index].map(String);
    return new Map(Object.entries(asFields(replies))).get(keys.find((key) => key in asFields(replies)) ?? "");
  }
  const place = asList(replies).findIndex((reply, at) => {
    if ("questionIndex" in reply) return reply.questionIndex === index;
    const id = reply.id ?? reply.questionId;
    if (id !== undefined && item.id !== undefined) return id === item.id;
    return "question" in reply ? reply.question === item.question : at === index;
  });
  return replies[place];
}

function soleReply(details: Fields, output: string): unknown {
  if ("response" in details) return details.response;
  const [, verb, answer] = /^User (selected|wrote): (?:(?<=selected: )\d+\. )?(.+)/s.exec(output) ?? [];
  return { answer, wasCustom: verb === "wrote", ...details };
}

/** Only text that is marked as typed, or a bare text that is none of the options, counts as the user's words. */
function readReply(value: unknown, item: Fields): Pick<Answer, "chosen" | "typed"> {
  if (typeof value === "boolean") return { chosen: [value ? "yes" : "no"] };
  if (typeof value === "number") return { chosen: [String(value)] };
  if (typeof value === "string" || Array.isArray(value)) {
    const [given, labels] = [[value].flat().map(asText).filter(Boolean), optionLabels(item)];
    const values = asList(item.options).map((option) => option.value);
    const isOption = (text: string): boolean =>
      labels.length === 0 || values.includes(text) || labels.some((label) => text.includes(label));
    return { chosen: given.filter(isOption), typed: given.filter((text) => !isOption(text)).join("\n") || undefined };
  }
  const reply = asFields(value);
  const text = firstText(reply.answer, reply.text, reply.label, reply.value, reply.selected, reply.choice);
  const isTyped = reply.wasCustom === true || reply.kind === "custom" || reply.kind === "freeform";
  const several = [reply.selected, reply.selections, reply.answers, reply.answer].find(Array.isArray)?.map(asText);
  const chosen = several ?? (isTyped ? [] : [text ?? ""]);
  const typed = [isTyped && text, asText(reply.notes), asText(reply.comment)].filter(Boolean).join("\n");
  return { chosen: chosen.filter(Boolean), typed: typed || undefined };
}

/** `toolAnswers` as steps, for a reader whose tools return only text. */
export function toolAnswerSteps(time: number | undefined, name: string, args: Fields, output: string): AnswerStep[] {
  const answers = toolAnswers({ name, args, details: {} }, output);
  return answers.map((answer) => ({ kind: "answer", ...unplaced(time), ...answer }));
}
