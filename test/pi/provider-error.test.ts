import type { AssistantMessage } from "@earendil-works/pi-ai";
import { expect, it } from "vitest";
import { Retries } from "../../lib/hosts/pi/model/ask-model.ts";
import { type Circumstances, readProviderError } from "../../lib/hosts/pi/model/provider-error.ts";

const read = (errorMessage: string, circumstances?: Circumstances) =>
  readProviderError({ stopReason: "error", errorMessage, content: [] } as unknown as AssistantMessage, circumstances);
const google = (code: number, message: string) =>
  JSON.stringify({ error: { message: JSON.stringify({ error: { code, message } }, null, 2), code } });

it.each([
  ["exhausted", "429 Limit reached, resets in 3 hours"],
  ["exhausted", "429 Too Many Requests: try again in 2h14m"],
  ["exhausted", "429 5-hour limit reached; resets at 6pm"],
  ["exhausted", "You have hit your ChatGPT usage limit (plus plan). Try again in ~180 min."],
  ["exhausted", '429: {"message":"You exceeded your current quota","code":"insufficient_quota"}'],
  ["exhausted", '400 {"error":{"message":"Your credit balance is too low"}}'],
  ["exhausted", "402 Payment Required"],
  ["exhausted", "429 Rate limit exceeded: free-models-per-day"],
  ["exhausted", "Throttling error: Too many tokens per day, please wait before trying again."],
  ["exhausted", "403 Key limit exceeded (monthly limit)"],
  ["busy", "429 Rate limit reached on tokens per min. Please try again in 1.2s. Visit /account/billing"],
  ["busy", google(429, "You exceeded your current quota. Please retry in 12.5s.")],
  ["busy", "Throttling error: Too many tokens, please wait before trying again."],
  ["down", '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}'],
  ["down", "503 the authentication service is unavailable"],
  ["down", "502 <html>Bad gateway: load balancer</html>"],
  ["down", "Connection error."],
  ["overflow", "400 prompt is too long: 213462 tokens > 200000 maximum"],
  [
    "overflow",
    '413 {"error":{"message":"Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 24000","code":"rate_limit_exceeded"}}',
  ],
  ["overflow", "429 Request too large for gpt-4o on tokens per min (TPM): Limit 30000. Visit /account/rate-limits"],
  ["overflow", "413 rate limit"],
  ["login", "401 invalid x-api-key"],
  ["login", google(400, "API key not valid.")],
  ["template", "500 Jinja Exception: Conversation roles must alternate"],
  ["refused", "400 max_tokens must be greater than thinking.budget_tokens"],
  ["refused", "404 no model of that name; request 429117"],
])("is %s: %s", (of, text) => {
  expect(read(text).of).toBe(of);
});

const SERVER_TIME = { date: "Sun, 06 Nov 1994 08:49:07 GMT" };

it.each([
  [{ "retry-after": "30" }, 30_000],
  [{ "Retry-After": " 1.5 " }, 1500],
  [{ "retry-after": "30, 30" }, 30_000],
  [{ "retry-after": "30s" }, 30_000],
  [{ "retry-after-ms": "2500" }, 2500],
  [{ "x-ms-retry-after-ms": "2500", "retry-after": "3" }, 3000],
  [{ ...SERVER_TIME, "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT" }, 30_000],
  [{ ...SERVER_TIME, "retry-after": "Sunday, 06-Nov-94 08:49:37 GMT" }, 30_000],
  [{ ...SERVER_TIME, "retry-after": "Sun Nov  6 08:49:37 1994" }, 30_000],
  [{ "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT" }, 0],
  [{ "retry-after": "soon" }, 0],
])("waits as the headers %j say", (headers, ms) => {
  expect(read("no", { response: { status: 429, headers } })).toMatchObject({ of: "busy", waitMs: ms, blockedMs: ms });
});

it("takes a long wait for a usage limit, which blocks only when a header states it", () => {
  const headers = { "retry-after": "3600" };
  expect(read("no", { response: { status: 429, headers } })).toMatchObject({ of: "exhausted", blockedMs: 3_600_000 });
  expect(read("429 resets in 3 hours").blockedMs).toBe(0);
  expect(read("429 try again in 20s").blockedMs).toBe(20_000);
  expect(read("no", { response: { status: 413, headers } })).toMatchObject({ of: "overflow", blockedMs: 0 });
});

it("gives the provider's sentence without its JSON, or a key that it repeats", () => {
  expect(read(google(503, 'The model "x" is overloaded.')).cause).toBe(
    'is down or cannot be reached (503: The model "x" is overloaded)',
  );
  expect(read(`401 ${"x ".repeat(135)}sk-proj-${"Ab1c2D3e".repeat(6)}`).cause).not.toContain("Ab1c");
});

it.each([
  ["400 missing header X-Team", true, /send one first$/],
  ["403 Forbidden", true, /send one first\. If none is needed, use \/login$/],
  ["401 x-api-key header is required", true, /\)\. Check the key/],
  ["403 Forbidden", false, /\)\. Check the key/],
])("advises on %s", (text, mayLackHeaders, advice) => {
  expect(read(text, { mayLackHeaders }).cause).toMatch(advice);
});

it.each([
  ["503 down", 6000, true, [2000, 4000]],
  ["503 down", 60_000, true, [2000, 4000, 8000]],
  ["503 down", 6000, false, []],
  ["429 try again in 5s", 6000, true, [5000]],
  ["429 try again in 20s", 6000, true, []],
  ["429 resets in 3 hours", 60_000, true, []],
])("retries %s within %i ms (enabled: %s)", (text, patience, enabled, delays) => {
  const retries = new Retries({ enabled, maxRetries: 3, baseDelayMs: 2000 }, patience);
  expect(Array.from({ length: 5 }, () => retries.next(read(text)) ?? []).flat()).toEqual(delays);
});
