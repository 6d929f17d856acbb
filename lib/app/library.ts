import { resolve } from "node:path";
import { findLog } from "../agents/find.ts";
import { readLog } from "../agents/read.ts";
import { locateHandoff } from "../core/document/locate.ts";
import { isFactsOnly } from "../core/document/opening.ts";
import { readHandoff } from "../core/document/read.ts";
import type { ReadHandoff } from "../core/document/types.ts";
import { collectFacts } from "../core/facts/collect-facts.ts";
import { buildHandoff, type HandoffResult } from "../core/pipeline/build-handoff.ts";
import type { SessionRecord, Step } from "../core/record/record.ts";
import { turnSummary } from "../core/story/standing.ts";
import { Store } from "../store/store.ts";
import { openDisk } from "../system/disk.ts";
import { expectedRange } from "./defaults.ts";
import type { Handoff, HandoffOptions, ReadOptions, Session } from "./library-types.ts";
import { withStored } from "./stored-session.ts";
import { writeStory } from "./write-story.ts";

/** Kept out of sight: a record is unredacted, and its shape is no promise. */
const records = new WeakMap<Session, SessionRecord>();

/**
 * Reads a session of a coding agent.
 *
 * @param source A log file, a session id, or an agent's name such as "claude" for its latest session in the
 *   directory's repository. Without it, the session that a bare `handnote` would take.
 * @throws When there is no such session. The message says where it was looked for.
 */
export async function readSession(source?: string, options: ReadOptions = {}): Promise<Session> {
  const { agent, path } = await findLog(source, resolve(options.directory ?? "."));
  const record = await readLog(path);
  const { id, directory } = record.source;
  const session: Session = { agent, id, directory, path };
  records.set(session, record);
  return session;
}

/**
 * Makes the prompt with which a fresh session of any agent can go on. A writer that fails, hangs or is aborted
 * leaves a facts-only handoff, with the cause in `story`.
 *
 * @throws When the session is empty.
 */
export async function makeHandoff(session: Session, options: HandoffOptions = {}): Promise<Handoff> {
  const record = records.get(session);
  if (!record) throw new TypeError("makeHandoff needs the very object that `await readSession()` gave.");
  for (const option of ["timeoutSeconds", "inputTokens"] as const) {
    const expected = expectedRange(option, options[option]);
    if (expected) throw new RangeError(`${option} must be ${expected}.`);
  }
  const remarks: string[] = [];
  // The store is only read: for what earlier handoffs left out of their text, and for the session's pins.
  const store = new Store((remark) => remarks.push(remark));
  const built = await buildHandoff({
    record: withStored(record, store.pins(record.source)),
    disk: openDisk(record.source, record.source.directory),
    lookup: store,
    isStored: false,
    goal: options.goal?.trim() ?? "",
    brief: options.brief === true,
    writeStory: (storyInput) => writeStory(storyInput, options),
  });
  return { text: built.text, ...factsOf(built), warnings: [...built.warnings, ...remarks] };
}

export type HandoffFacts = Omit<Handoff, "text">;

/** What the library and `--json` give beside the text. */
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
