import type { Json } from "../json.ts";
import { type Api, differ, type Full, hasPair, nextId, OUTPUT_TOKENS, serverSentEvents } from "./api.ts";

function events({ text, calls, cutOff, input, cached }: Full): object[] {
  const items = [
    ...(text
      ? [
          {
            type: "message",
            id: `msg_${nextId()}`,
            role: "assistant",
            status: "completed",
            content: [{ type: "output_text", text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(({ name, args, namespace }) => ({
      type: "function_call",
      id: `fc_${nextId()}`,
      call_id: `call_${nextId()}`,
      name,
      namespace,
      arguments: JSON.stringify(args),
    })),
  ];
  const usage = {
    input_tokens: input,
    output_tokens: OUTPUT_TOKENS,
    total_tokens: input + OUTPUT_TOKENS,
    input_tokens_details: { cached_tokens: cached },
  };
  const ending = cutOff
    ? { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }
    : { status: "completed" };
  return [
    { type: "response.created", response: { id: "r" } },
    ...items.flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item },
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: `response.${ending.status}`, response: { id: "r", ...ending, output: items, usage } },
  ];
}

function callIds(input: Json[], type: string): string[] {
  return input.filter((item) => item.type === type).map((item) => item.call_id);
}

export const responses: Api = {
  url: /\/responses/,
  conversation: (body) => body.input,
  outputLimit: (body) => body.max_output_tokens,
  broken: ({ input, max_output_tokens }) => [
    hasPair(input, (...pair) => pair.every(({ type }) => type === "configuration_update")) &&
      "two configuration_update items may not be adjacent",
    differ(callIds(input, "function_call"), callIds(input, "function_call_output")) &&
      "each function_call needs its function_call_output",
    new Set(input.map((item: Json) => item.id ?? item)).size < input.length && "duplicate item id",
    max_output_tokens < 16 && "max_output_tokens must be at least 16",
  ],
  stream: (answer) => serverSentEvents(events(answer)),
};
