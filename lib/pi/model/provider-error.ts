import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { Fault } from "../../core/story/attempts.ts";
import { clipEnd, oneLine } from "../../core/text/text.ts";

/** A per-minute limit lifts within this. */
const SHORT_WAIT_MS = 60_000;
const RATE_LIMIT = /rate.?limit|too many requests|throttl|resource.?exhausted/i;
const USED_UP =
  /quota|billing|credits?\b|balance|budget\b|allowance|(?:usage|spend\w*|daily|weekly|monthly|plan).?limit|hit your .{0,30}limit|per.?day|\b[TR]PD\b/i;
const ABOUT_THE_KEY = /api[ _-]?key|token|credential|log.?in|expired/i;
const NO_LOGIN = /unauthori[sz]ed|unauthenticated|authenticat|api[ _-]?key|access.?denied|not configured|credentials/i;
/** Local servers report a conversation that their chat template refuses as a 500. */
const TEMPLATE = /must alternate|chat template|jinja|unexpected role/i;
const WAIT =
  /(?:resets?|again|retry|retryDelay|available|wait)\W{1,4}(?:in |after )?(?:about |~)?((?:[\d.]{1,12} ?[a-z]{1,12}[, ]{0,2}){1,4})/i;
const UNITS: [RegExp, number][] = [
  [/^(?:ms|milli)/, 1],
  [/^s(?:ec|$)/, 1000],
  [/^m(?:in|$)/, 60_000],
  [/^h(?:our|r|$)/, 3_600_000],
  [/^d(?:ay|$)/, 86_400_000],
];

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
}

export interface ProviderError {
  of: Fault;
  /** Follows the model's name, and ends in the provider's own words. */
  cause: string;
  /** How long the provider asked us to wait. */
  waitMs: number;
}

export interface Circumstances {
  contextWindow?: number;
  response?: HttpResponse;
  /** No real request has shown us the headers that other extensions add. */
  mayLackHeaders?: boolean;
}

export function readProviderError(message: AssistantMessage, circumstances: Circumstances = {}): ProviderError {
  const { contextWindow, response, mayLackHeaders = false } = circumstances;
  const text = oneLine((message.errorMessage ?? "no reason given").slice(0, 5000));
  const status = response && response.status >= 400 ? response.status : statusIn(text);
  const waitMs = waitIn(response?.headers ?? {}) ?? waitStatedIn(text);
  const words = `(${providersWords(text, status)})`;
  const error = (of: Fault, cause: string): ProviderError => ({ of, cause, waitMs: waitMs ?? 0 });

  const isLimit = status === 429 || RATE_LIMIT.test(text);
  if (!isLimit && isContextOverflow(message, contextWindow))
    return error("overflow", `found the request too long ${words}`);
  if (isExhausted(text, status, isLimit, waitMs)) return error("exhausted", `has reached a usage limit ${words}`);
  if (isLimit) return error("busy", `is getting too many requests ${words}`);
  return readRefusal(message, text, status, mayLackHeaders, (of, what, advice = "") =>
    error(of, `${what} ${words}${advice}`),
  );
}

function readRefusal(
  message: AssistantMessage,
  text: string,
  status: number | undefined,
  mayLackHeaders: boolean,
  error: (of: Fault, what: string, advice?: string) => ProviderError,
): ProviderError {
  const isDown = status === undefined ? isRetryableAssistantError(message) : status >= 500 || status === 408;
  if (isDown && !TEMPLATE.test(text)) return error("busy", "is down or cannot be reached");
  const isLogin = status === 401 || status === 403 || NO_LOGIN.test(text);
  const namesHeader = /\bheaders?\b|\bx-(?!api-key|goog-api-key)\w/i.test(text);
  const headers = "Pi has not yet shown the handoff the headers that extensions add: send any prompt first";
  if (mayLackHeaders && namesHeader) return error("login", "refused the request", `. ${headers}`);
  if (!isLogin) return error("refused", "refused the request");
  const alternative =
    mayLackHeaders && !ABOUT_THE_KEY.test(text) ? `. If it needs a header, ${headers}. Otherwise c` : ". C";
  return error("login", "refused access", `${alternative}heck the key, or use /login`);
}

function isExhausted(text: string, status: number | undefined, isLimit: boolean, waitMs: number | undefined): boolean {
  if (status === 402) return true;
  if (isLimit && waitMs !== undefined) return waitMs > SHORT_WAIT_MS || /per.?day/i.test(text);
  if (isLimit && /resets? (?:at|on|tomorrow)/i.test(text)) return true;
  return USED_UP.test(text) && (status ?? 0) < 500 && !/budget_tokens|thinking.?budget/i.test(text);
}

function statusIn(text: string): number | undefined {
  const code = /^(?:[\w ]{0,40}[(:] ?)?([45]\d\d)\b|"code\\?": ?([45]\d\d)\b/.exec(text);
  return code ? Number(code[1] ?? code[2]) : undefined;
}

function waitIn(headers: Record<string, string>): number | undefined {
  const after = headers["retry-after"];
  if (!after) return undefined;
  const ms = Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000;
  return Number.isNaN(ms) ? undefined : ms;
}

function waitStatedIn(text: string): number | undefined {
  const amounts = [...(WAIT.exec(text)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)];
  const ms = amounts.map(([, amount, unit = ""]) => Number(amount) * (UNITS.find(([is]) => is.test(unit))?.[1] ?? 0));
  return ms.reduce((sum, part) => sum + part, 0) || undefined;
}

/** The sentence inside the JSON, which Google wraps twice. */
function providersWords(text: string, status: number | undefined): string {
  const unescaped = text.replace(/\\+n/g, " ").replace(/\\+"/g, '"');
  const sentence = [...unescaped.matchAll(/"message": ?"(?!\{)(.+?)" ?[,}]/g)].at(0)?.[1];
  const words = clipEnd(oneLine(sentence ?? text), 300).replace(/\.$/, "");
  return status === undefined || words.includes(`${status}`) ? words : `${status}: ${words}`;
}
