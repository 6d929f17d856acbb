import type { Json } from "../json.ts";

/** What the scripted model answers with. */
export interface Answer {
  text?: string;
  /** Sent only by the Chat Completions API. */
  thinking?: string;
  /** `namespace` is sent only by the Responses API. */
  calls?: { name: string; args: unknown; namespace?: string }[];
  cutOff?: boolean;
  /** Tokens. By default the input is a quarter of the request's size. */
  input?: number;
  cached?: number;
}

export type Full = Required<Omit<Answer, "thinking">> & Answer;

/** One provider API: how it streams an answer, and what it refuses. */
export interface Api {
  /** Tells its requests from those of the APIs after it in the table. */
  url: RegExp;
  conversation(body: Json): Json[];
  outputLimit(body: Json): number | undefined;
  /** Each rule that the request breaks, among false values. */
  broken(body: Json): (string | false)[];
  contentType?: string;
  stream(answer: Full): (string | Buffer)[];
}

export const OUTPUT_TOKENS = 20;
let lastId = 0;

/** Nine characters, as Mistral demands. */
export function nextId(): string {
  return String(++lastId).padStart(9, "0");
}

export function serverSentEvents(events: object[]): string[] {
  return events.map((event) => `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
}

export function hasPair(items: Json[], test: (before: Json, after: Json) => boolean): boolean {
  return items.slice(1).some((item, index) => test(items[index], item));
}

export function differ(calls: string[], results: string[]): boolean {
  return calls.toSorted().join() !== results.toSorted().join();
}

export function countKeys(body: Json, key: string): number {
  return JSON.stringify(body).split(`"${key}":{`).length - 1;
}
