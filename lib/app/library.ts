import { resolve } from "node:path";
import { findLog } from "../agents/find.ts";
import { readLog } from "../agents/read.ts";
import { buildHandoff } from "../core/pipeline/build-handoff.ts";
import type { SessionRecord } from "../core/record/record.ts";
import { Store } from "../store/store.ts";
import { openDisk } from "../system/disk.ts";
import { expectedRange } from "./defaults.ts";
import { factsOf } from "./library-facts.ts";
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
