import { type Api, type Full, nextId, OUTPUT_TOKENS, serverSentEvents } from "./api.ts";

function events({ text, calls, cutOff, input, cached }: Full): object[] {
  const tokens = { input: input - cached, output: OUTPUT_TOKENS, cacheRead: cached, cacheWrite: 0 };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  return [
    { type: "start" },
    { type: "text_start", contentIndex: 0 },
    { type: "text_delta", contentIndex: 0, delta: text },
    { type: "text_end", contentIndex: 0, content: text },
    ...calls.flatMap(({ name, args }, index) => [
      { type: "toolcall_start", contentIndex: index + 1, id: nextId(), toolName: name },
      { type: "toolcall_end", contentIndex: index + 1, toolCall: { arguments: args } },
    ]),
    {
      type: "done",
      reason: cutOff ? "length" : calls.length > 0 ? "toolUse" : "stop",
      usage: { ...tokens, totalTokens: input + OUTPUT_TOKENS, cost },
    },
  ];
}

/** Pi's own API, which Radius speaks. It takes Pi's messages as they are. */
export const piMessages: Api = {
  url: /^\/pi\//,
  conversation: (body) => body.context.messages,
  outputLimit: (body) => body.options?.maxTokens,
  broken: () => [],
  stream: (answer) => serverSentEvents(events(answer)),
};
