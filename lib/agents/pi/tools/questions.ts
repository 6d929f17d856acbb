import type { AnswerStep } from "../../../core/record/record.ts";
import { asFields, asList, asText, type Fields } from "../../../core/text/fields.ts";
import { firstText, type ToolCall } from "./tool-call.ts";

type Answer = Pick<AnswerStep, "question" | "chosen" | "typed">;

/**
 * What a tool asked the user, with the replies. A search also takes a question and gives an answer, so there must be
 * a sign of a person: they could cancel, pick an option or write their own.
 */
export function answersOf({ args, details }: ToolCall, output: string): Answer[] {
  const asked = Array.isArray(args.questions) ? asList(args.questions) : [{ ...details, ...args }];
  const isDialog =
    typeof details.cancelled === "boolean" ||
    typeof details.wasCustom === "boolean" ||
    (Array.isArray(details.options) && "answer" in details) ||
    /^(?:The )?user (?:selected|wrote|cancelled|declined|answered|has answered)\b/i.test(output);
  if (!isDialog) return [];

  const answers = asked.flatMap((item, index): Answer[] => {
    const question = firstText(item.question, Array.isArray(args.questions) && item.prompt);
    if (!question) return [];
    const reply = "answers" in details ? replyTo(item, index, asList(details.answers)) : soleReply(details, output);
    return [{ question, ...readReply(reply) }];
  });
  const note = firstText(details.globalNote);
  return note ? [...answers, { question: "A note on all of these questions", chosen: [], typed: note }] : answers;
}

function replyTo(item: Fields, index: number, replies: Fields[]): Fields {
  const isKeyed = (reply: Fields): boolean => ["id", "questionIndex", "question"].some((key) => key in reply);
  const matches = (reply: Fields, at: number): boolean => {
    if ("questionIndex" in reply) return reply.questionIndex === index;
    if (!isKeyed(reply)) return at === index;
    return "id" in reply ? reply.id === item.id : reply.question === item.question;
  };
  return replies.find(matches) ?? {};
}

function soleReply(details: Fields, output: string): Fields {
  if ("response" in details) return asFields(details.response);
  const [, verb, answer] = /^User (selected|wrote): (?:(?<=selected: )\d+\. )?(.+)/s.exec(output) ?? [];
  return { answer, wasCustom: verb === "wrote", ...details };
}

/** Only what is marked as typed counts as the user's words. */
function readReply(reply: Fields): Omit<Answer, "question"> {
  const text = firstText(reply.answer, reply.text, reply.label, reply.value);
  const isTyped = reply.wasCustom === true || reply.kind === "custom" || reply.kind === "freeform";
  const several = [reply.selected, reply.selections, reply.answer].find(Array.isArray)?.map(asText);
  const chosen = several ?? (isTyped ? [] : [text ?? ""]);
  const typed = [isTyped && text, asText(reply.notes), asText(reply.comment)].filter(Boolean).join("\n");
  return { chosen: chosen.filter(Boolean), typed: typed || undefined };
}
