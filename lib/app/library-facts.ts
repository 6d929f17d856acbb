import { locateHandoff } from "../core/document/locate.ts";
import { isFactsOnly } from "../core/document/opening.ts";
import { readHandoff } from "../core/document/read.ts";
import type { ReadHandoff } from "../core/document/types.ts";
import { collectFacts } from "../core/facts/collect-facts.ts";
import type { HandoffResult } from "../core/pipeline/build-handoff.ts";
import type { SessionRecord, Step } from "../core/record/record.ts";
import { turnSummary } from "../core/story/standing.ts";
import type { Handoff } from "./library-types.ts";

export type HandoffFacts = Omit<Handoff, "text">;

export function factsOf({ handoff, draft, turn, warnings }: HandoffResult): HandoffFacts {
  const story = draft.kind === "failed" ? { kind: draft.kind, cause: draft.cause } : { kind: draft.kind };
  return { story, turn, ...listsOf(handoff), warnings };
}

/** The same, as far as a handoff's text shows it. */
export function factsOfText(text: string): HandoffFacts {
  const handoff = locateHandoff(text)?.handoff;
  const pasted: Step = { kind: "injected", from: "pi-handnote", text: "", handoff, at: 0, inContext: true };
  const turn = turnSummary(collectFacts({ ...emptyRecord("/"), steps: [pasted] }, ""));
  const story = { kind: isFactsOnly(text) ? "skipped" : "written" } as const;
  return { story, turn, ...listsOf(readHandoff(handoff ?? "")), warnings: [] };
}

export function emptyRecord(directory: string): SessionRecord {
  const source = { agent: "", agentName: "", id: "", directory };
  return { source, steps: [], pins: [], earlierHandoffs: [], problems: [] };
}

function listsOf({
  files,
  checks,
  rules,
}: Pick<ReadHandoff, "files" | "checks" | "rules">): Pick<Handoff, "files" | "checks" | "rules"> {
  return {
    files: files.map(({ path, state, count }) => ({ path, state, ...(count && { count }) })),
    checks: checks.map(({ command, result, stale, statusHidden }) => ({
      command,
      result,
      stale,
      ...(statusHidden && { statusHidden }),
    })),
    rules: rules.map((rule) => rule.text),
  };
}
