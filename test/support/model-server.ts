import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { stringsIn } from "../../lib/core/record/texts.ts";
import type { Answer, Api } from "./apis/api.ts";
import { apiOf } from "./wire.ts";

const CHARACTERS_PER_TOKEN = 4;

export interface Received {
  body: Record<string, unknown>;
  raw: string;
  headers: IncomingHttpHeaders;
  outputLimit: number;
  /** The conversation, whatever the API calls it. */
  items: Record<string, unknown>[];
  /** Every string in the request, one per line. */
  text: string;
  isHandoff: boolean;
  /** The client hung up before the answer was complete. */
  aborted: boolean;
}

interface FullReply extends Answer {
  status?: number;
  error?: string;
  errorType?: string;
  headers?: Record<string, string>;
  /** Sends the whole text, as a server does that ignores the output limit. */
  ignoresLimit?: boolean;
  beforeEnd?: Promise<unknown>;
}

export type Reply = string | FullReply;
export type Script = (request: Received) => Reply | Promise<Reply>;

export const STORY =
  "## Context\n\n### Goal\n\nAdd CSV export to the report page.\n\n### Status\n\nThe parser is done.\n\n## Task\n\n1. Write the exporter.";

/** Answers in turn, and then repeats the last. */
export function inTurn(...replies: (Reply | Promise<Reply>)[]): Script {
  return () => (replies.length > 1 ? replies.shift() : replies[0]) ?? "";
}

/** A scripted provider on loopback. It speaks each of Pi's APIs, and refuses what the real one would. */
export class ModelServer {
  readonly requests: Received[] = [];
  /** The rules that requests have broken. Any of them fails the test. */
  readonly violations: string[] = [];
  onTurn: Script = () => "Done.";
  onHandoff: Script = () => STORY;
  /** The rules of one model, beyond its API's. */
  rules: (request: Received) => (string | false)[] = () => [];
  mostAtOnce: number = 0;
  private open: number = 0;
  private readonly server: Server = createServer(async (request, response) => {
    const api = apiOf(request.url ?? "");
    const received = await receive(request, api);
    this.requests.push(received);
    this.mostAtOnce = Math.max(this.mostAtOnce, ++this.open);
    response.on("close", () => {
      this.open--;
      received.aborted = !response.writableEnded;
    });

    const broken = [...api.broken(received.body), ...this.rules(received)].filter((rule) => rule !== false);
    this.violations.push(...broken);
    const script = received.isHandoff ? this.onHandoff : this.onTurn;
    const reply = broken.length > 0 ? { status: 400, error: broken.join("; ") } : await script(received);
    await respond(response, api, received, typeof reply === "string" ? { text: reply } : reply);
  });

  get handoffs(): Received[] {
    return this.requests.filter((request) => request.isHandoff);
  }

  get turns(): Received[] {
    return this.requests.filter((request) => !request.isHandoff);
  }

  async start(): Promise<string> {
    await new Promise<void>((resolve) => this.server.listen(0, "127.0.0.1", resolve));
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}

async function receive(request: IncomingMessage, api: Api): Promise<Received> {
  const { headers } = request;
  const bytes = await buffer(request);
  const raw = String(headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes);
  const body = JSON.parse(raw);
  const items = api.conversation(body);
  // An effort marker may follow the instruction.
  const last = items.findLast(({ role, type }) => role !== "system" && type !== "configuration_update");
  const isHandoff = stringsIn(last).some((part) => part.includes("<handoff-request>"));
  const outputLimit = api.outputLimit(body) ?? Number.POSITIVE_INFINITY;
  return { body, raw, headers, items, outputLimit, text: stringsIn(body).join("\n"), isHandoff, aborted: false };
}

async function respond(response: ServerResponse, api: Api, request: Received, reply: FullReply): Promise<void> {
  if (reply.status) {
    const message = reply.error ?? "scripted failure";
    response
      .writeHead(reply.status, { "content-type": "application/json", ...reply.headers })
      .end(JSON.stringify({ error: { type: reply.errorType, message }, message }));
    return;
  }
  const { text = "" } = reply;
  const fitting = reply.ignoresLimit ? text : text.slice(0, request.outputLimit * CHARACTERS_PER_TOKEN);
  const input = Math.ceil(request.raw.length / CHARACTERS_PER_TOKEN);
  const chunks = api.stream({ calls: [], cutOff: fitting !== text, input, cached: 0, ...reply, text: fitting });
  response.writeHead(200, { "content-type": api.contentType ?? "text/event-stream" });
  for (const chunk of chunks.slice(0, -1)) response.write(chunk);
  await reply.beforeEnd;
  response.end(chunks.at(-1));
}
