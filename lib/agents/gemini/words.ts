// Tells what a person typed from the rest that Gemini CLI files under the user.
import type { CallStep, Step } from "../../core/record/record.ts";
import { TAKE_OVER } from "../prompts.ts";
import { compaction, injected, newCall, splitInjected, tagged, userStep } from "../steps.ts";
import { isSummary, type Message } from "./log.ts";

const SETTING = /^(?:<session_context>|This is the Gemini CLI\. We are setting up|\[Function Response: )/;
const MACHINE_TEXT = new RegExp(
  `^(?:${[
    "\\[System[: ]",
    "System: (?:Please continue|Potential loop)",
    "Here is (?:a summary of changes in )?the user's editor context",
    "- \\*\\*Workspace Directories:",
    "I'm currently working in the (?:following )?director",
    "Background execution update:",
    "\\[Background command completed",
    "User has manually exited Plan Mode\\.",
    "You are an AI agent that brings the power of Gemini",
  ].join("|")})`,
);
const FILES_START = /\n?--- Content from referenced files ---/;
const USER_COMMAND =
  /^I ran the following shell command:\n```sh\n([\s\S]*?)\n```\n\nThis produced the following result:\n```\n([\s\S]*?)\n?```$/;
/** Gemini CLI does not log the mode that it starts in, so our first prompt says it. */
export const IN_PLAN_MODE = "You are in plan mode.";
/** The first prompt with which `--to` attaches a handoff. */
const DELIVERY = new RegExp(`^${TAKE_OVER}(?: ${IN_PLAN_MODE})?(?: @.*?handoff-\\d+\\.md"?)+`);
/** Gemini CLI cuts an attached file at 2,000 lines, and each line at 2,000 characters. */
const ATTACHED_LINES = 1900;
const LINE_PART = /[^\n]{1,950}(?:[^\n ]{0,40} )?/gu;
const LINE_GOES_ON = "⏎\n";
/** Gemini CLI tells the model to go on as soon as a reply ends. A person takes longer to type the same words. */
const NUDGE_MS = 10_000;

/** The steps of a message in the user's role. `request` is the last that was typed, as it was displayed. */
export function userSteps(message: Message, previous?: Message, request?: string): Step[] {
  const { time, texts, displayed } = message;
  const steers = texts.flatMap((text) => (/^User (?:steering update|hints):\n/.test(text) ? [text] : []));
  if (steers.length > 0) return steers.map((text) => userStep(time, tagged(text, "user_input") ?? ""));
  if (message.responses.length > 0) return [];
  const sent = texts.join("\n").trim();
  if (isSummary(message)) return [compaction(time, tagged(sent, "state_snapshot")?.trim() ?? sent)];
  if (SETTING.test(sent) || (displayed ?? sent) === TAKE_OVER) return [];
  const [, command, output = ""] = USER_COMMAND.exec(sent) ?? [];
  if (command) return [userCommand(time, unescaped(command), unescaped(output))];
  // When Gemini CLI or a hook prompts the model again, the user's last request is displayed again.
  const isRetry = displayed === request && request !== undefined && isOther(sent, request);
  if (MACHINE_TEXT.test(sent) || isRetry || isNudge(message, previous)) return [injected(time, "Gemini CLI", sent)];
  return typedSteps(message, sent);
}

function typedSteps({ time, texts, displayed, images }: Message, sent: string): Step[] {
  const [shown = ""] = (displayed ?? sent).split(FILES_START, 1);
  const [delivery] = DELIVERY.exec(shown) ?? [];
  if (delivery) return [userStep(time, `${fromAttachments(texts)}\n\n${shown.slice(delivery.length)}`.trim())];
  const { typed, blocks } = splitInjected(shown.replace(/^\/plan\s+/, ""));
  if (!typed && images === 0) return blocks.map(({ from, text }) => injected(time, from, text));
  // The rest is the files that `@` named, a hook's text, or a command's template.
  return [userStep(time, typed, (sent.startsWith(typed) ? sent.slice(typed.length) : sent).trim(), images)];
}

/** A text as the contents of files that Gemini CLI attaches whole. */
export function asAttachments(text: string): string[] {
  const broken = text.replace(/^[^\n]{2000,}/gm, (line) => line.match(LINE_PART)?.join(LINE_GOES_ON) ?? line);
  const lines = broken.split("\n");
  return Array.from({ length: Math.ceil(lines.length / ATTACHED_LINES) }, (_none, file) =>
    lines.slice(file * ATTACHED_LINES, (file + 1) * ATTACHED_LINES).join("\n"),
  );
}

function fromAttachments(texts: string[]): string {
  const contents = texts.filter((_text, at) => /^\nContent from @.*handoff-\d+\.md:\n$/.test(texts[at - 1] ?? ""));
  return contents.join("\n").replaceAll(LINE_GOES_ON, "");
}

/** Not the request with its files, nor a command's template. */
function isOther(sent: string, request: string): boolean {
  return !request.startsWith("/") && !FILES_START.test(sent) && !sent.includes(request.trim().slice(0, 20));
}

function isNudge({ texts, displayed, time = 0 }: Message, previous: Message | undefined): boolean {
  if (texts.join("") !== "Please continue.") return false;
  return displayed !== undefined || (previous?.type === "gemini" && time - (previous.time ?? 0) < NUDGE_MS);
}

function unescaped(text: string): string {
  return text.replace(/\\([\\`])/g, "$1");
}

/** A `!` command. Its output starts with how it ended, unless it ended well. */
function userCommand(time: number | undefined, script: string, printed: string): CallStep {
  const text = printed.replace(/^WARNING: shell mode is stateless.*\n+/, "");
  const call = newCall(time, "run_shell_command", { command: script }, [{ kind: "shell", script }]);
  const [status = "", code] =
    /^Command (?:exited with code (-?\d+)\.|was cancelled\.|terminated by signal.*|moved to background.*)\n?/.exec(
      text,
    ) ?? [];
  const output = text.slice(status.length).replace(/^\(Command produced no output\)$/, "");
  const kind = status.includes("background") ? "unknown" : status ? "interrupted" : "ok";
  return { ...call, by: "user", output, result: code ? { kind: "failed", exitCode: Number(code) } : { kind } };
}
