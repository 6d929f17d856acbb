import { SessionManager } from "@earendil-works/pi-coding-agent";
import { asFields, asList, asText, contentText, type Fields } from "../lib/core/text/fields.ts";
import { Rpc } from "../test/support/rpc.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import { billedSize, size } from "./cost.ts";
import type { Figure } from "./measure.ts";

const OUTPUT_PRICE = 5;
/** In characters: the mean lengths of the replies in the fidelity run. */
const STORY = 8800;
const SUMMARY = 6400;

interface Move {
  request: number;
  reply: number;
  /** What the successor starts with, beside the system prompt that both ways share. */
  successor: number;
}

const priceOf = ({ request, reply, successor }: Move): number => request + reply * OUTPUT_PRICE + successor;
const filler = (length: number): string => "word ".repeat(length / 5);

/** The price of moving on from a session, with a warm and a cold cache, against that of `/compact`. */
export async function moveFigures(name: string, open: (box: Sandbox) => string[], atMost?: number): Promise<Figure[]> {
  const rival = priceOf(await inPi(open, compact));
  const figures: Figure[] = [];
  for (const cache of ["warm", "cold"] as const) {
    const ours = priceOf(await inPi(open, (pi, box) => handOff(pi, box, cache === "warm")));
    const detail = `${Math.round(ours / 1000)}k of ${Math.round(rival / 1000)}k characters`;
    figures.push({ name: `${name}: whole move, ${cache}, against /compact`, value: ours / rival, atMost, detail });
  }
  return figures;
}

async function inPi(open: (box: Sandbox) => string[], move: (pi: Rpc, box: Sandbox) => Promise<Move>): Promise<Move> {
  const box = await new Sandbox().setUp({
    api: "anthropic-messages",
    model: { contextWindow: 1_000_000 },
    settings: { cacheWarming: "off", compaction: { enabled: false } },
  });
  try {
    return await move(new Rpc(box, "--model", "mock/main", ...open(box)), box);
  } finally {
    await box.tearDown();
  }
}

async function handOff(pi: Rpc, { model }: Sandbox, isWarm: boolean): Promise<Move> {
  model.onTurn = ({ body }) => ({ text: "Ready.", input: Math.round(size(body) / 4), cached: 1000 });
  model.onHandoff = () => `## Context\n\n${filler(STORY)}\n\n## Task\n\n1. Go on.`;
  if (isWarm) await pi.turn("Where are we?");
  await pi.command("/handoff");
  const { fresh, cached } = billedSize(model.handoffs[0], model.turns[0]);
  return { request: fresh + cached, reply: STORY, successor: size(await pi.handoff()) };
}

/** Pi sends the conversation as new text, so its price is the same whether the cache is warm or cold. */
async function compact(pi: Rpc, { model }: Sandbox): Promise<Move> {
  // Where the cut splits a turn, Pi asks for two summaries. The length is that of both together.
  model.onTurn = () => (model.requests.length > 1 ? "…" : filler(SUMMARY));
  await pi.send("compact");
  const { messages } = SessionManager.open(await pi.file()).buildSessionProjection();
  const kept = messages.flatMap((message) => (message.role === "system" ? [] : [messageText(asFields(message))]));
  const request = model.requests.reduce((sum, { body }) => sum + size(body), 0);
  return { request, reply: SUMMARY, successor: size(kept.join("\n\n")) };
}

/** One of Pi's messages as plain text. */
function messageText({ role, content, command, output, summary }: Fields): string {
  const text = contentText(content) || asText(summary) || [command, output].filter(Boolean).join("\n");
  const calls = asList(content)
    .filter((block) => block.type === "toolCall")
    .map((call) => `\n[tool call ${call.name}] ${JSON.stringify(call.arguments)}`);
  return `[${role}] ${text}${calls.join("")}`;
}
