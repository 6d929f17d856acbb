import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { expect, it } from "vitest";
import { isCacheWorthUsing } from "../../lib/hosts/pi/model/price.ts";

function usesCache(rates: object, tokens: number, { id = "m", history = [] as unknown[], sentTokens = tokens } = {}) {
  const model = { id, cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0, ...rates } } as Model<Api>;
  return isCacheWorthUsing(model, { tokens, sentTokens, history: history as Message[] }, 24_000);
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

it("pays in full for a run whose thinking the model drops", () => {
  const usage = { input: 10_000, cacheRead: 0, cacheWrite: 0 };
  const history = [{ role: "user" }, { role: "assistant", content: [{ type: "thinking" }], usage }];
  expect(["claude-haiku-4-5", "claude-opus-5"].map((id) => usesCache({}, 100_000, { id, history }))).toEqual([
    false,
    true,
  ]);
});
