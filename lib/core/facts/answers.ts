import type { Answer } from "../document/sections/answers.ts";
import type { IncomingHandoff } from "../ledger/incoming.ts";
import type { Step } from "../record/record.ts";
import { oneLine } from "../text/text.ts";

/** Every question that a tool put to the user, here or before a handoff, oldest first. */
export function answersOf(steps: Step[], arrivals: IncomingHandoff[]): Answer[] {
  const own = steps.filter((step) => step.kind === "answer");
  const all = [...arrivals.flatMap(({ answers }) => answers), ...own];
  const answered = new Set(all.filter(hasReply).map(({ question }) => oneLine(question)));
  const distinct = new Map<string, Answer>();
  for (const { question, chosen, typed } of all) {
    if (!hasReply({ question, chosen, typed }) && answered.has(oneLine(question))) continue;
    const key = JSON.stringify([question, ...chosen, typed ?? ""].map(oneLine));
    // The same reply, given again, counts at its later place: it may overturn one in between.
    distinct.delete(key);
    distinct.set(key, { question, chosen, typed });
  }
  return [...distinct.values()];
}

function hasReply({ chosen, typed }: Answer): boolean {
  return chosen.length > 0 || Boolean(typed);
}
