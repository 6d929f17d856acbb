import type { CallStep, Result, StepBase } from "../../core/record/record.ts";
import type { Fields } from "../fields.ts";
import { asFields, asList, asText, contentText } from "../fields.ts";
import { actionsOf } from "./tool-actions.ts";

/** A call that has no result yet. */
export function callStep(base: StepBase, by: CallStep["by"], tool: string, args: Fields): CallStep {
  const main = [args.command, args.path, args.file_path].find((value) => typeof value === "string");
  return {
    kind: "call",
    ...base,
    by,
    tool,
    subject: main ?? JSON.stringify(args),
    input: args,
    output: "",
    actions: actionsOf({ name: tool, args, details: {} }),
    result: { kind: "unanswered" },
  };
}

/** Completes a call with its result, and gives the calls that the tool made in turn. */
export function completeCall(call: CallStep, result: Fields, base: StepBase): CallStep[] {
  call.output = contentText(result.content);
  call.result = result.isError ? failureOf(call.output) : { kind: "ok" };
  call.endedAt = base.time;
  if (result.details)
    call.actions = actionsOf({ name: call.tool, args: asFields(call.input), details: asFields(result.details) });
  return asList(asFields(result.nestedCalls).calls).map(({ name, arguments: args, status, error }) => {
    const nested = callStep({ ...base, time: call.time }, "tool", asText(name), asFields(args));
    nested.output = asText(error);
    nested.endedAt = base.time;
    if (status === "ok" || status === "error")
      nested.result = status === "ok" ? { kind: "ok" } : failureOf(nested.output);
    return nested;
  });
}

function failureOf(output: string): Result {
  const closing = output.slice(-600);
  if (/Command (?:aborted|timed out|terminated)/.test(closing)) return { kind: "interrupted" };
  const code = [...closing.matchAll(/(?:exited with code|exit (?:code|status):?) (\d+)/gi)].at(-1)?.[1];
  return { kind: "failed", exitCode: code === undefined ? undefined : Number(code) };
}

/** The user's own `!` command. */
export function userCommand({ command, output, exitCode, cancelled }: Fields, base: StepBase): CallStep {
  const call = { ...callStep(base, "user", "bash", { command }), output: asText(output) };
  if (exitCode === 0 && !cancelled) return { ...call, result: { kind: "ok" } };
  const status = cancelled || typeof exitCode !== "number" ? "Command aborted" : `Command exited with code ${exitCode}`;
  return { ...call, output: `${call.output}\n\n${status}`, result: failureOf(status) };
}
