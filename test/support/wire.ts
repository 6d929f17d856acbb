/** What the scripted model answers with, and how each provider API streams it. */
export interface Answer {
  text?: string;
  calls?: { name: string; args: unknown }[];
  cutOff?: boolean;
  /** Tokens. By default the input is a quarter of the request's size. */
  input?: number;
  cached?: number;
}

export type ApiName = "openai-completions" | "openai-responses" | "anthropic-messages";

type Full = Required<Answer>;
const OUTPUT_TOKENS = 20;
let lastCall = 0;

function completions({ text, calls, cutOff, input, cached }: Full): object[] {
  const tool_calls = calls.map(({ name, args }, index) => ({
    index,
    id: `call_${++lastCall}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const finish_reason = cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop";
  const usage = {
    prompt_tokens: input,
    completion_tokens: OUTPUT_TOKENS,
    prompt_tokens_details: { cached_tokens: cached },
  };
  return [
    {
      id: "c",
      choices: [{ index: 0, delta: { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) } }],
    },
    { id: "c", choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
}

function anthropic({ text, calls, cutOff, input, cached }: Full): object[] {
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
      { type: "tool_use", id: `toolu_${++lastCall}`, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ]),
  ];
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: OUTPUT_TOKENS };
  return [
    { type: "message_start", message: { id: "m", role: "assistant", content: [], usage } },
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

function responses({ text, calls, cutOff, input, cached }: Full): object[] {
  const items = [
    ...(text
      ? [
          {
            type: "message",
            id: `msg_${++lastCall}`,
            role: "assistant",
            status: "completed",
            content: [{ type: "output_text", text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(({ name, args }) => ({
      type: "function_call",
      id: `fc_${++lastCall}`,
      call_id: `call_${lastCall}`,
      name,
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

export function serverSentEvents(url: string, answer: Full): string[] {
  const stream = url.includes("/responses") ? responses : url.includes("/messages") ? anthropic : completions;
  return stream(answer).map(
    (event) => `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
}
