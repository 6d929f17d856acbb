import type { AssistantMessage, Message, UserMessage } from "@earendil-works/pi-ai";

const BRIDGE = "(Paused for a handoff.)";

export function userMessage(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}

/**
 * Makes what follows a real request take turns, starting with the assistant: Mistral, Bedrock and many chat templates
 * refuse a user's message after another, or after a tool's result. `reply` lends the bridge its provider and model.
 */
export function alternate(messages: Message[], reply: AssistantMessage): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role !== "user" || (last && endsTurn(last))) turns.push(message);
    else if (last?.role === "user") turns.splice(-1, 1, joined(last, message));
    else turns.push(bridge(reply), message);
  }
  return turns;
}

function endsTurn(message: Message): boolean {
  return message.role === "assistant" && message.content.every((block) => block.type !== "toolCall");
}

/** One message, with one block of text. */
export function joined(first: UserMessage, second: UserMessage): UserMessage {
  const blocks = [first, second].flatMap(({ content }) =>
    typeof content === "string" ? [{ type: "text" as const, text: content }] : content,
  );
  const text = blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  return { ...second, content: [...blocks.filter((block) => block.type !== "text"), { type: "text", text }] };
}

function bridge({ api, provider, model }: AssistantMessage): AssistantMessage {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return {
    role: "assistant",
    content: [{ type: "text", text: BRIDGE }],
    api,
    provider,
    model,
    usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
    stopReason: "stop",
    timestamp: Date.now(),
  };
}
