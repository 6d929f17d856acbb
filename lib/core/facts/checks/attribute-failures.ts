import type { CheckOutput, FailureMatch } from "../runners/check-output.ts";
import type { CheckKind } from "../runners/tools.ts";
import type { RanCommand } from "./recognise.ts";

/** Checks of which at least one has failed. */
export interface Failure {
  commands: RanCommand[];
  sign?: FailureMatch;
}

/** The kinds of check, beside its own and "any", that can print a kind of error. */
const ALSO_PRINTED_BY: Partial<Record<CheckKind, CheckKind>> = { types: "build" };
const INSTALLS = /^(?:p?npm|yarn|g?make|mvnw?|gradlew?)$|\.sh$/;

/** One exit status and one output may cover several checks. What cannot be pinned on one is told of them together. */
export function failuresAmong(checks: RanCommand[], commands: RanCommand[], output: CheckOutput): Failure[] {
  const main = narrowed(underSuspicion(checks, commands, output), output);
  const others = checks.filter((check) => !main.includes(check) && check.status !== "ok");
  const separate = others.flatMap((check) => {
    const sign = output.signs.find(({ kind }) => kind && kind === check.check?.kind);
    const isAlone = sign && [...main, ...others].every((other) => other === check || !mayPrint(other, sign));
    return check.status === "failed" || (isAlone && check.ran === "yes") ? [{ commands: [check], sign }] : [];
  });
  const taken = separate.map(({ sign }) => sign?.kind);
  const sign = output.signs.find(({ kind }) => !kind || !taken.includes(kind));
  return [...(main.length > 0 ? [{ commands: main, sign }] : []), ...separate];
}

function mayPrint({ check }: RanCommand, { kind }: FailureMatch): boolean {
  return !kind || !check || [kind, "any", ALSO_PRINTED_BY[kind]].includes(check.kind);
}

function underSuspicion(checks: RanCommand[], commands: RanCommand[], output: CheckOutput): RanCommand[] {
  const suspects = commands.filter((command) => command.mayHaveFailed);
  if (suspects.length > 0 && suspects.every((suspect) => checks.includes(suspect))) {
    const culprit = suspects.find(({ status }) => status === "failed");
    return culprit ? [culprit] : suspects;
  }
  const unproven = checks.filter((check) => check.status !== "ok");
  const byVerdict = output.signs.map((sign) => (sign.verdict ? namedBy(sign, checks, unproven) : []));
  const isAgainstThem = output.signs.some((sign) => countsAgainst(sign, unproven, suspects, output));
  return (
    byVerdict.find((named) => named.length > 0) ??
    (isAgainstThem ? unproven : unproven.filter((check) => check.status === "failed"))
  );
}

/** A runner's verdict counts even against exit status 0, where no other check can have printed it. */
function namedBy(verdict: FailureMatch, checks: RanCommand[], unproven: RanCommand[]): RanCommand[] {
  if (unproven.some((check) => mayPrint(check, verdict))) return unproven;
  const fitting = checks.filter((check) => mayPrint(check, verdict));
  if (fitting.length > 0) return fitting;
  // A build may run tests, but a test that passes may well show a compiler's errors.
  return unproven.length > 0 || verdict.kind !== "test" ? unproven : checks;
}

function countsAgainst(
  sign: FailureMatch,
  unproven: RanCommand[],
  suspects: RanCommand[],
  output: CheckOutput,
): boolean {
  if (sign.mayBeLogged && output.closings.length > 0 && unproven.every(({ check }) => check?.kind === "test"))
    return false;
  if (sign.kind || !unproven.some((check) => check.mayHaveFailed)) return true;
  // In `npm test && git push`, a general error may be the other command's; in `npm ci && npm test`, so may npm's.
  return (
    sign.byTaskRunner === true &&
    suspects.every((suspect) => unproven.includes(suspect) || !INSTALLS.test(suspect.name))
  );
}

/** The kind of error may point to one of them. */
function narrowed(suspected: RanCommand[], { signs, earlierClosings }: CheckOutput): RanCommand[] {
  const sign = signs.find(({ kind }) => kind);
  const first = sign ? suspected.findIndex((check) => mayPrint(check, sign)) : -1;
  if (!sign || first < 0) return suspected;
  // Tests that ran earlier compile code too, so only their own "passed" clears them.
  const testsPassed = earlierClosings.some(({ kind }) => kind === "test");
  return suspected.filter(
    (check, index) => mayPrint(check, sign) || (index < first && check.check?.kind === "test" && !testsPassed),
  );
}
