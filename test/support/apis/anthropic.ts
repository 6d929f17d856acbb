import type { Json } from "../json.ts";
import { type Api, countKeys, differ, type Full, hasPair, nextId, OUTPUT_TOKENS, serverSentEvents } from "./api.ts";

function events({ text, calls, cutOff, input, cached }: Full): object[] {
  const blocks = [
    ...(text
      ? [
          [
            { type: "text", text: "" },
            { type: "text_delta", text },
          ],
        ]
      : []),
    ...calls.map(({ name, args }) => [
      { type: "tool_use", id: `toolu_${nextId()}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ]),
  ];
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: OUTPUT_TOKENS };
  return [
    { type: "message_start", message: { id: `msg_${nextId()}`, role: "assistant", content: [], usage } },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn" },
      usage,
    },
    { type: "message_stop" },
  ];
}

function valuesOf({ content }: Json, type: string, key: string): string[] {
  return Array.isArray(content) ? content.filter((block) => block.type === type).map((block) => block[key]) : [];
}

export const anthropic: Api = {
  url: /\/v1\/messages/,
  conversation: (body) => body.messages,
  outputLimit: (body) => body.max_tokens,
  broken: ({ messages, thinking, max_tokens, ...rest }) => [
    countKeys([messages, rest], "cache_control") > 4 && "a maximum of 4 blocks with cache_control may be provided",
    hasPair([...messages, {}], (before, after) =>
      differ(valuesOf(before, "tool_use", "id"), valuesOf(after, "tool_result", "tool_use_id")),
    ) && "each tool_use must have its tool_result in the next message",
    messages.some((message: Json) => valuesOf(message, "text", "text").some((text) => !text.trim())) &&
      "text content blocks must be non-empty",
    hasPair(messages, (before, after) => before.output_config && after.output_config) && "the effort is set twice",
    hasPair(messages, (before, after) => before.role === "system" && after.role === "user") &&
      "a system message must come last or before a reply",
    (thinking?.budget_tokens < 1024 || thinking?.budget_tokens >= max_tokens) &&
      "thinking.budget_tokens must be at least 1024, and less than max_tokens",
  ],
  stream: (answer) => serverSentEvents(events(answer)),
};
