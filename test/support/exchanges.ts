import type { Step } from "../../lib/core/record/record.ts";
import { sessionScrubber, textsOf } from "../../lib/core/record/texts.ts";
import { type RecordBuilder, record } from "./record-builder.ts";
import { madeUpSecrets } from "./redaction-cases.ts";

/**
 * A few steps of a session. ⟦A secret⟧ must go and «harmless text» must stay, both where it stands and in a later
 * sentence. ⟦0⟧ to ⟦4⟧ stand for random values.
 */
export type Exchange = (session: RecordBuilder) => RecordBuilder;

export const sh =
  (script: string, output = "", exitCode = 0): Exchange =>
  (session) =>
    session.bash(script, output, exitCode);
export const ps =
  (script: string, output = ""): Exchange =>
  (session) =>
    session.call("powershell", script, [{ kind: "shell", script, dialect: "powershell" }], { output });
export const read =
  (path: string, output: string): Exchange =>
  (session) =>
    session.read(path, output);
export const tool =
  (name: string, input: object, output = ""): Exchange =>
  (session) =>
    session.call(name, JSON.stringify(input), [], { input, output });
export const said =
  (words: string): Exchange =>
  (session) =>
    session.user(words);
export const asked =
  (question: string, reply: string): Exchange =>
  (session) =>
    session.assistant(question).user(reply);
export const form =
  (question: string, typed?: string, chosen: string[] = []): Exchange =>
  (session) =>
    session.step({ kind: "answer", question, typed, chosen });

export interface Score {
  secrets: number;
  harmless: number;
  leaked: string[];
  damaged: string[];
}

export function stepsOf(exchange: Exchange, seed: number): { steps: Step[]; secrets: string[]; harmless: string[] } {
  const random = madeUpSecrets(seed);
  const marked = JSON.stringify(exchange(record()).record.steps).replace(/⟦(\d)⟧/g, (_all, at) => `⟦${random[at]}⟧`);
  const within = (marks: RegExp): string[] => [
    ...new Set([...marked.matchAll(marks)].map(([, text]): string => JSON.parse(`"${text}"`))),
  ];
  return {
    steps: JSON.parse(marked.replace(/[⟦⟧«»]/g, "")),
    secrets: within(/⟦(.*?)⟧/g),
    harmless: within(/«(.*?)»/g),
  };
}

export function score(exchanges: Exchange[]): Score {
  const result: Score = { secrets: 0, harmless: 0, leaked: [], damaged: [] };
  for (const [at, exchange] of exchanges.entries()) {
    const { steps, secrets, harmless } = stepsOf(exchange, at + 1);
    const scrub = sessionScrubber(steps);
    const texts = [...new Set(textsOf(steps))].filter(Boolean);
    const places = (value: string) => [
      ...texts.filter((text) => text.includes(value)),
      `We went on with ${value} then.`,
    ];
    const describe = (value: string): string => `${value} in ${JSON.stringify(texts)}`;
    const leaks = (secret: string): boolean =>
      places(secret).some((text) => [secret.slice(0, 8), secret.slice(-8)].some((part) => scrub(text).includes(part)));
    result.secrets += secrets.length;
    result.harmless += harmless.length;
    result.leaked.push(...secrets.filter(leaks).map(describe));
    result.damaged.push(
      ...harmless.filter((value) => places(value).some((text) => !scrub(text).includes(value))).map(describe),
    );
  }
  return result;
}
