import { expect, it } from "vitest";
import { type Answer, type Author, draftStory } from "../../lib/draft/attempts.ts";
import type { ModelRequest } from "../../lib/draft/requests.ts";
import { STORY } from "../support/model-server.ts";
import { message, observed } from "../support/observed.ts";
import { session } from "../support/session-builder.ts";

const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const error = (errorMessage: string): Answer => ({
  kind: "message",
  message: message("", { stopReason: "error", errorMessage, usage }),
});
const GOOD: Answer = { kind: "message", message: message(STORY) };
const BAD: Answer = { kind: "message", message: message("ok") };
const TIMEOUT: Answer = { kind: "timeout", seconds: 1 };
const OVERFLOW = error("prompt is too long: 9000 tokens > 8000 maximum");
const alignment = { messages: [], contextTokens: 1000, splice: () => undefined };

async function draft(answers: Answer[], overrides: Partial<Author> = {}) {
  const builder = session();
  for (let turn = 0; turn < 200; turn++) builder.user(`Request ${turn}`).assistant("A long reply. ".repeat(50));
  const requests: ModelRequest[] = [];
  const pauses: number[] = [];
  const result = await draftStory(observed(builder), "", {
    limits: { contextWindow: 200_000, maxTokens: 8000, digestTokens: 24_000 },
    frugal: false,
    ask: async (request) => answers[requests.push(request) - 1] ?? GOOD,
    pause: async (ms) => void pauses.push(ms),
    mayRetry: () => true,
    ...overrides,
  });
  return { path: `${requests.map((request) => request.route).join(" ")} => ${result.route}`, requests, pauses };
}

it.each([
  [[GOOD], { alignment }, "aligned => aligned"],
  [[GOOD], { alignment: { ...alignment, contextTokens: 195_000 } }, "digest => digest"],
  [[BAD, GOOD], { alignment }, "aligned digest => digest"],
  [[BAD, BAD], { alignment }, "aligned digest => facts"],
  [[{ kind: "unsent" } as Answer, BAD, GOOD], { alignment }, "aligned digest digest => digest"],
  [[error("401 invalid key")], { alignment }, "aligned => facts"],
  [[error("400 bad field")], { alignment }, "aligned digest => digest"],
  [[error("500")], {}, "digest => facts"],
  [[OVERFLOW, OVERFLOW, OVERFLOW], {}, "digest digest digest => facts"],
  [[TIMEOUT, TIMEOUT], {}, "digest digest => facts"],
  [[TIMEOUT], { mayRetry: () => false }, "digest => facts"],
  [[BAD], { frugal: true }, "digest => facts"],
  [[TIMEOUT], { frugal: true }, "digest digest => digest"],
])("follows the rules for attempts (%#)", async (answers, overrides, path) => {
  expect((await draft(answers, overrides)).path).toBe(path);
});

it("halves the request on overflow", async () => {
  const [first = 0, second = 0] = (await draft([OVERFLOW])).requests.map(
    (request) => JSON.stringify(request.context).length,
  );
  expect(second).toBeLessThan(first * 0.55);
});

it("waits five seconds after a timeout", async () => {
  expect((await draft([TIMEOUT])).pauses).toEqual([5000]);
});
