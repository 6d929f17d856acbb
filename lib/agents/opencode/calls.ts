// What OpenCode's tools do, how a call ended, and what the user said through one.
import { patchActions } from "../../core/record/patches.ts";
import type { Action, CallStep, Result, Step } from "../../core/record/record.ts";
import { asFields, asList, asNumber, asText, type Fields } from "../../core/text/fields.ts";
import { answerStep, orQuoting, toolAnswerSteps } from "../questions.ts";
import type { Related } from "../reader.ts";
import { firstText, newCall, replacementDiff, tagged, todoOf, userStep } from "../steps.ts";
import type { Call, Reply } from "./messages.ts";

const REFUSED =
  /^(?:Error: )?(?:The user (?:rejected|declined|dismissed|has specified a rule)|Permission denied: [\w*-]+$)/;
const STOPPED =
  /^(?:Error: )?(?:Tool execution (?:aborted|interrupted)|(?:Task )?Cancelled|The operation was aborted)/i;
const FEEDBACK = /^(?:Error: )?The user rejected .*? with the following feedback: ([\s\S]+)/;
/** OpenCode's own remarks stand within so many characters of the end of an output. */
const NOTE_LENGTH = 1000;
const SHELL_NOTE = /\n{0,2}<((?:shell_|bash_)?metadata)>\n([^<]*)<\/\1>\s*$/;
const EXIT_NOTE = /(?:^|\n{1,3})Exited with code (-?\d+)$/;
/** Older releases keep the start of a long output, and save the whole. */
const END_CUT = /\n*\.\.\.\d+ (?:lines|bytes) truncated\.\.\.\n+The tool call succeeded but [\s\S]*$/;
/** These put files into the working tree that the session did not write. */
const MOVES_TREE =
  /\bgit\b[^\n;&|]*\b(?:checkout|switch|pull|merge|rebase|stash|reset|restore|clone)\b|\bgh pr (?:checkout|merge)\b/;
const ONLY_LOOKS =
  /^\s*(?:(?:cd|ls|cat|head|tail|wc|rg|grep|pwd|echo|sleep|git (?:status|diff|log|show|add|push|branch))\b[^>]*)?$/;

export function callStep(call: Call, replyTime: number | undefined, saved?: Related["savedOutput"]): CallStep {
  const actions = actionsOf(call);
  const paths = actions.map((action) => ("path" in action ? action.path : "")).filter(Boolean);
  const subject = firstText(paths.join(", "), call.input.pattern, call.input.url);
  // Given no subject, `newCall` may write out the whole input, which for a file's content is slow.
  const step = newCall(call.time ?? replyTime, call.name, subject ? { subject } : call.input, actions);
  step.input = call.input;
  const isShell = actions[0]?.kind === "shell";
  step.result = resultOf(call, isShell);
  step.output = step.result.kind === "running" ? "" : isShell ? printed(call, saved) : unwrapped(call.output);
  step.endedAt = call.endedAt;
  return step;
}

function actionsOf({ name, input, metadata }: Call): Action[] {
  const path = firstText(input.filePath, input.path, input.file_path);
  switch (name.toLowerCase()) {
    case "bash":
    case "shell":
      return [{ kind: "shell", script: asText(input.command), cwd: firstText(input.workdir) }];
    case "read":
      return path ? [{ kind: "read", path }] : [];
    case "write":
      return path ? [{ kind: "write", path, content: asText(input.content) }] : [];
    case "edit":
    case "multiedit":
      return path ? [{ kind: "write", path, diff: diffOf(input) }] : [];
    case "apply_patch":
    case "patch":
      return patchActions(asText(input.patchText));
    case "glob":
    case "grep":
    case "list":
    case "lsp":
    case "codesearch":
    case "todoread":
      return [{ kind: "search" }];
    case "skill": {
      const folder = firstText(metadata.dir, metadata.directory);
      const skill = firstText(metadata.name, input.name, input.id);
      return skill ? [{ kind: "skill", skill: { name: skill, path: folder && `${folder}/SKILL.md` } }] : [];
    }
    case "todowrite": {
      const todos = asList(metadata.todos ?? input.todos).filter(({ status }) => status !== "cancelled");
      return [{ kind: "todos", list: "todo", items: todos.map(({ content, status }) => todoOf(content, status)) }];
    }
    case "task":
    case "subagent":
      return [{ kind: "delegate", task: firstText(input.description, input.prompt) ?? "" }];
    default:
      return [];
  }
}

function diffOf(input: Fields): string {
  const edits = input.edits ? asList(input.edits) : [input];
  return edits.map(({ oldString, newString }) => replacementDiff(oldString, newString)).join("\n@@\n");
}

function resultOf({ name, status, output, errorType, metadata }: Call, isShell: boolean): Result {
  if (status === "error") {
    if (errorType === "permission.rejected" || REFUSED.test(output)) return { kind: "blocked" };
    return { kind: errorType === "aborted" || metadata.interrupted || STOPPED.test(output) ? "interrupted" : "failed" };
  }
  if (status !== "completed") return { kind: "unanswered" };
  // A call of a tool that does not exist, or with wrong arguments.
  if (name === "invalid") return { kind: "failed" };
  if (metadata.status === "running" || metadata.background === true)
    return {
      kind: "running",
      jobId: firstText(metadata.shellID, metadata.sessionID, metadata.sessionId),
      endsWithSession: true,
    };
  return isShell ? shellResult(metadata, output) : { kind: "ok" };
}

