import type { AnswerStep, CallStep, Result, Step } from "../../core/record/record.ts";
import { APPROVED_PLAN } from "../../core/record/turns.ts";
import { asFields, asList, asText } from "../../core/text/fields.ts";
import { answerStep, orQuoting, splitChoices, toolAnswerSteps } from "../questions.ts";
import { injected, tagged, userStep, withoutBrokenEnd } from "../steps.ts";
import type { ToolResult, ToolUse } from "./entries.ts";
import { withoutPasteMarks, withoutReminders } from "./words.ts";

const EXIT_LINE = /^(?:Error: )?Exit code (-?\d+)\n?/;
const REFUSAL =
  /^(?:The user doesn't want to |Permission (?:for this|to use) .*denied|Claude requested permissions? |PreToolUse:|(?:<tool_use_error>)?(?:Blocked|Cancelled|Sibling tool call errored))/;
const STOPPED = /^(?:\[Request interrupted|Command timed out|Interrupted by user|<error>Command was aborted)/m;
const IN_BACKGROUND = /^Command (?:running in|was manually|did not complete)[^\n]*?\bID: (\w+)/;
const FEEDBACK = /the user said:\n([\s\S]*?)(?:\n\nNote: The user's next message[\s\S]*)?$/;
const RESET_LINE = /\n*Shell cwd was reset to .*$/;

export function outcomeOf(call: CallStep, found: ToolResult): Pick<CallStep, "output" | "result"> {
  const text = withoutReminders(found.text);
  const output = found.isError ? (tagged(text, "tool_use_error") ?? text.replace(EXIT_LINE, "")) : text;
  const result = found.isError ? failureOf(found) : successOf(call, found);
  if (result.kind === "running") return { output: "", result };
  if (found.isError && text.startsWith("The user doesn't want to")) return { output: "Stopped by the user.", result };
  return { output: output === "(Bash completed with no output)" ? "" : output.replace(RESET_LINE, ""), result };
}

/** Gives the end of a file in which Claude Code saved a long output, if it is still there. */
export type SavedOutput = (path: string) => string | undefined;

const PERSISTED =
  /^<persisted-output>\n[^\n]*?saved to: ([^\n]+)\n+Preview \(first [^\n]*\n([\s\S]*?)(?:\n\.\.\.)?\n<\/persisted-output>/;
/** Of a failed command, Claude Code keeps only this many characters, and then cuts out the middle of those. */
const KEPT_OF_FAILURE = 30_000;
const END_LOST = "[The rest of the output was truncated]";

/** A command's output with its real end, from the file that it was saved to. Where the end is lost, it says so. */
export function withSavedEnd(output: string, savedAt: string | undefined, savedOutput?: SavedOutput): string {
  const [, named, preview = output] = PERSISTED.exec(output) ?? [];
  const path = savedAt || named;
  if (!path) {
    const cut = Number(/\n\.\.\. \[(\d+) characters truncated\]/.exec(output)?.[1]);
    return Math.abs(output.length + cut - KEPT_OF_FAILURE) < 60 ? `${withoutBrokenEnd(output)}\n${END_LOST}` : output;
  }
  const [start, end] = [withoutBrokenEnd(preview), savedOutput?.(path.trim())];
  if (end === undefined) return `${start}\n${END_LOST}`;
  return end.startsWith(start) ? end : `${start}\n[The middle of the output was truncated]\n${end}`;
}

function failureOf({ text, ending }: ToolResult): Result {
  if (ending) return { kind: ending };
  const code = EXIT_LINE.exec(text)?.[1];
  if (code === undefined && REFUSAL.test(text)) return { kind: "blocked" };
  // These statuses come from a signal. With another, the words were printed by the command itself.
  if ((code === undefined || ["130", "137", "143"].includes(code)) && STOPPED.test(text))
    return { kind: "interrupted" };
  return { kind: "failed", exitCode: code === undefined ? undefined : Number(code) };
}

function successOf({ actions: [action] }: CallStep, found: ToolResult): Result {
  const { text, details } = found;
  const running = (jobId: string | undefined): Result => ({ kind: "running", jobId, endsWithSession: true });
  if (action?.kind === "delegate") {
    const isAsync = details.isAsync || details.status === "async_launched" || text.startsWith("Async agent launched");
    return isAsync ? running(asText(details.taskId) || agentIdOf(found)) : { kind: "ok" };
  }
  if (action?.kind !== "shell") return { kind: "ok" };
  const jobId = asText(details.backgroundTaskId) || IN_BACKGROUND.exec(text)?.[1];
  if (jobId) return running(jobId);
  if (details.interrupted) return { kind: "interrupted" };
  // Claude Code lets the status 1 of grep, diff and test pass as no error.
  return details.returnCodeInterpretation ? { kind: "failed", exitCode: 1 } : { kind: "ok" };
}

export function agentIdOf({ details, text }: ToolResult): string | undefined {
  return asText(details.agentId) || [...text.matchAll(/^agentId: ([\w-]+)/gm)].at(-1)?.[1];
}

export function wasShellReset({ text }: ToolResult): boolean {
  return RESET_LINE.test(text.slice(-1000));
}

/** What the user said by way of a call: answers, the reason for refusing it, or a plan that they approved. */
export function saidThrough(use: ToolUse, result: ToolResult | undefined, time: number | undefined): Step[] {
  const steps: Step[] = answersOf(use, result, time);
  if (result?.isError && REFUSAL.test(result.text)) {
    const feedback = FEEDBACK.exec(withoutReminders(result.text))?.[1];
    // Choosing to chat about a question sends a prepared text.
    if (feedback && !/^The user (?:wants to clarify|has indicated)/.test(feedback))
      steps.push(userStep(time, withoutPasteMarks(feedback)));
  }
  if (!result || result.isError) return steps;
  const plan = use.name === "ExitPlanMode" && asText(result.details.plan ?? use.input.plan);
  if (plan) steps.push(injected(time, APPROVED_PLAN, plan));
  const response = use.name === "AskUserQuestion" && asText(result.details.response);
  return response ? [...steps, userStep(time, response)] : steps;
}

function answersOf({ name, input }: ToolUse, result: ToolResult | undefined, time: number | undefined): AnswerStep[] {
  if (name !== "AskUserQuestion")
    return result && !result.isError ? toolAnswerSteps(time, name, input, result.text) : [];
  // The user never saw a question whose call failed.
  if (result?.isError && failureOf(result).kind === "failed") return [];
  const answers = asList(input.questions).map((question) => {
    const key = asText(question.question);
    const stated = result?.text.split(`"${key}"="`)[1]?.split(/"(?:, "|\. |$)/, 1)[0];
    const answer = [asFields(result?.details.answers)[key] ?? stated].flat().map(asText).join(", ");
    const notes = asText(asFields(asFields(result?.details.annotations)[key]).notes);
    return answerStep(time, question, [...splitChoices(answer, question), notes]);
  });
  const isSettled = !result || result.isError || result.details.afkTimeoutMs || result.details.response;
  return isSettled ? answers : orQuoting(answers, withoutReminders(result.text));
}
