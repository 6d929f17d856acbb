import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { stringsIn } from "../../lib/core/record/texts.ts";
import { type Answer, serverSentEvents } from "./wire.ts";

export interface Received {
  body: Record<string, unknown>;
  raw: string;
  /** The conversation, whatever the API calls it. */
  items: Record<string, unknown>[];
  /** Every string in the request, one per line. */
  text: string;
  isHandoff: boolean;
  /** The client hung up before the answer was complete. */
  aborted: boolean;
}

export type Reply = string | (Answer & { status?: number; error?: string; beforeEnd?: Promise<unknown> });
export type Script = (request: Received) => Reply | Promise<Reply>;

export const STORY =
  "## Context\n\n### Goal\n\nAdd CSV export to the report page.\n\n### Status\n\nThe parser is done.\n\n## Task\n\n1. Write the exporter.";

/** Answers in turn, and then repeats the last. */
export function inTurn(...replies: (Reply | Promise<Reply>)[]): Script {
  return () => (replies.length > 1 ? replies.shift() : replies[0]) ?? "";
}

/** A scripted provider on loopback that speaks the Anthropic and both OpenAI APIs. */
export class ModelServer {
  readonly requests: Received[] = [];
  onTurn: Script = () => "Done.";
  onHandoff: Script = () => STORY;
  mostAtOnce: number = 0;
  private open: number = 0;
  private readonly server: Server = createServer(async (request, response) => {
    const raw = await readText(request);
    const body = JSON.parse(raw);
    const items = body.messages ?? body.input;
    const isHandoff = stringsIn(items.at(-1)).some((part) => part.includes("<handoff-request>"));
    const received: Received = { body, raw, items, text: stringsIn(body).join("\n"), isHandoff, aborted: false };
    this.requests.push(received);
    this.mostAtOnce = Math.max(this.mostAtOnce, ++this.open);
    response.on("close", () => {
      this.open--;
      received.aborted = !response.writableEnded;
    });

    const scripted = await (isHandoff ? this.onHandoff : this.onTurn)(received);
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.status) {
      response
        .writeHead(reply.status, { "content-type": "application/json" })
        .end(JSON.stringify({ error: { message: reply.error ?? "scripted failure" } }));
      return;
    }
    const events = serverSentEvents(request.url ?? "", {
      text: "",
      calls: [],
      cutOff: false,
      input: Math.ceil(raw.length / 4),
      cached: 0,
      ...reply,
    });
    response.writeHead(200, { "content-type": "text/event-stream" }).write(events.slice(0, -1).join(""));
    await reply.beforeEnd;
    response.end(events.at(-1));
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
