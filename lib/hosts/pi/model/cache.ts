// Whether the provider still has the conversation in its cache, and whether reading it there is the better buy.
import {
  type Api,
  type AssistantMessage,
  calculateCost,
  getPromptCacheTtlMs,
  type Message,
  type Model,
} from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CacheLife } from "../../../app/auto/triggers.ts";
import type { RequestSizes } from "../../../core/story/requests.ts";
import { replyOf } from "../session/session.ts";
import type { LastRequest } from "../startup/last-request.ts";

const ASSUMED_LIFETIME_MS = 5 * 60_000;

/** Undefined when nothing says that the provider holds this conversation, or we could not reuse it. */
export function cacheLife(
  { model, sessionManager }: ExtensionContext,
  request: LastRequest | undefined,
): CacheLife | undefined {
  if (!model || request?.model !== `${model.provider}/${model.id}`) return undefined;
  const declared = getPromptCacheTtlMs(model, {});
  // An interrupted run ends in a reply that reports nothing.
  const usage = replyOf(sessionManager.getBranch().findLast((entry) => replyOf(entry)?.usage?.totalTokens))?.usage;
  if (declared === undefined && !(usage?.cacheRead || usage?.cacheWrite)) return undefined;
  const lifetime = declared ?? ASSUMED_LIFETIME_MS;
  return { lifetime, declared: declared !== undefined, since: request.sentAt, expiresAt: request.touchedAt + lifetime };
}

/** The whole conversation gives a better story than excerpts do, so it may cost this many times as much. */
const MOST_TIMES_THE_EXCERPTS = 2;
/** Models that drop the last run's thinking at a new user message, so that the run misses the cache. */
const DROPS_THINKING = [
  /claude-3[-.]7|claude-(?:haiku|sonnet)-4[-.]5|claude-4[-.]5-(?:haiku|sonnet)/,
  /claude-(?:sonnet|opus)-4(?:[-.][01])?(?![-.]\d\b)/,
  /gpt-5(?:[-.][1-5])?(?![-.]?\d\b|\.\d)|gpt-oss|codex-mini|(?:^|[/.:])o[134](?:$|-)/,
  /qwen-?3(?![.p][6-9])|qwq/,
  /deepseek-(?:r1|reasoner|v3)/,
];
/** Caches work in blocks, so a shorter run shows nothing about what was dropped. */
const SHORTEST_TELLING_RUN = 2048;

export interface Conversation {
  tokens: number;
  /** The messages in the model's context. */
  messages: Message[];
  /** The size of the last real request, and the provider's count of its input. */
  sentBytes: number;
  sentTokens: number;
}

/** Compares the input of our two requests at the model's own rates. The reply costs the same after either. */
export function isCacheWorthUsing(model: Model<Api>, conversation: Conversation, sizes: RequestSizes): boolean {
  const { tokens, messages, sentBytes, sentTokens } = conversation;
  const runs = runsOf(messages);
  const lastRun = runs.at(-1) ?? [];
  const firstThought = lastRun.find(hasThinking);
  if (!firstThought || !dropsThinking(model, runs)) {
    const whole = tokens + sizes.instruction / sizes.bytesPerToken;
    const excerpts = price(model, Math.min(whole, sizes.digestTokens), 0);
    return price(model, whole, Math.min(sentTokens, tokens)) <= MOST_TIMES_THE_EXCERPTS * excerpts;
  }
  // The two can be close here, so both are measured, with this provider's bytes per token.
  const bytesPerToken = Math.max(1, Math.min(sizes.bytesPerToken, sentBytes / sentTokens));
  const thinking = lastRun.flatMap(({ content }) =>
    content.map((block) => ("thinking" in block ? block.thinking : "")),
  );
  const cached = inputOf(firstThought.usage);
  const kept = Math.max(cached, tokens - Buffer.byteLength(thinking.join("")) / bytesPerToken);
  const whole = kept + sizes.instruction / bytesPerToken;
  return price(model, whole, cached) <= price(model, sizes.digest() / bytesPerToken, 0);
}

/** The model's replies, grouped by the user message that they follow. */
function runsOf(messages: Message[]): AssistantMessage[][] {
  const runs: AssistantMessage[][] = [[]];
  for (const message of messages) {
    if (message.role === "user") runs.push([]);
    else if (message.role === "assistant" && message.usage && inputOf(message.usage) > 0) runs.at(-1)?.push(message);
  }
  return runs.filter((run) => run.length > 0);
}

function hasThinking({ content }: AssistantMessage): boolean {
  return content.some((block) => block.type === "thinking");
}

/** Goes by what the cache did after the latest run that shows it, since a local model can have any name or template. */
function dropsThinking({ id }: Model<Api>, runs: AssistantMessage[][]): boolean {
  const seen = runs.slice(1).map(([next], at) => {
    const [first, last] = [runs[at]?.find(hasThinking), runs[at]?.at(-1)];
    if (!first || !last || next?.model !== id || first.model !== id) return undefined;
    const [start, end] = [inputOf(first.usage), inputOf(last.usage)];
    const hadExpired = next.usage.cacheRead < start * 0.8;
    return hadExpired || end - start < SHORTEST_TELLING_RUN ? undefined : next.usage.cacheRead < (start + end) / 2;
  });
  const name = id.toLowerCase().replaceAll("_", "-");
  return seen.findLast((drops) => drops !== undefined) ?? DROPS_THINKING.some((pattern) => pattern.test(name));
}

export function inputOf(usage: { input: number; cacheRead: number; cacheWrite: number }): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

/** Of `tokens` of input, of which `cached` are in the cache. A free model costs time, for each token that is not. */
function price(model: Model<Api>, tokens: number, cached: number): number {
  if (!model.cost.input) return tokens - cached;
  // A paid model that states no price for its cache may well charge in full.
  const cacheRead = model.cost.cacheRead ? cached : 0;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const usage = { input: tokens - cacheRead, cacheRead, cacheWrite: 0, output: 0, totalTokens: tokens, cost };
  return calculateCost(model, usage).total;
}
