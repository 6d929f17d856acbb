import type { Result } from "../../core/record/record.ts";
import { asText, type Fields } from "../../core/text/fields.ts";

/** Pi's shell tools end a failure with this line. A command can print the same words, but not after it. */
const PI_STATUS =
  /^Command (?:exited with code (-?\d+)|aborted|terminated without an exit code|timed out after [\d.]+ seconds(?:\. The shell exited with code (\d+) .*)?)$/;
const OTHER_STATUS = /^[[(]?(?:(?:process|command) exited with code|exit (?:code|status)):? (-?\d+)[\])]?\.?$/i;
const NEVER_STARTED = /^(?:Tool execution was blocked$|Tool call "[^"]*" was not executed)/;

const STATUSES: [RegExp, Result["kind"]][] = [
  [/^(?:running|started|pending|queued|background|terminating|terminate_timeout)$/, "running"],
  [/^(?:aborted|killed|stopped|cancell?ed|timeout|timed[ _-]?out|paused)$/, "interrupted"],
  [/^(?:error|failed|failure|crash(?:ed)?)$/, "failed"],
  [/^(?:blocked|denied|rejected|approval-\w+)$/, "blocked"],
  [/^(?:completed?|success|succeeded|done|ok)$/, "ok"],
  [/^(?:unknown|exited)$/, "unknown"],
];

export interface Outcome {
  result: Result;
  /** Without the tool's own status line. */
  output: string;
}

/** What `status` and `exitCode` fields say, if there are any. Where they disagree, the worse one counts. */
export function statedResult(fields: Fields): Result | undefined {
  const status = asText(fields.status).toLowerCase();
  const kind = STATUSES.find(([pattern]) => pattern.test(status))?.[1];
  const code = [fields.exitCode, fields.exit_code].find((value) => typeof value === "number");
  if (code === undefined || kind === "running" || kind === "interrupted") return kind && { kind };
  return code === 0 && kind === "failed" ? { kind } : exited(code);
}

function exited(exitCode: number): Result {
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

/** For a tool that runs no command. One that looks up a build may well say "failed" or "running" of that build. */
export function toolOutcome(output: string, isError: boolean, details: Fields, hasActions: boolean): Outcome {
  if (isError) return { output, result: { kind: NEVER_STARTED.test(output) ? "blocked" : "failed" } };
  const stated = hasActions || details.status === "error" ? statedResult(details) : undefined;
  const fallback: Result = { kind: details.isError === true ? "failed" : "ok" };
  return { output, result: stated && stated.kind !== "ok" ? stated : fallback };
}

/** `isPis` is true for Pi's own shell tools, which always mark a failure as an error. */
export function commandOutcome(text: string, isError: boolean, details: Fields, isPis: boolean): Outcome {
  const printed = isError || !isPis ? statusLine(text, isError) : undefined;
  const results = [statedResult(details), printed?.result].filter((result) => result !== undefined);
  const output = printed?.output ?? text;
  const bad = results.find(({ kind }) => kind !== "ok");
  if (bad) return { output, result: bad };
  return isError && !printed ? toolOutcome(output, true, {}, true) : { output, result: { kind: "ok" } };
}

function statusLine(text: string, isError: boolean): Outcome | undefined {
  const trimmed = text.trimEnd();
  const lastAt = trimmed.lastIndexOf("\n") + 1;
  const [last, rest] = [trimmed.slice(lastAt), trimmed.slice(0, lastAt).trimEnd()];
  const [own, code, shellCode] = PI_STATUS.exec(last) ?? [];
  const ownCode = code ?? shellCode;
  if (own) return { output: rest, result: ownCode ? exited(Number(ownCode)) : { kind: "interrupted" } };

  const first = trimmed.split("\n", 1)[0] ?? "";
  const [opening, closing] = [first, last].map((line) => Number(OTHER_STATUS.exec(line.trim())?.[1]));
  if (opening) return { output: trimmed.slice(first.length).trimStart(), result: exited(opening) };
  // Without the error mark, a last line like this is as likely the script's own `echo`.
  return closing && (isError || /^[[(]/.test(last)) ? { output: rest, result: exited(closing) } : undefined;
}
