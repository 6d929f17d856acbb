import { type Revealed, type Scrub, scrubberFor } from "../text/redact.ts";
import { secretsInOutput } from "../text/secrets/outputs.ts";
import { questionRequest, secretsInAnswer, secretsInStatement } from "../text/secrets/questions.ts";
import {
  fileRequest,
  type Printer,
  printersOf,
  type Request,
  toolRequest,
  wordsBesideSecret,
} from "../text/secrets/requests.ts";
import { looksLikePassword } from "../text/secrets/values.ts";
import { printable } from "../text/text.ts";
import type { Action, AnswerStep, CallStep, Step } from "./record.ts";

/** Every piece of text in the steps that could hold a secret. */
export function* textsOf(steps: Step[]): Generator<string> {
  for (const step of steps) {
    if (step.kind === "user") yield* [step.words, step.attached];
    else if (step.kind === "answer") yield* [step.question, ...step.chosen, step.typed ?? ""];
    else if (step.kind === "call") yield* [step.output, ...stringsIn(step.input), ...step.actions.flatMap(reportedBy)];
    else yield step.text;
  }
}

/** What an action can have from its result, rather than from its arguments. */
function reportedBy(action: Action): string[] {
  if (action.kind === "todos") return action.items.map(({ text }) => text);
  return action.kind === "write" && action.diff ? [action.diff] : [];
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** A scrubber that knows every secret which the steps reveal, by its shape or because something asked for it. */
export function sessionScrubber(steps: Step[]): Scrub {
  return scrubberFor(textsOf(steps), revealedIn(steps));
}

/** Reads each call with its output, and each question with its answer. */
function* revealedIn(steps: Step[]): Generator<Revealed> {
  /** What waits for an answer: the agent's last words, or a prompt at the end of the last output. */
  let question = "";
  for (const step of steps) {
    if (step.kind === "user") {
      yield* answered(question, step.words);
      yield { text: step.words, values: secretsInStatement(printable(step.words)) };
    } else if (step.kind === "answer") yield* revealedByAnswer(step);
    else if (step.kind === "call")
      yield* step.actions.length > 0 ? revealedByActions(step) : revealedByTool(step, question);
    question = questionAfter(step) ?? question;
  }
}

function questionAfter(step: Step): string | undefined {
  if (step.kind === "reply") return step.text.trim() || undefined;
  if (step.kind === "user") return step.isAside ? undefined : "";
  if (step.kind !== "call") return undefined;
  const lastLine = step.output.slice(-200).trimEnd().split("\n").at(-1) ?? "";
  return /[:：]$/.test(lastLine) ? lastLine : "";
}

function* answered(question: string, text: string, atMost?: Request): Generator<Revealed> {
  const request = questionRequest(question);
  if (request) yield { text, values: secretsInAnswer(printable(text), atMost ?? request) };
}

function* revealedByAnswer({ question, typed, result, chosen }: AnswerStep): Generator<Revealed> {
  // A form's label is a question without a question mark.
  for (const text of [typed, result]) if (text) yield* answered(question.replace(/(?<=[\p{L})])$/u, ":"), text);
  // A model wrote the options, so only one that looks made up is a secret.
  for (const text of chosen) yield* answered(question, text, "maybe");
}

function* printed(text: string | undefined, printers: Printer[], script?: string): Generator<Revealed> {
  if (text && printers.some(({ request, template }) => request || template))
    yield { text, values: secretsInOutput(printable(text), printers, script) };
}

function* revealedByActions({ actions, output, result }: CallStep): Generator<Revealed> {
  for (const action of actions) {
    if (action.kind === "shell") {
      yield* printed(output, printersOf(action.script), action.script);
      yield { text: action.script, values: wordsBesideSecret(action.script).filter(looksLikePassword) };
    } else if (action.kind === "write") yield* printed(action.content, [{ request: fileRequest(action.path) }]);
    else if (action.kind === "read" && result.kind !== "failed")
      yield* printed(output, [{ request: fileRequest(action.path) }]);
  }
}

/** An unknown tool may fetch a secret, or type one at a prompt or into a field that its other arguments name. */
function* revealedByTool({ tool, input, output }: CallStep, prompt: string): Generator<Revealed> {
  const values = stringsIn(input);
  yield* printed(output, [{ request: toolRequest(tool, values) }], values.join(" ").slice(0, 1000));
  const { chars, text = chars, value = text } = Object(input);
  if (typeof value !== "string" || !/type|fill|stdin|send_?keys|input/i.test(tool)) return;
  const isPasswordField = values.some((other) => other !== value && /password/i.test(other));
  yield* answered(isPasswordField ? "Password:" : prompt, value);
}
