// Some providers and chat templates refuse a conversation in which the user and the assistant do not alternate.
import type { AssistantMessage, Message, UserMessage } from "@earendil-works/pi-ai";
import { type ContextEvent, convertToLlm } from "@earendil-works/pi-coding-agent";
import type { ModelSession } from "./models.ts";

const FILLER_REPLY = "(Paused for a handoff.)";

export function userMessage(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}

/**
 * Makes what follows a real request take turns, starting with the assistant: Mistral, Bedrock and many chat templates
 * refuse a user's message after another, or after a tool's result. A filler reply copies the provider and model of `reply`.
 */
export function alternate(messages: Message[], reply: AssistantMessage): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role !== "user" || (last && endsTurn(last))) turns.push(message);
    else if (last?.role === "user") turns.splice(-1, 1, joined(last, message));
    else turns.push(fillerReply(reply), message);
  }
  return turns;
}

function endsTurn(message: Message): boolean {
  return message.role === "assistant" && message.content.every((block) => block.type !== "toolCall");
}

/** Joins two messages into one, with one block of text. */
function joined(first: UserMessage, second: UserMessage): UserMessage {
  const blocks = [first, second].flatMap(({ content }) =>
    typeof content === "string" ? [{ type: "text" as const, text: content }] : content,
  );
  const text = blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  return { ...second, content: [...blocks.filter((block) => block.type !== "text"), { type: "text", text }] };
}

function fillerReply({ api, provider, model }: AssistantMessage): AssistantMessage {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return {
    role: "assistant",
    content: [{ type: "text", text: FILLER_REPLY }],
    api,
    provider,
    model,
    usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
    stopReason: "stop",
    timestamp: Date.now(),
  };
}

type AgentMessage = ContextEvent["messages"][number];

/** The APIs behind which a model may refuse two user messages in a row. */
const STRICT_APIS = ["openai-completions", "bedrock-converse-stream"];

const watched = new WeakSet<object>();

/** Pi sends each of our notes as a user message of its own. Where that may be refused, they join their neighbours. */
export function keepTakingTurns(session: Pick<ModelSession, "pi">): void {
  if (watched.has(session)) return;
  watched.add(session);
  session.pi.on("context", ({ messages }, { model }) =>
    STRICT_APIS.includes(model?.api ?? "") ? { messages: runsOf(messages).flatMap(joinedIfOurs) } : undefined,
  );
}

function isOurs(message: AgentMessage): boolean {
  return message.role === "custom" && message.customType.startsWith("handoff-");
}

/** Other extensions' messages stay apart, since their owners may look for them. */
function mayJoin(message: AgentMessage | undefined): boolean {
  return message !== undefined && (message.role === "user" || message.role === "bashExecution" || isOurs(message));
}

function runsOf(messages: AgentMessage[]): AgentMessage[][] {
  const runs: AgentMessage[][] = [];
  for (const message of messages) {
    const run = runs.at(-1);
    if (run && mayJoin(run[0]) && mayJoin(message)) run.push(message);
    else runs.push([message]);
  }
  return runs;
}

function joinedIfOurs(run: AgentMessage[]): AgentMessage[] {
  return run.length > 1 && run.some(isOurs) ? [(convertToLlm(run) as UserMessage[]).reduce(joined)] : run;
}
