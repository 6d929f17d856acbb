import type { CallStep, ShellAction } from "./record.ts";

/** Our own tool, whose results only repeat earlier sessions. */
export const RECALL_TOOL = "handoff_recall";

export function shellOf({ actions }: CallStep): ShellAction | undefined {
  return actions.find((action) => action.kind === "shell");
}

/** It read or searched, so its result can be had again and it changed nothing. */
export function onlyLooks({ actions }: CallStep): boolean {
  return actions.length > 0 && actions.every(({ kind }) => kind === "read" || kind === "search");
}

export function hasFailed({ result: { kind } }: CallStep): boolean {
  return kind === "failed" || kind === "interrupted" || kind === "blocked";
}

/** The command, or else the tool and what it acted on. */
export function callSubject(call: CallStep): string {
  return shellOf(call) ? call.subject : `${call.tool} ${call.subject}`.trim();
}
