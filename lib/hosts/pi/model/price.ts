import { type Api, calculateCost, type Message, type Model } from "@earendil-works/pi-ai";

/** The whole conversation makes a better story than the digest, which is worth this much more. */
const MOST_TIMES_THE_DIGEST = 2;
const INSTRUCTION_TOKENS = 3000;
/** At a new user message these drop the thinking of the last run, which then misses the cache. */
const DROPS_THINKING = /claude-(?:haiku|sonnet)-4[-.]5/;

export interface Conversation {
  tokens: number;
  /** What the last real request was made from. */
  history: Message[];
  /** The input of the last request that was answered. */
  sentTokens: number;
}

/** Compares the input of the two requests at the model's own rates. The reply costs the same after either. */
export function isCacheWorthUsing(model: Model<Api>, conversation: Conversation, digestTokens: number): boolean {
  const whole = conversation.tokens + INSTRUCTION_TOKENS;
  const cached = Math.min(cachedTokens(model, conversation), conversation.tokens);
  return price(model, whole - cached, cached) <= MOST_TIMES_THE_DIGEST * price(model, Math.min(whole, digestTokens), 0);
}

function cachedTokens(model: Model<Api>, { history, sentTokens }: Conversation): number {
  // A paid model that states no price for its cache may well charge in full.
  if (!model.cost.cacheRead) return 0;
  const lastRun = history.slice(history.findLastIndex(({ role }) => role === "user") + 1);
  const firstThought = lastRun
    .filter((message) => message.role === "assistant")
    .find(({ content }) => content.some((block) => block.type === "thinking"));
  return firstThought && DROPS_THINKING.test(model.id) ? inputOf(firstThought.usage) : sentTokens;
}

export function inputOf(usage: { input: number; cacheRead: number; cacheWrite: number }): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

function price(model: Model<Api>, input: number, cacheRead: number): number {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  return calculateCost(model, { input, cacheRead, cacheWrite: 0, output: 0, totalTokens: input + cacheRead, cost })
    .total;
}
