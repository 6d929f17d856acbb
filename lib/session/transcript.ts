import type { StopReason } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { z } from "zod";
import { ARRIVAL_MESSAGE, contentText } from "./branch.ts";
import type { CallStep, Step, StepBase } from "./steps.ts";
import { splitUserMessage } from "./user-message.ts";

// Pi loads session files unchecked, so every field here has a value to fall back on.
const text = z.string().catch("");
const fields = z.custom<Record<string, unknown>>((value) => typeof value === "object" && value !== null).catch({});
const toolCall = z.object({ type: z.literal("toolCall"), id: text, name: text, arguments: fields });
const nestedCalls = z.object({
  calls: z.array(z.object({ name: text, arguments: fields, status: text, error: text })),
});

type Fields = Record<string, unknown>;

/** One plain list of what happened on the branch, with context edits applied and `!!` commands left out. */
export function readTranscript(branch: SessionEntry[]): Step[] {
  const edits = new Map(
    branch.flatMap((entry) => (entry.type === "context_edit" ? [[entry.targetId, entry.replacement]] : [])),
  );
  const compactionAt = branch.findLastIndex((entry) => entry.type === "compaction");
  const liveFrom = firstKept(branch, compactionAt);
  const steps: Step[] = [];
  const waiting = new Map<unknown, CallStep>();

  branch.forEach((entry, at) => {
    const base = { at, live: at >= liveFrom };
    if (entry.type === "compaction" || entry.type === "branch_summary") {
      const of = entry.type === "compaction" ? "compaction" : "branch";
      const live = of === "compaction" ? at === compactionAt : base.live;
      steps.push({
        kind: "summary",
        at,
        live,
        of,
        text: text.parse(entry.summary),
        details: fields.parse(entry.details),
      });
      return;
    }
    const stored =
      entry.type === "custom_message" ? { ...entry, role: "custom" } : entry.type === "message" && entry.message;
    if (!stored) return;
    const edit = edits.get(entry.id);
    const message: Fields = edit === undefined ? { ...stored } : { ...stored, content: edit?.content };

    // A result that was edited away loses its text, but the call still succeeded or failed.
    if (message.role === "toolResult") steps.push(...answer(waiting.get(message.toolCallId), message, base));
    else if (edit !== null) steps.push(...stepsOf(message, base, waiting));
  });
  return steps;
}

function firstKept(branch: SessionEntry[], compactionAt: number): number {
  const compaction = branch[compactionAt];
  if (compaction?.type !== "compaction") return 0;
  const kept = branch.findIndex((entry) => entry.id === compaction.firstKeptEntryId);
  return kept < 0 ? compactionAt : kept;
}

function blocksOf(message: Fields): Fields[] {
  return Array.isArray(message.content) ? message.content.filter(Boolean) : [];
}

function stepsOf(message: Fields, base: StepBase, waiting: Map<unknown, CallStep>): Step[] {
  const words = contentText(message.content);
  switch (message.role) {
    case "user": {
      const images = blocksOf(message).filter((block) => block.type === "image").length;
      return [{ kind: "user", ...base, ...splitUserMessage(words), images }];
    }
    case "assistant": {
      const calls = blocksOf(message).flatMap((block) => {
        if (block.type !== "toolCall") return [];
        const { id, name, arguments: args } = toolCall.parse(block);
        const call: CallStep = {
          kind: "call",
          ...base,
          by: "agent",
          name,
          args,
          outcome: "unanswered",
          output: "",
          details: {},
        };
        waiting.set(id, call);
        return [call];
      });
      const error = message.errorMessage ? text.parse(message.errorMessage) : undefined;
      return [
        { kind: "reply", ...base, text: words, stop: text.parse(message.stopReason) as StopReason, error },
        ...calls,
      ];
    }
    case "bashExecution":
      return message.excludeFromContext ? [] : [userCommand(message, base)];
    case "custom": {
      const handoff = message.customType === ARRIVAL_MESSAGE ? splitUserMessage(words).handoff : undefined;
      return [{ kind: "note", ...base, from: text.parse(message.customType), text: words, handoff }];
    }
    default:
      return [];
  }
}

function userCommand({ command, output, exitCode, cancelled }: Fields, base: StepBase): CallStep {
  const failure =
    cancelled || typeof exitCode !== "number"
      ? "Command aborted"
      : exitCode !== 0 && `Command exited with code ${exitCode}`;
  return {
    kind: "call",
    ...base,
    by: "user",
    name: "bash",
    args: { command },
    outcome: failure ? "error" : "ok",
    output: failure ? `${text.parse(output)}\n\n${failure}` : text.parse(output),
    details: {},
  };
}

/** Completes a call with its result, and gives the calls that the tool made in turn. */
function answer(call: CallStep | undefined, result: Fields, base: StepBase): CallStep[] {
  if (!call) return [];
  call.outcome = result.isError ? "error" : "ok";
  call.output = contentText(result.content);
  if (result.details) call.details = fields.parse(result.details);
  if (!result.nestedCalls) return [];
  return (nestedCalls.safeParse(result.nestedCalls).data?.calls ?? []).map(
    ({ name, arguments: args, status, error }) => {
      const outcome = status === "ok" || status === "error" ? status : "unanswered";
      return { kind: "call", ...base, by: "tool", name, args, outcome, output: error, details: {} };
    },
  );
}
