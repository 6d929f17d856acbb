import type { UserMessage } from "@earendil-works/pi-ai";
import { type ContextEvent, convertToLlm } from "@earendil-works/pi-coding-agent";
import type { Session } from "../session/session.ts";
import { joined } from "./alternate.ts";

type AgentMessage = ContextEvent["messages"][number];

/** The APIs behind which a model may refuse two user messages in a row. */
const STRICT_APIS = ["openai-completions", "bedrock-converse-stream"];

const watched = new WeakSet<Session>();

/** Pi sends each of our notes as a user message of its own. Where that may be refused, they join their neighbours. */
export function keepTakingTurns(session: Session): void {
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
