// Turns a provider's error into its kind, a sentence for the user, and the time to wait.
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { waitInHeaders, waitInMessage } from "../../../app/waiting.ts";
import type { Fault } from "../../../core/story/attempts.ts";
import { scrubByShape } from "../../../core/text/redact.ts";
import { clipEnd, oneLine } from "../../../core/text/text.ts";

/** A per-minute limit lifts within this. */
const SHORT_WAIT_MS = 60_000;
const RATE_LIMIT = /rate.?limit|too many requests|throttl|resource.?exhausted/i;
/** Groq and OpenAI report a request over the per-minute token limit as a rate limit, though no wait can help it. */
const TOO_LARGE = /request (?:entity |body |payload )?(?:is )?too large|payload too large|reduce your message size/i;
const LONG_LIMIT = /per.?day|daily|weekly|monthly|resets? (?:at|on|tomorrow)/i;
const USED_UP =
  /quota|billing|\bcredits?\b|\bbalance\b|out of budget|budget (?:has been )?exceeded|allowance|(?:usage|spend\w*|daily|weekly|monthly|plan).?limit|hit your .{0,30}limit/i;
const NO_LOGIN = /unauthori[sz]ed|authenticat|api[ _-]?key|access.?denied|not configured|credentials/i;
const ABOUT_THE_KEY = /\bkey\b|api_?key|token|credential|log.?in|expired/i;
const ABOUT_A_HEADER = /\bheaders?\b|\bx-(?!api-key|goog-api-key)\w/i;
/** Local servers report a conversation that their chat template refuses as a 500. */
const TEMPLATE = /must alternate|chat template|jinja|unexpected role/i;
const HEADER_ADVICE =
  "Headers that an extension adds reach a handoff only after a prompt has used them: send one first";

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
}

export interface ProviderError {
  of: Fault;
  /** Follows the model's name, and holds the provider's own words. */
  cause: string;
  /** How long the provider asked us to wait. */
  waitMs: number;
  /** No request may go out for this long. A long wait that only a message names may end early, with a new login. */
  blockedMs: number;
}

export interface Circumstances {
  contextWindow?: number;
  response?: HttpResponse;
  /** No real request has shown us the headers that other extensions add. */
  mayLackHeaders?: boolean;
}

interface Evidence extends Circumstances {
  message: AssistantMessage;
  text: string;
  status?: number;
  waitMs?: number;
}

interface Diagnosis {
  of: Fault;
  what: string;
  advice?: string;
}

/** The first row that fits is used. */
const DIAGNOSES: (Diagnosis & { fits(evidence: Evidence): boolean })[] = [
  {
    of: "overflow",
    what: "found the request too long",
    fits: isOverflow,
  },
  { of: "exhausted", what: "has reached a usage limit", fits: isExhausted },
  { of: "busy", what: "is getting too many requests", fits: isRateLimit },
  { of: "template", what: "refused the request", fits: ({ status = 0, text }) => status >= 500 && TEMPLATE.test(text) },
  { of: "down", what: "is down or cannot be reached", fits: isDown },
  {
    of: "login",
    what: "refused the request",
    advice: HEADER_ADVICE,
    fits: ({ mayLackHeaders = false, text }) =>
      mayLackHeaders && ABOUT_A_HEADER.test(text) && !ABOUT_THE_KEY.test(text),
  },
  {
    of: "login",
    what: "refused access",
    advice: `${HEADER_ADVICE}. If none is needed, use /login`,
    fits: (evidence) => evidence.mayLackHeaders === true && isLogin(evidence) && !ABOUT_THE_KEY.test(evidence.text),
  },
  { of: "login", what: "refused access", advice: "Check the key, or use /login", fits: isLogin },
];
const REFUSED: Diagnosis = { of: "refused", what: "refused the request" };

export function readProviderError(message: AssistantMessage, circumstances: Circumstances = {}): ProviderError {
  const { response } = circumstances;
  const text = oneLine((message.errorMessage ?? "no reason given").slice(0, 5000));
  const status = response && response.status >= 400 ? response.status : statusIn(text);
  const headerWait = waitInHeaders(response?.headers ?? {});
  const waitMs = headerWait ?? waitInMessage(text);
  const evidence = { ...circumstances, message, text, status, waitMs };
  const { of, what, advice } = DIAGNOSES.find(({ fits }) => fits(evidence)) ?? REFUSED;
  const cause = `${what} (${providersWords(text, status)})${advice ? `. ${advice}` : ""}`;
  // A smaller request is another request, whatever time the refusal names.
  const blockedMs = of === "overflow" ? 0 : (headerWait ?? (of === "exhausted" ? 0 : waitMs));
  return { of, cause, waitMs: waitMs ?? 0, blockedMs: blockedMs ?? 0 };
}

function isOverflow(evidence: Evidence): boolean {
  const { status, text, message, contextWindow } = evidence;
  return (
    status === 413 || TOO_LARGE.test(text) || (!isRateLimit(evidence) && isContextOverflow(message, contextWindow))
  );
}

function isRateLimit({ status, text }: Evidence): boolean {
  return status === 429 || RATE_LIMIT.test(text);
}

function isExhausted(evidence: Evidence): boolean {
  const { status = 0, text, waitMs } = evidence;
  if (status === 402 || (isRateLimit(evidence) && LONG_LIMIT.test(text))) return true;
  // Google calls its per-minute limit a quota too, but says how long to wait.
  if (isRateLimit(evidence) && waitMs !== undefined) return waitMs > SHORT_WAIT_MS;
  return status < 500 && USED_UP.test(text);
}

function isDown({ message, status, text }: Evidence): boolean {
  return status === undefined
    ? isRetryableAssistantError(message) && !TEMPLATE.test(text)
    : status >= 500 || status === 408;
}

function isLogin({ status, text }: Evidence): boolean {
  return status === 401 || status === 403 || NO_LOGIN.test(text);
}

function statusIn(text: string): number | undefined {
  const code = /^(?:[\w ]{0,40}[(:] ?)?([45]\d\d)\b|"code\\?": ?([45]\d\d)\b/.exec(text);
  return code ? Number(code[1] ?? code[2]) : undefined;
}

function providersWords(text: string, status: number | undefined): string {
  const words = clipEnd(scrubByShape(oneLine(sentenceIn(text))), 300).replace(/\.$/, "");
  return status === undefined || words.includes(`${status}`) ? words : `${status}: ${words}`;
}

/** The message inside an error's JSON, which Google wraps twice. */
function sentenceIn(text: string): string {
  const quoted = /"message":\s*("(?:[^"\\]|\\.)+")/.exec(text)?.[1];
  try {
    return quoted ? sentenceIn(JSON.parse(quoted)) : text;
  } catch {
    return text;
  }
}
