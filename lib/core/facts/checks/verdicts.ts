import type { Check } from "../../document/sections/checks.ts";
import { readCheckOutput } from "../runners/check-output.ts";
import { failingTests } from "../runners/failing-tests.ts";
import { linePattern } from "../shell/statuses.ts";
import { type Failure, failuresAmong } from "./attribute-failures.ts";
import { showsPass } from "./proof.ts";
import type { RanCommand, ShellCall } from "./shell-call.ts";

export interface Verdict extends Pick<Check, "result" | "errorLine" | "failures" | "moreFailures"> {
  commands: RanCommand[];
}

/** The result of each of a call's checks, in order. One that a failure kept from running has none. */
export function judge(checks: RanCommand[], call: ShellCall): Verdict[] {
  const text = withoutEchoes(call);
  const output = readCheckOutput(text);
  const failures = failuresAmong(checks, call.commands, output);
  const blamed = failures.flatMap(({ commands }) => commands);
  const lastSuspect = checks.findLastIndex((check) => blamed.includes(check) && check.mayHaveFailed);
  const firstBlamed = checks.findIndex((check) => blamed.includes(check));
  const hasEnded = call.ending !== "interrupted" && call.ending !== "running";
  const withTests = failures.find(({ commands }) => commands.some(mayRunTests)) ?? failures[0];
  const open = call.ending === "running" ? "still running" : "unknown";
  const hasPassed = (check: RanCommand, index: number): boolean =>
    check.status === "ok" ||
    // In `lint && test`, a failure of the tests shows that the lint passed.
    (check.mayHaveFailed && index < lastSuspect) ||
    (hasEnded && blamed.length === 0 && showsPass(check, checks, call, output));

  return checks.flatMap((check, index): Verdict[] => {
    const failure = failures.find(({ commands }) => commands.at(-1) === check);
    if (failure) return [failed(failure, failure === withTests ? text : "", output.lastResort)];
    if (blamed.includes(check) || (check.ran === "maybe" && firstBlamed >= 0 && index > firstBlamed)) return [];
    return [{ commands: [check], result: hasPassed(check, index) ? "passed" : open }];
  });
}

function mayRunTests({ check }: RanCommand): boolean {
  return check?.kind === "test" || check?.kind === "any";
}

function failed({ commands, sign }: Failure, output: string, lastResort: string | undefined): Verdict {
  const tests = failingTests(output);
  const isExplained = tests.failures?.some(({ message }) => message);
  return { commands, result: "failed", ...tests, errorLine: isExplained ? undefined : (sign?.line ?? lastResort) };
}

/** What the script itself printed, as with `echo "All tests passed"`, is no runner's word. */
function withoutEchoes({ commands, output }: ShellCall): string {
  const lines = commands.flatMap(({ report, check }) => report ?? check?.reports ?? []).map(({ line }) => line);
  return lines.length > 0 ? output.replace(linePattern(lines), "") : output;
}
