import type { Json } from "../json.ts";
import { type Api, differ, type Full, hasPair, nextId, OUTPUT_TOKENS, serverSentEvents } from "./api.ts";

function events({ text, thinking, calls, cutOff, input, cached }: Full): object[] {
  const tool_calls = calls.map(({ name, args }, index) => ({
    index,
    id: nextId(),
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
      choices: [
        {
          index: 0,
          delta: {
            role: "assistant",
            reasoning_content: thinking,
            content: text,
            ...(calls.length > 0 && { tool_calls }),
          },
        },
      ],
    },
    { id: "c", choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
}

/** Each call is answered by the tool messages straight after it, and they answer nothing else. */
function hasLooseCall(messages: Json[]): boolean {
  return messages.some((message, index) => {
    if (message.role === "tool") return index === 0;
    const rest = messages.slice(index + 1);
    const end = rest.findIndex(({ role }) => role !== "tool");
    const results = (end < 0 ? rest : rest.slice(0, end)).map((result) => result.tool_call_id);
    return differ(
      (message.tool_calls ?? []).map((call: Json) => call.id),
      results,
    );
  });
}

export const completions: Api = {
  url: /\/chat\/completions/,
  conversation: (body) => body.messages,
  outputLimit: (body) => body.max_completion_tokens ?? body.max_tokens,
  broken: ({ messages }) => [
    hasLooseCall(messages) && "a message with tool_calls must be followed by a tool message for each call",
  ],
  stream: (answer) => serverSentEvents(events(answer)),
};

export const mistral: Api = {
  ...completions,
  url: /^\/mistral\//,
  broken: (body) => [
    ...completions.broken(body),
    hasPair(body.messages, (before, after) => before.role === "tool" && after.role === "user") &&
      "Unexpected role 'user' after role 'tool'",
    !["user", "tool"].includes(body.messages.at(-1).role) && "Expected last role User or Tool",
  ],
};

/** What the chat templates of Gemma, Ministral and Devstral refuse. Calls and their results do not count as turns. */
export function brokenTemplate(messages: Json[]): (string | false)[] {
  const turns = messages.filter(({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls));
  return [
    turns.some(({ role }, index) => (role === "user") !== (index % 2 === 0)) &&
      "Conversation roles must alternate user/assistant/user/assistant",
    turns.some(({ content }) => Array.isArray(content) && content.filter(({ type }) => type === "text").length > 1) &&
      "The chat template takes one block of text in a message",
  ];
}
