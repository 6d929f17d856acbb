import { expect, it } from "vitest";
import { type Answer, draftStory, type StoryWriter } from "../../lib/core/story/attempts.ts";
import type { ModelRequest } from "../../lib/core/story/requests.ts";
import { STORY } from "../support/model-server.ts";
import { message, storyInput } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const error = (cause: string, of = "refused") => ({ kind: "error", cause, of }) as Answer;
const GOOD: Answer = { kind: "reply", reply: message(STORY) };
const BAD: Answer = { kind: "reply", reply: message("ok") };
const TIMEOUT: Answer = { kind: "timeout", cause: "timed out" };
const OVERFLOW = error("prompt is too long", "overflow");
const cached = { tokens: 1000 };

async function draft(answers: Answer[], overrides: Partial<StoryWriter> = {}, brief = false) {
  const builder = record();
  for (let turn = 0; turn < 200; turn++) builder.user(`Request ${turn}`).assistant("A long reply. ".repeat(50));
  const requests: ModelRequest[] = [];
  const pauses: number[] = [];
  const result = await draftStory(
    { ...storyInput(builder), brief },
    {
      limits: { contextWindow: 200_000, maxTokens: 8000, digestTokens: 24_000 },
      retryOnlyTimeouts: false,
      ask: async (request) => answers[requests.push(request) - 1] ?? GOOD,
      pause: async (ms) => void pauses.push(ms),
      mayRetry: () => true,
      ...overrides,
    },
  );
  return {
    path: `${requests.map((request) => request.route).join(" ")} => ${result.kind === "written" ? result.route : "facts"}`,
    requests,
    pauses,
  };
}

it.each([
  [[GOOD], { cached }, "aligned => aligned"],
  [[GOOD], { cached: { tokens: 195_000 } }, "digest => digest"],
  [[BAD, GOOD], { cached }, "aligned digest => digest"],
  [[BAD, BAD], { cached }, "aligned digest => facts"],
  [[{ kind: "unsent" } as Answer, BAD, GOOD], { cached }, "aligned digest digest => digest"],
  [[error("401 invalid key", "login")], { cached }, "aligned => facts"],
  [[error("429 resets in 3 hours", "exhausted")], { cached }, "aligned => facts"],
  [[error("400 bad field")], { cached }, "aligned => facts"],
  [[error("429", "busy")], { cached }, "aligned => facts"],
  [[error("503", "down")], { cached }, "aligned digest => digest"],
  [[error("500 roles must alternate", "template")], { cached }, "aligned digest => digest"],
  [[OVERFLOW], { cached }, "aligned digest => digest"],
  [[{ ...TIMEOUT, wasSilent: true }], { cached }, "aligned => facts"],
  [[GOOD], { cached: { ...cached, isWorthUsing: () => false } }, "digest => digest"],
  [[error("500")], {}, "digest => facts"],
  [[OVERFLOW, OVERFLOW, OVERFLOW], {}, "digest digest digest => facts"],
  [[TIMEOUT, TIMEOUT], {}, "digest digest => facts"],
  [[TIMEOUT], { mayRetry: () => false }, "digest => facts"],
  [[BAD], { retryOnlyTimeouts: true }, "digest => facts"],
  [[TIMEOUT], { retryOnlyTimeouts: true }, "digest digest => digest"],
])("follows the rules for attempts (%#)", async (answers, overrides, path) => {
  expect((await draft(answers, overrides)).path).toBe(path);
});

it("halves the request on overflow", async () => {
  const [first = 0, second = 0] = (await draft([OVERFLOW])).requests.map((request) => JSON.stringify(request).length);
  expect(second).toBeLessThan(first * 0.55);
});

it("waits five seconds after a timeout", async () => {
  expect((await draft([TIMEOUT])).pauses).toEqual([5000]);
});

it.each([
  ["after a reply that was cut off", [{ kind: "reply", reply: { text: STORY, end: "cutOff" } } as Answer], 8000],
  ["after a reply that we stopped", [{ kind: "tooLong", cause: "cut off" } as Answer], 8000],
  ["of a model whose replies are short", [], 2048],
])("asks for the short story %s", async (_when, answers, maxTokens) => {
  const limits = { contextWindow: 200_000, maxTokens, digestTokens: 24_000 };
  const [usual] = (await draft([])).requests;
  const [short] = (await draft([], {}, true)).requests;
  expect(short?.instruction).not.toBe(usual?.instruction);
  expect((await draft(answers, { limits })).requests.at(-1)?.instruction).toBe(short?.instruction);
});
