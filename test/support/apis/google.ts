import type { Json } from "../json.ts";
import { type Api, differ, type Full, hasPair, nextId, OUTPUT_TOKENS, serverSentEvents } from "./api.ts";

function candidate({ text, calls, cutOff, input, cached }: Full): object[] {
  const parts = [...(text ? [{ text }] : []), ...calls.map((call) => ({ functionCall: call }))];
  const usageMetadata = {
    promptTokenCount: input,
    cachedContentTokenCount: cached,
    candidatesTokenCount: OUTPUT_TOKENS,
    totalTokenCount: input + OUTPUT_TOKENS,
  };
  return [
    { candidates: [{ content: { role: "model", parts } }] },
    { candidates: [{ finishReason: cutOff ? "MAX_TOKENS" : "STOP" }], usageMetadata },
  ];
}

function namesOf({ parts = [] }: Json, key: string): string[] {
  return parts.flatMap((part: Json) => part[key]?.name ?? []);
}

/** Gemini and Vertex. */
export const google: Api = {
  url: /:streamGenerateContent/,
  conversation: (body) => body.contents,
  outputLimit: (body) => body.generationConfig?.maxOutputTokens,
  broken: ({ contents }) => [
    hasPair([...contents, {}], (before, after) =>
      differ(namesOf(before, "functionCall"), namesOf(after, "functionResponse")),
    ) && "a function response turn must follow a function call turn, with as many parts",
    contents.some(({ parts }: Json) => parts.length === 0) && "contents.parts must not be empty",
    contents.at(-1).role !== "user" && "the request must end with a user turn",
  ],
  stream: (answer) => serverSentEvents(candidate(answer)),
};

function steps({ text, calls, cutOff, input, cached }: Full): object[] {
  const said = text ? [{ step: { type: "model_output" }, delta: { type: "text", text } }] : [];
  const called = calls.map(({ name, args }) => ({
    step: { type: "function_call", id: nextId(), name },
    delta: { type: "arguments_delta", arguments: JSON.stringify(args) },
  }));
  const status = cutOff ? "incomplete" : calls.length > 0 ? "requires_action" : "completed";
  const usage = {
    total_input_tokens: input,
    total_cached_tokens: cached,
    total_output_tokens: OUTPUT_TOKENS,
    total_tokens: input + OUTPUT_TOKENS,
  };
  return [
    ...[...said, ...called].flatMap(({ step, delta }, index) => [
      { event_type: "step.start", index, step },
      { event_type: "step.delta", index, delta },
      { event_type: "step.stop", index },
    ]),
    { event_type: "interaction.completed", interaction: { id: "i", status, usage } },
  ];
}

export const interactions: Api = {
  url: /\/interactions:/,
  conversation: (body) => body.input,
  outputLimit: (body) => body.generation_config?.max_output_tokens,
  broken: ({ input }) => [
    differ(
      input.flatMap((step: Json) => (step.type === "function_call" ? step.id : [])),
      input.flatMap((step: Json) => step.call_id ?? []),
    ) && "each function_call needs its function_result",
  ],
  stream: (answer) => serverSentEvents(steps(answer)),
};
