import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { CallStep, Todo } from "../../record/record.ts";
import { oneLine } from "../../text/text.ts";

/**
 * The open items of the latest list. A new session's list starts empty, so an item that was `carried` in at `since`
 * stays open until a list names it or is cleared.
 */
export function openTodos(kind: "todo" | "plan", calls: CallStep[], carried: OpenWork[], since: number): OpenWork[] {
  const lists = calls.flatMap(({ by, result, actions, at }) => {
    // A sub-agent's list is its own, and ends with it.
    if (by === "subagent" || (result.kind !== "ok" && result.kind !== "unknown")) return [];
    return actions.flatMap((action) => (action.kind === "todos" && action.list === kind ? [{ ...action, at }] : []));
  });
  const later = carried.length > 0 ? lists.filter(({ at }) => at > since) : [];
  const named = new Set(later.flatMap(({ items }) => items.map(keyOf)));
  const isCleared = later.some(({ items }) => items.length === 0);
  const open = (lists.at(-1)?.items ?? []).filter(({ state }) => state !== "done");
  return [
    ...(isCleared ? [] : carried.filter((work) => !named.has(keyOf(work)))),
    ...open.map(({ text, state }): OpenWork => ({ kind, text, isActive: state === "active" || undefined })),
  ];
}

function keyOf({ text }: Pick<Todo, "text">): string {
  return oneLine(text.toLowerCase().replace(/[`"'.]/g, ""));
}
