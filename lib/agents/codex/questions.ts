import type { AnswerStep, CallStep } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText, jsonFields } from "../../core/text/fields.ts";
import { answerStep, tagged } from "../steps.ts";

const REPLY_TAG = "send_user_message_question_reply";

/** Questions to the user. One tool waits for its answers; the other's come later, as messages. */
export class Questions {
  private readonly open = new Map<string, { question: Fields; step: AnswerStep }>();

  /** None for any other tool. */
  stepsOf(call: CallStep): AnswerStep[] {
    if (call.tool === "request_user_input") return answered(call);
    if (call.tool !== "request_user_input_async") return [];
    return asList(asFields(call.input).questions).map(({ title, options }) => {
      const question = { question: title, options: textsOf(options).map((label) => ({ label })) };
      const step = answerStep(call.time, question, []);
      this.open.set(step.question, { question, step });
      return step;
    });
  }

  /** False if the message is no reply. A reply repeats the model's question, so it is not all the user's words. */
  takeReply(message: string): boolean {
    const body = message.startsWith(`<${REPLY_TAG}>`) ? tagged(message, REPLY_TAG) : undefined;
    for (const { question, answer } of asList([jsonFields(`{"all":${body}}`).all].flat())) {
      const asked = this.open.get(asText(question));
      if (asked) Object.assign(asked.step, answerStep(asked.step.time, asked.question, [asText(answer)]));
    }
    return body !== undefined;
  }
}

function answered({ input, output, endedAt, time }: CallStep): AnswerStep[] {
  const answers = asFields(jsonFields(output).answers);
  return asList(asFields(input).questions).map((question) => {
    const given = textsOf(asFields(answers[asText(question.id)]).answers)
      .filter((text) => text !== "None of the above")
      .map((text) => text.replace(/^user_note: /, ""));
    return answerStep(endedAt ?? time, question, given);
  });
}

function textsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.map(asText) : [];
}