function shellResult({ exit, timeout, signal }: Fields, output: string): Result {
  if (exit === 0) return { kind: "ok" };
  const end = output.slice(-NOTE_LENGTH);
  const exitCode = asNumber(exit) ?? Number(EXIT_NOTE.exec(end)?.[1]);
  const wasStopped = timeout || signal || /User aborted|exceeding timeout/.test(SHELL_NOTE.exec(end)?.[2] ?? "");
  if (wasStopped) return { kind: "interrupted" };
  if (Number.isNaN(exitCode)) return { kind: "unknown" };
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

function printed({ output, metadata }: Pick<Call, "output" | "metadata">, saved?: Related["savedOutput"]): string {
  const cut = metadata.truncated ? END_CUT.exec(output) : null;
  if (cut) {
    const [start, end] = [output.slice(0, cut.index), saved?.(asText(metadata.outputPath))];
    if (end === undefined) return `${start}\n[The rest of the output was truncated]`;
    return `${start}\n[The middle of the output was truncated]\n${end}`;
  }
  const end = output.slice(-NOTE_LENGTH);
  const note = (end.includes("metadata>") && SHELL_NOTE.exec(end)) || (end.includes("Exited ") && EXIT_NOTE.exec(end));
  const text = note ? output.slice(0, -note[0].length) : output;
  return text === "(no output)" ? "" : text;
}

/** A sub-agent's reply, or a job's output, without the tags around it. */
function unwrapped(text: string): string {
  if (!/^(?:<(?:task|subagent|shell) |task_id: )/.test(text)) return text;
  return (tagged(text, "task_result") ?? /">\n([\s\S]*)<\/\w+>\s*$/.exec(text)?.[1] ?? text).trim();
}

/** Takes the notice that a background command or sub-agent has ended. */
export function endJob(job: CallStep, state: string, text: string, metadata: Fields, time: number | undefined): void {
  const output = unwrapped(text);
  const isShell = job.actions[0]?.kind === "shell";
  if (state === "completed") job.result = isShell ? shellResult(metadata, output) : { kind: "ok" };
  else job.result = { kind: state === "error" ? "failed" : "interrupted" };
  job.output = printed({ output, metadata });
  job.endedAt = time;
}

/** The tools that a script of the `execute` tool called. The log does not keep their results. */
export function nestedCalls({ metadata }: Call, { time }: CallStep): CallStep[] {
  return asList(metadata.toolCalls).map(({ tool, input, status }) => ({
    ...newCall(time, asText(tool), asFields(input)),
    by: "tool",
    result: { kind: status === "completed" ? "ok" : status === "error" ? "failed" : "unanswered" },
  }));
}

/**
 * Files that a formatter, a generator or a sub-agent changed are only in OpenCode's snapshot. That also sees what
 * anyone else changed meanwhile, so it counts only where one of the calls could have done it.
 */
export function snapshotStep({ changed }: Reply, calls: CallStep[]): CallStep[] {
  if (changed.length === 0) return [];
  const actions = calls.flatMap((call) => call.actions);
  const scripts = actions.flatMap((action) => (action.kind === "shell" ? action.script : []));
  const mayWrite =
    scripts.some((script) => !script.split(/[\n;|&]/).every((command) => ONLY_LOOKS.test(command))) ||
    calls.some(({ tool, actions: [first] }) =>
      first ? first.kind === "delegate" : !/^(?:question|web|invalid)/.test(tool),
    );
  if (!mayWrite || scripts.some((script) => MOVES_TREE.test(script))) return [];
  const lastName = (path: string): string => path.split(/[\\/]/).at(-1) ?? "";
  const named = actions.flatMap((action) =>
    action.kind === "move"
      ? [action.from, action.to]
      : action.kind === "write" || action.kind === "delete"
        ? [action.path]
        : [],
  );
  const known = new Set(named.map(lastName));
  const paths = changed.filter((path) => !known.has(lastName(path)));
  if (paths.length === 0) return [];
  const writes = paths.map((path): Action => ({ kind: "write", path }));
  const step = newCall(calls[0]?.time, "snapshot", {}, writes);
  return [{ ...step, by: "tool", subject: paths.join(", "), result: { kind: "ok" } }];
}

/** Answers to questions, or the reason that the user gave for refusing the call. */
export function saidThrough(call: Call, { result, time }: CallStep): Step[] {
  const { name, input, output, metadata, errorType, endedAt = time } = call;
  if (name === "question") {
    // The user never saw a question whose call failed.
    if (result.kind === "failed") return [];
    const given = Array.isArray(metadata.answers) ? metadata.answers : undefined;
    const answers = asList(input.questions).map((question, index) =>
      answerStep(endedAt, question, [given?.[index] ?? []].flat().map(asText)),
    );
    return given || result.kind !== "ok" ? answers : orQuoting(answers, output);
  }
  if (result.kind === "ok") return toolAnswerSteps(endedAt, name, input, output);
  if (result.kind !== "blocked") return [];
  // In version 2 the user's reason is the whole message, and so is a rule's or a plugin's. Only a quote is safe.
  if (errorType === "permission.rejected" && !REFUSED.test(output))
    return [{ ...answerStep(endedAt, { question: `Allow this call of ${name}?` }, []), result: output }];
  const feedback = FEEDBACK.exec(output)?.[1];
  return feedback ? [userStep(endedAt, feedback)] : [];
}
