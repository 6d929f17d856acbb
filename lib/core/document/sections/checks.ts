import type { BlockContent, ListItem, PhrasingContent } from "mdast";
import type { Item } from "../markdown.ts";
import { code, list, listItems, verbatim } from "../markdown.ts";

export interface Check {
  command: string;
  result: "passed" | "failed" | "unknown" | "still running";
  stale: boolean;
  /** A script printed a pass, but a pipe hid its exit status, so a later step of it may have failed. */
  statusHidden?: true;
  /** The key line of a failure that has no `failures` to name. */
  errorLine?: string;
  /** The first tests that failed. */
  failures?: FailingTest[];
  /** How many further tests the output names as failed. */
  moreFailures?: number;
  /** An earlier handoff listed it, and this session has not run it. */
  fromBefore?: true;
  /** Milliseconds since 1970. It is not written, so a check that was read back has none. */
  endedAt?: number;
}

export interface FailingTest {
  name: string;
  /** A file, with its line where the output has one. */
  place?: string;
  message?: string;
}

const STALE = ", stale (files changed since)";
const STATUS_HIDDEN = " by its output, but its exit status was hidden";
const FROM_BEFORE = ", from before this session";
const VERDICT = /^: (passed|failed|unknown|still running)([^`]*)/;

export function writeChecks(checks: Check[]): BlockContent[] {
  return checks.length > 0 ? [{ type: "list", spread: false, children: checks.map(checkItem) }] : [];
}

export function readChecks(body: string): Check[] {
  const checks: Check[] = [];
  for (const item of listItems(body)) {
    const check = readCheck(item);
    const last = checks.at(-1);
    if (check) checks.push(check);
    else if (last?.result === "failed") readFailure(item, last);
  }
  return checks;
}

/** Marks every check in a section's text as stale, and leaves all else as it is. */
export function markStale(section: string): string {
  const current =
    /^([-*] (`+).+?\2: (?:passed|failed|unknown|still running)(?: by its output, but its exit status was hidden)?(?:, from before this session)?)(?=: `|$)/gm;
  return section.replace(current, `$1${STALE}`);
}

function checkItem(check: Check): ListItem {
  const { command, result, stale, statusHidden, fromBefore, errorLine, failures = [], moreFailures } = check;
  const verdict = verbatim(
    `: ${result}${statusHidden ? STATUS_HIDDEN : ""}${fromBefore ? FROM_BEFORE : ""}${stale ? STALE : ""}`,
  );
  const tests = [...failures.map(failureLine), ...(moreFailures ? [[verbatim(`and ${moreFailures} more`)]] : [])];
  return {
    type: "listItem",
    spread: false,
    children: [
      { type: "paragraph", children: [code(command), verdict, ...quoted(": ", errorLine)] },
      ...(tests.length > 0 ? [list(tests)] : []),
    ],
  };
}

function failureLine({ name, place, message }: FailingTest): PhrasingContent[] {
  return [code(name), ...quoted(" at ", place), ...quoted(": ", message)];
}

function quoted(lead: string, text: string | undefined): PhrasingContent[] {
  return text ? [verbatim(lead), code(text)] : [];
}

function readCheck({ codes: [command, error] }: Item): Check | undefined {
  const [, result, marks = ""] = VERDICT.exec(command?.after ?? "") ?? [];
  if (!command || !result) return undefined;
  return {
    command: command.value,
    result: result as Check["result"],
    stale: marks.includes(", stale"),
    ...(marks.includes(STATUS_HIDDEN) && { statusHidden: true }),
    errorLine: error?.value,
    fromBefore: marks.includes(FROM_BEFORE) || undefined,
  };
}

function readFailure({ source, codes: [name, ...rest] }: Item, check: Check): void {
  const more = /^and (\d+) more$/.exec(source)?.[1];
  if (more) check.moreFailures = Number(more);
  if (!name || !source.startsWith("`")) return;
  const [place, message] = /^\sat\s/.test(name.after) ? rest : [undefined, ...rest];
  check.failures ??= [];
  check.failures.push({ name: name.value, place: place?.value, message: message?.value });
}
