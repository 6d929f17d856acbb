import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { expect, it } from "vitest";
import { isCacheWorthUsing } from "../../lib/hosts/pi/model/cache.ts";

const SIZES = { instruction: 10_500, digest: () => 84_000, digestTokens: 24_000, bytesPerToken: 3.5 };
const FREE = { input: 0, cacheRead: 0 };

function usesCache(rates: object, tokens: number, { id = "m", messages = [] as unknown[], sentTokens = tokens } = {}) {
  const model = { id, cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0, ...rates } } as Model<Api>;
  return isCacheWorthUsing(
    model,
    { tokens, sentTokens, sentBytes: tokens * 4, messages: messages as Message[] },
    SIZES,
  );
}

/** A user's message, and replies with thinking, each given as its input and the cached part of that. */
function run(...replies: number[][]) {
  const content = [{ type: "thinking", thinking: "Hm." }];
  const usage = ([all = 0, cacheRead = 0]) => ({ input: all - cacheRead, cacheRead, cacheWrite: 0 });
  return [
    { role: "user" },
    ...replies.map((reply) => ({ role: "assistant", model: "m", content, usage: usage(reply) })),
  ];
}

it.each([
  [{}, 400_000, true],
  [{}, 500_000, false],
  [{ cacheRead: 3 }, 88_000, false],
  [{ cacheRead: 3 }, 40_000, true],
  [{ cacheRead: 1.5 }, 88_000, true],
  [{ cacheRead: 1.5 }, 100_000, false],
  [{ cacheRead: 0 }, 88_000, false],
  [{ input: 0, cacheRead: 0 }, 900_000, true],
  [{ tiers: [{ inputTokensAbove: 200_000, input: 6, output: 30, cacheRead: 0.6, cacheWrite: 0 }] }, 250_000, false],
])("with the rates %j and %i tokens, the cache is used: %s", (rates, tokens, expected) => {
  expect(usesCache(rates, tokens)).toBe(expected);
});

it("pays in full for what came after the last request", () => {
  expect(usesCache({}, 100_000, { sentTokens: 50_000 })).toBe(false);
});

const DROP = `claude-haiku-4-5 anthropic/claude-sonnet-4.5 claude-opus-4-1-20250805 claude-sonnet-4-20250514 gpt-5 gpt-5-mini
  gpt-5-2025-08-07 openai/gpt-5.5 gpt-5.1-codex o3 openai/o4-mini gpt-oss:20b Qwen3-32B-Q4_K_M.gguf qwen3:8b qwen3.5-9b deepseek-r1`;
const KEEP =
  "claude-opus-4-5 claude-sonnet-4.6 claude-opus-5 gpt-5.6 gpt-5-6 gpt-5.10 gpt-6 qwen3.6-plus gemini-3-pro m";

it.each([[{}], [FREE]])("takes excerpts after a long run whose thinking the model drops, at the rates %j", (rates) => {
  const messages = run([10_000], [200_000]);
  const cached = `${DROP} ${KEEP}`.split(/\s+/).filter((id) => usesCache(rates, 200_000, { id, messages }));
  expect(cached.join(" ")).toBe(KEEP);
});

it("takes the cheaper request after a short run, with no allowance for the whole conversation", () => {
  const after = (start: number) => usesCache(FREE, 200_000, { id: "qwen3", messages: run([start], [200_000]) });
  expect([after(190_000), after(170_000)]).toEqual([true, false]);
});

it.each([
  ["dropped the run", 10_000, false],
  ["kept the run", 30_000, true],
  ["had expired", 0, true],
])("learns from a cache that %s, whatever the model is called", (_what, cached, expected) => {
  const messages = [...run([10_000], [30_000]), ...run([31_000, cached], [200_000])];
  expect(usesCache(FREE, 200_000, { messages })).toBe(expected);
});
