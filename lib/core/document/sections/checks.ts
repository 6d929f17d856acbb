import type { BlockContent, PhrasingContent } from "mdast";
import type { Item } from "../markdown.ts";
import { code, listItems, listOf, verbatim } from "../markdown.ts";

export interface Check {
  command: string;
  result: "passed" | "failed" | "unknown";
  stale: boolean;
  errorLine?: string;
}

export function writeChecks(checks: Check[]): BlockContent[] {
  return listOf(checks.map(checkItem));
}

export function readChecks(body: string): Check[] {
  return listItems(body).flatMap(readCheck);
}

function checkItem({ command, result, stale, errorLine }: Check): PhrasingContent[] {
  const verdict = verbatim(`: ${result}${stale ? ", stale (files changed since)" : ""}${errorLine ? ": " : ""}`);
  return errorLine ? [code(command), verdict, code(errorLine)] : [code(command), verdict];
}

function readCheck({ codes: [command, error] }: Item): Check[] {
  const verdict = /^: (passed|failed|unknown)(, stale)?/.exec(command?.after ?? "");
  if (!command || !verdict) return [];
  const result = verdict[1] as Check["result"];
  return [{ command: command.value, result, stale: verdict[2] !== undefined, errorLine: error?.value }];
}
