import type { InjectedStep, ReplyStep, Step, StepBase, SummaryStep } from "../../core/record/record.ts";
import { asFields, asList, asText, asTime, contentText, type Fields } from "../../core/text/fields.ts";
import { closeFinishedPlan, deliveredHandoff, isOwnCommand } from "../steps.ts";
import { ARRIVAL_MESSAGE, IMAGES_MESSAGE, splitUserMessage } from "./branch.ts";
import { Calls, userCommand } from "./calls.ts";
import type { Entry } from "./log.ts";
import { planStep } from "./plan-mode.ts";
import { namesIn, oldPiPath, withoutSelector } from "./tools.ts";

const INSTRUCTION_FILE = /<project_instructions path="([^"\n]*)">\n(.*?)\n<\/project_instructions>/gs;
const REPLY_ENDS: Record<string, ReplyStep["end"]> = { stop: "done", toolUse: "tools" };

/** One plain list of what happened on the branch, with context edits applied and `!!` commands left out. */
export function readTranscript(branch: Entry[]): Step[] {
  const entries = branch.map(asFields);
  const edits = new Map(
    entries.flatMap((entry) => (entry.type === "context_edit" ? [[entry.targetId, entry.replacement]] : [])),
  );
  const compactionAt = entries.findLastIndex((entry) => entry.type === "compaction");
  const kept = entries.findIndex((entry) => entry.id === entries[compactionAt]?.firstKeptEntryId);
  const contextFrom = kept < 0 ? compactionAt : kept;
  const calls = new Calls();

  const steps = entries.flatMap((entry, at): Step[] => {
    const base = { at, inContext: at >= contextFrom, time: asTime(entry.timestamp) };
    if (entry.type === "compaction") return compactionSteps(entry, { ...base, inContext: at === compactionAt });
    if (entry.type === "branch_summary") return [summaryOf(entry, "branch", base)];
    const edit = edits.get(entry.id);
    const message = messageOf(entry, edit);
    if (message.role !== "toolResult") return edit === null ? [] : stepsOf(message, base, calls);
    // A result that was edited away loses its text, but the call still succeeded or failed.
    return calls.complete(message, base);
  });
  closeFinishedPlan(steps);
  const plan = planStep(branch, steps);
  return plan ? steps.toSpliced(steps.findLastIndex(({ at }) => at <= plan.at) + 1, 0, plan) : steps;
}

function messageOf(entry: Fields, edit: unknown): Fields {
  if (entry.type !== "message" && entry.type !== "custom_message") return {};
  const stored = entry.type === "message" ? asFields(entry.message) : { ...entry, role: "custom" };
  return edit === undefined ? stored : { ...stored, content: asFields(edit).content };
}

/** An extension may have replaced the summary with our handoff. */
function compactionSteps(entry: Fields, base: StepBase): Step[] {
  const [delivered] = entry.fromHook ? deliveredHandoff(base.time, "compaction", asText(entry.summary)) : [];
  return [delivered ? { ...delivered, ...base } : summaryOf(entry, "compaction", base)];
}

function summaryOf(entry: Fields, of: SummaryStep["of"], base: StepBase): SummaryStep {
  const [text, details] = [asText(entry.summary), asFields(entry.details)];
  const listed = (key: string, tag: string): string[] => {
    const tagged = text.split(`<${tag}>\n`).slice(1).at(-1)?.split(`\n</${tag}>`, 1)[0]?.split("\n") ?? [];
    const names = key in details ? namesIn(details, [key]) : tagged;
    return [...new Set(names.map((name) => oldPiPath(withoutSelector(name), base.time)))];
  };
  const [read, changed] = [listed("readFiles", "read-files"), listed("modifiedFiles", "modified-files")];
  return { kind: "summary", ...base, of, text, read, changed };
}

function stepsOf(message: Fields, base: StepBase, calls: Calls): Step[] {
  const text = contentText(message.content);
  switch (message.role) {
    case "user":
      if (isOwnCommand(text)) return [{ kind: "injected", ...base, from: "handoff command", text }];
      return [{ kind: "user", ...base, ...splitUserMessage(text), images: imagesIn(message).length }];
    case "assistant":
      return [replyStep(message, text, base), ...calls.begin(message, base)];
    case "system":
      return instructionFiles(message, base);
    case "bashExecution":
      return message.excludeFromContext ? [] : [userCommand(message, base)];
    // Logs before version 3 call it a hook's message.
    case "hookMessage":
    case "custom": {
      calls.notice(message, base.time);
      const handoff = message.customType === ARRIVAL_MESSAGE ? splitUserMessage(text).handoff : undefined;
      const images = message.customType === IMAGES_MESSAGE ? imagesIn(message).length : undefined;
      return [{ kind: "injected", ...base, from: asText(message.customType), text, handoff, images }];
    }
    default:
      return [];
  }
}

export function imagesIn({ content }: Fields): Fields[] {
  return asList(content).filter((block) => block.type === "image");
}

function replyStep({ stopReason, errorMessage }: Fields, text: string, base: StepBase): ReplyStep {
  const end = REPLY_ENDS[asText(stopReason)] ?? "interrupted";
  const error = end === "interrupted" ? asText(errorMessage) || asText(stopReason) : undefined;
  return { kind: "reply", ...base, text, end, error };
}

/** Pi stores its system prompt, with AGENTS.md and its like in it, and sends it again after a compaction. */
function instructionFiles({ sections }: Fields, base: StepBase): InjectedStep[] {
  return [...asText(asFields(sections).project_context).matchAll(INSTRUCTION_FILE)].map(([, path = "", text = ""]) => ({
    kind: "injected",
    ...base,
    inContext: true,
    from: path.replace(/^.*[\\/]/, ""),
    text,
  }));
}
