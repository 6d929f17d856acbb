import type { AnswerStep, CallStep, Result } from "../../core/record/record.ts";
import { asFields, asList, asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { answerStep, orQuoting, toolAnswerSteps } from "../questions.ts";
import { tagged } from "../steps.ts";

export type Outcome = Pick<CallStep, "output" | "result">;

const HEADER =
  /^(?:(?:Chunk ID|Wall time|Process (?:exited|running)|Original token count|Exit code|Total output lines|Duration)\b.*\n)+Output:\n?/;
const ABORTED = /^(?:Wall time: .*\n)?(?:[\w ]{0,30} )?aborted(?: by user.*)?$/;
const REFUSED = /^[^\n]{0,600}(?:rejected by user|Rejected\(|patch rejected|rejected: |blocked by|approval policy)/i;

/** From the output of a command or a patch. Only Codex's own header counts, not what the command printed. */
export function outcomeOf(text: string): Outcome {
  const header = HEADER.exec(text)?.[0];
  if (header === undefined) return bareOutcome(text);
  const output = text.slice(header.length);
  const jobId = /^Process running with session ID (\d+)/m.exec(header)?.[1];
  if (jobId) return { output, result: running(jobId) };
  const code = /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(header)?.[1];
  if (code !== undefined) return { output, result: exited(Number(code)) };
  // A patch that was given as a command has two headers.
  return HEADER.test(output) ? outcomeOf(output) : { output, result: { kind: "unknown" } };
}

function bareOutcome(text: string): Outcome {
  const wrapped = jsonFields(text);
  const code = asNumber(asFields(wrapped.metadata).exit_code);
  if (code !== undefined) return { output: asText(wrapped.output), result: exited(code) };
  if (wasAborted(text)) return { output: "", result: { kind: "interrupted" } };
  if (text.startsWith("Success.")) return { output: text, result: { kind: "ok" } };
  if (REFUSED.test(text)) return { output: text, result: { kind: "blocked" } };
  const inSandbox = /^(?:failed in sandbox|\w+ failed).{0,600}?exit[_ ]code:? (-?\d+)/.exec(text)?.[1];
  return { output: text, result: inSandbox ? exited(Number(inSandbox)) : { kind: "failed" } };
}

export function wasAborted(text: string): boolean {
  return text.length < 200 && ABORTED.test(text.trim());
}

/** From a `CommandExecution` item or an `exec_command_end` event. */
export function executionOutcome({ aggregated_output, exit_code, status }: Fields): Outcome {
  const code = asNumber(exit_code);
  const result: Result = code === undefined ? { kind: status === "failed" ? "failed" : "unknown" } : exited(code);
  return { output: asText(aggregated_output), result: status === "declined" ? { kind: "blocked" } : result };
}

export function exited(exitCode: number): Result {
  // Codex gives -1 to a process that it ended itself.
  if (exitCode === -1) return { kind: "interrupted" };
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

export function running(jobId: string | undefined): Result {
  return { kind: "running", jobId, endsWithSession: true };
}

/** Commands that outlast their call. What `write_stdin` later gets from one belongs to the call that started it. */
export class Processes {
  private readonly started = new Map<string | undefined, CallStep>();
  /** Those whose whole output an event has given. */
  private readonly reported = new Set<CallStep>();
  /** Those that the current turn has polled. */
  readonly polled = new Set<CallStep>();

  /** From the call's own output. */
  settle(call: CallStep, outcome: Outcome, time: number | undefined): void {
    if (outcome.result.kind === "running") this.started.set(outcome.result.jobId, call);
    if (!this.reported.has(call)) Object.assign(call, outcome, { endedAt: time });
  }

  report(call: CallStep, { output, result }: Outcome, time: number | undefined): void {
    Object.assign(call, { output: output || call.output, result, endedAt: time });
    this.reported.add(call);
  }

  withId(id: unknown): CallStep | undefined {
    const call = this.started.get(String(id));
    return call?.result.kind === "running" ? call : undefined;
  }

  /** False if the process is not one that we saw start. */
  poll({ input }: CallStep, { output, result }: Outcome, time: number | undefined): boolean {
    const { session_id, chars } = asFields(input);
    const call = this.started.get(String(session_id));
    if (call?.result.kind !== "running") return call !== undefined;
    // Codex itself answered: the process is gone, or takes no input.
    if (result.kind === "failed" && result.exitCode === undefined) {
      if (/unknown (?:process|session)/i.test(output)) call.result = { kind: "unknown" };
      return true;
    }
    this.polled.add(call);
    call.output += output;
    if (result.kind === "running" || result.kind === "interrupted") return true;
    call.result = String(chars).includes("\x03") ? { kind: "interrupted" } : result;
    call.endedAt = time;
    return true;
  }
}

const REPLY_TAG = "send_user_message_question_reply";

/** Questions to the user. One tool waits for its answers; the other's come later, as messages. */
export class Questions {
  private readonly open = new Map<string, { question: Fields; step: AnswerStep }>();

  /** None for a tool that asks nothing. */
  stepsOf(call: CallStep): AnswerStep[] {
    if (call.tool === "request_user_input") return answered(call);
    if (call.tool !== "request_user_input_async")
      return call.result.kind === "ok"
        ? toolAnswerSteps(call.endedAt, call.tool, asFields(call.input), call.output)
        : [];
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
  const { answers } = jsonFields(output);
  const steps = asList(asFields(input).questions).map((question) => {
    const reply = asFields(answers)[asText(question.id)];
    const given = textsOf([asFields(reply).answers ?? reply].flat())
      .filter((text) => text !== "None of the above")
      .map((text) => text.replace(/^user_note: /, ""));
    return answerStep(endedAt ?? time, question, given);
  });
  return answers || wasAborted(output) ? steps : orQuoting(steps, output);
}

function textsOf(list: unknown): string[] {
  return Array.isArray(list) ? list.map(asText) : [];
}
