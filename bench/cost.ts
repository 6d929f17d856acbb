import { convertToLlm, SessionManager, serializeConversation } from "@earendil-works/pi-coding-agent";
import type { Received } from "../test/support/model-server.ts";
import { Rpc } from "../test/support/rpc.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import type { Figure } from "./measure.ts";

const CACHE_READ_PRICE = 0.1;

/** Sizes are those of the JSON that goes over the wire, without image data. */
export function size(value: unknown): number {
  return JSON.stringify(value, (key, inner) => (key === "data" ? "" : inner)).length;
}

/** Input counts as cached, at its lower price, only where it repeats the last real request byte for byte. */
export function billedSize(request?: Received, real?: Received): { fresh: number; cached: number } {
  // The output limit is no part of the prompt.
  const asBefore = { messages: request?.items.slice(0, real?.items.length), max_tokens: real?.outputLimit };
  const shared = JSON.stringify({ ...request?.body, ...asBefore });
  const cached = shared === real?.raw ? size(real.body) : 0;
  return { fresh: size(request?.body) - cached, cached: cached * CACHE_READ_PRICE };
}

/** Real Pi on one session: a handoff with a cold cache, a real turn, a handoff with a warm one, and a repeat. */
export async function costFigures(
  name: string,
  open: (sandbox: Sandbox) => string[],
  hasTargets: boolean,
): Promise<Figure[]> {
  const sandbox = await new Sandbox().setUp({
    api: "anthropic-messages",
    model: { contextWindow: 1_000_000 },
    settings: { cacheWarming: "off" },
  });
  try {
    sandbox.model.onTurn = ({ body }) => ({ text: "Ready.", input: Math.round(size(body) / 4), cached: 1000 });
    const pi = new Rpc(sandbox, "--model", "mock/main", ...open(sandbox));
    await pi.command("/handoff");
    await pi.turn("Where are we?");
    await pi.command("/handoff");
    await pi.command("/handoff:copy");

    const { messages } = SessionManager.open(await pi.file()).buildSessionProjection();
    const baseline = size(serializeConversation(convertToLlm(messages)));
    const [cold, warm, ...repeats] = sandbox.model.handoffs;
    const { fresh, cached } = billedSize(warm, sandbox.model.turns[0]);
    const figure = (label: string, value: number, target: number): Figure => ({
      name: `${name}: ${label}`,
      value: value / baseline,
      atMost: hasTargets ? target : undefined,
      detail: `${Math.round(value / 1000)}k of ${Math.round(baseline / 1000)}k characters`,
    });
    return [
      figure("warm, new input", fresh, 0.05),
      figure("warm, billed", fresh + cached, 0.2),
      figure("cold, request size", size(cold?.body), 0.25),
      { name: `${name}: requests for a fresh checkpoint`, value: repeats.length, atMost: 0, detail: "" },
    ];
  } finally {
    await sandbox.tearDown();
  }
}
