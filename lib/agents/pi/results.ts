import type { AnswerStep, Result } from "../../core/record/record.ts";
import { asFields, asList, asText, type Fields } from "../../core/text/fields.ts";
import { firstText, type ToolCall } from "./tools.ts";

/** Pi's shell tools end a failure with this line. A command can print the same words, but not after it. */
const PI_STATUS =
  /^Command (?:exited with code (-?\d+)|aborted|terminated without an exit code|timed out after [\d.]+ seconds(?:\. The shell exited with code (\d+) .*)?)$/;
const OTHER_STATUS = /^[[(]?(?:(?:process|command) exited with code|exit (?:code|status)):? (-?\d+)[\])]?\.?$/i;
const NEVER_STARTED = /^(?:Tool execution was blocked$|Tool call "[^"]*" was not executed)/;

const STATUSES: [RegExp, Result["kind"]][] = [
  [/^(?:running|started|pending|queued|background|terminating|terminate_timeout)$/, "running"],
  [/^(?:aborted|killed|stopped|cancell?ed|timeout|timed[ _-]?out|paused)$/, "interrupted"],
  [/^(?:error|failed|failure|crash(?:ed)?)$/, "failed"],
  [/^(?:blocked|denied|rejected|approval-\w+)$/, "blocked"],
  [/^(?:completed?|success|succeeded|done|ok)$/, "ok"],
  [/^(?:unknown|exited)$/, "unknown"],
];

export interface Outcome {
  result: Result;
  /** Without the tool's own status line. */
  output: string;
}

/** What `status` and `exitCode` fields say, if there are any. Where they disagree, the worse one counts. */
export function statedResult(fields: Fields): Result | undefined {
  const status = asText(fields.status).toLowerCase();
  const kind = STATUSES.find(([pattern]) => pattern.test(status))?.[1];
  const code = [fields.exitCode, fields.exit_code].find((value) => typeof value === "number");
  if (code === undefined || kind === "running" || kind === "interrupted") return kind && { kind };
  return code === 0 && kind === "failed" ? { kind } : exited(code);
}

function exited(exitCode: number): Result {
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

/** For a tool that runs no command. One that looks up a build may well say "failed" or "running" of that build. */
export function toolOutcome(output: string, isError: boolean, details: Fields, hasActions: boolean): Outcome {
  if (isError) return { output, result: { kind: NEVER_STARTED.test(output) ? "blocked" : "failed" } };
  const stated = hasActions || details.status === "error" ? statedResult(details) : undefined;
  const fallback: Result = { kind: details.isError === true ? "failed" : "ok" };
  return { output, result: stated && stated.kind !== "ok" ? stated : fallback };
}

/** `isPis` is true for Pi's own shell tools, which always mark a failure as an error. */
export function commandOutcome(text: string, isError: boolean, details: Fields, isPis: boolean): Outcome {
  const printed = isError || !isPis ? statusLine(text, isError) : undefined;
  const results = [statedResult(details), printed?.result].filter((result) => result !== undefined);
  const output = printed?.output ?? text;
  const bad = results.find(({ kind }) => kind !== "ok");
  if (bad) return { output, result: bad };
  return isError && !printed ? toolOutcome(output, true, {}, true) : { output, result: { kind: "ok" } };
}

function statusLine(text: string, isError: boolean): Outcome | undefined {
  const trimmed = text.trimEnd();
  const lastAt = trimmed.lastIndexOf("\n") + 1;
  const [last, rest] = [trimmed.slice(lastAt), trimmed.slice(0, lastAt).trimEnd()];
  const [own, code, shellCode] = PI_STATUS.exec(last) ?? [];
  const ownCode = code ?? shellCode;
  if (own) return { output: rest, result: ownCode ? exited(Number(ownCode)) : { kind: "interrupted" } };

  const first = trimmed.split("\n", 1)[0] ?? "";
  const [opening, closing] = [first, last].map((line) => Number(OTHER_STATUS.exec(line.trim())?.[1]));
  if (opening) return { output: trimmed.slice(first.length).trimStart(), result: exited(opening) };
  // Without the error mark, a last line like this is as likely the script's own `echo`.
  return closing && (isError || /^[[(]/.test(last)) ? { output: rest, result: exited(closing) } : undefined;
}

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
