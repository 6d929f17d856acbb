import type { CallStep, Result } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asNumber, asText, jsonFields } from "../../core/text/fields.ts";

export type Outcome = Pick<CallStep, "output" | "result">;

const HEADER =
  /^(?:(?:Chunk ID|Wall time|Process (?:exited|running)|Original token count|Exit code|Total output lines|Duration)\b.*\n)+Output:\n?/;
const ABORTED = /^(?:Wall time: .*\n)?(?:[\w ]{0,30} )?aborted(?: by user.*)?$/;
const REFUSED = /^[^\n]{0,600}(?:rejected by user|Rejected\(|patch rejected|rejected: |blocked by|approval policy)/i;

/** From the output of a command or a patch. Only Codex's own header counts, not what the command printed. */
export function outcomeOf(text: string): Outcome {
  const header = HEADER.exec(text)?.[0];
  if (header === undefined) return bareOutcome(text);
  const output = text.slice(header.length);
  const jobId = /^Process running with session ID (\d+)/m.exec(header)?.[1];
  if (jobId) return { output, result: running(jobId) };
  const code = /^(?:Process exited with code|Exit code:) (-?\d+)/m.exec(header)?.[1];
  if (code !== undefined) return { output, result: exited(Number(code)) };
  // A patch that was given as a command has two headers.
  return HEADER.test(output) ? outcomeOf(output) : { output, result: { kind: "unknown" } };
}

function bareOutcome(text: string): Outcome {
  const wrapped = jsonFields(text);
  const code = asNumber(asFields(wrapped.metadata).exit_code);
  if (code !== undefined) return { output: asText(wrapped.output), result: exited(code) };
  if (wasAborted(text)) return { output: "", result: { kind: "interrupted" } };
  if (text.startsWith("Success.")) return { output: text, result: { kind: "ok" } };
  if (REFUSED.test(text)) return { output: text, result: { kind: "blocked" } };
  const inSandbox = /^(?:failed in sandbox|\w+ failed).{0,600}?exit[_ ]code:? (-?\d+)/.exec(text)?.[1];
  return { output: text, result: inSandbox ? exited(Number(inSandbox)) : { kind: "failed" } };
}

export function wasAborted(text: string): boolean {
  return text.length < 200 && ABORTED.test(text.trim());
}

/** From a `CommandExecution` item or an `exec_command_end` event. */
export function executionOutcome({ aggregated_output, exit_code, status }: Fields): Outcome {
  const code = asNumber(exit_code);
  const result: Result = code === undefined ? { kind: status === "failed" ? "failed" : "unknown" } : exited(code);
  return { output: asText(aggregated_output), result: status === "declined" ? { kind: "blocked" } : result };
}

export function exited(exitCode: number): Result {
  // Codex gives -1 to a process that it ended itself.
  if (exitCode === -1) return { kind: "interrupted" };
  return exitCode === 0 ? { kind: "ok" } : { kind: "failed", exitCode };
}

export function running(jobId: string | undefined): Result {
  return { kind: "running", jobId, endsWithSession: true };
}
