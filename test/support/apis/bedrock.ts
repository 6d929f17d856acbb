import { crc32 } from "node:zlib";
import type { Json } from "../json.ts";
import { type Api, countKeys, differ, type Full, hasPair, nextId, OUTPUT_TOKENS } from "./api.ts";

const STRING_HEADER = 7;

function events({ text, calls, cutOff, input, cached }: Full): [string, object][] {
  const usage = {
    inputTokens: input - cached,
    cacheReadInputTokens: cached,
    outputTokens: OUTPUT_TOKENS,
    totalTokens: input + OUTPUT_TOKENS,
  };
  const said: [string, object][] = [
    ["contentBlockDelta", { contentBlockIndex: 0, delta: { text } }],
    ["contentBlockStop", { contentBlockIndex: 0 }],
  ];
  return [
    ["messageStart", { role: "assistant" }],
    ...(text ? said : []),
    ...calls.flatMap(({ name, args }, index): [string, object][] => [
      ["contentBlockStart", { contentBlockIndex: index + 1, start: { toolUse: { toolUseId: nextId(), name } } }],
      ["contentBlockDelta", { contentBlockIndex: index + 1, delta: { toolUse: { input: JSON.stringify(args) } } }],
      ["contentBlockStop", { contentBlockIndex: index + 1 }],
    ]),
    ["messageStop", { stopReason: cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn" }],
    ["metadata", { usage }],
  ];
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** AWS's event stream: two lengths, a checksum, the headers, the payload, and a checksum of it all. */
function frame([type, payload]: [string, object]): Buffer {
  const fields = { ":message-type": "event", ":event-type": type, ":content-type": "application/json" };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) => [
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(STRING_HEADER, 0, value.length),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const lengths = Buffer.concat([uint32(16 + headers.length + body.length), uint32(headers.length)]);
  const message = Buffer.concat([lengths, uint32(crc32(lengths)), headers, body]);
  return Buffer.concat([message, uint32(crc32(message))]);
}

function idsOf({ content = [] }: Json, key: string): string[] {
  return content.flatMap((block: Json) => block[key]?.toolUseId ?? []);
}

export const bedrock: Api = {
  url: /\/converse-stream/,
  conversation: (body) => body.messages,
  outputLimit: (body) => body.inferenceConfig?.maxTokens,
  broken: (body) => [
    body.messages.some(({ role }: Json, index: number) => (role === "user") !== (index % 2 === 0)) &&
      "A conversation must start with a user message, and alternate between user and assistant roles",
    hasPair([...body.messages, {}], (before, after) => differ(idsOf(before, "toolUse"), idsOf(after, "toolResult"))) &&
      "each toolUse must have its toolResult in the next message",
    countKeys(body, "toolUse") > 0 && !body.toolConfig && "toolConfig must be defined when using toolUse",
    countKeys(body, "cachePoint") > 4 && "a maximum of 4 cache points may be provided",
  ],
  contentType: "application/vnd.amazon.eventstream",
  stream: (answer) => events(answer).map(frame),
};
