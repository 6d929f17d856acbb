import { resolve } from "node:path";
import { findLog } from "../agents/find.ts";
import { readLog } from "../agents/read.ts";
import { buildHandoff } from "../core/pipeline/build-handoff.ts";
import type { SessionRecord } from "../core/record/record.ts";
import { openDisk } from "../system/disk.ts";
import { expectedRange } from "./defaults.ts";
import type { Handoff, HandoffOptions, ReadOptions, Session } from "./library-types.ts";
import { writeStory } from "./write-story.ts";

/** Kept out of sight: a record is unredacted, and its shape is no promise. */
const records = new WeakMap<Session, SessionRecord>();

/**
 * Reads a session of Pi, Claude Code or Codex.
 *
 * @param source A log file, a session id, or "pi", "claude" or "codex" for that agent's newest session in the
 *   directory. Without it, the newest session of any agent there.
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
  const { text, handoff, draft, warnings } = await buildHandoff({
    record,
    disk: openDisk(record.source, record.source.directory),
    goal: options.goal?.trim() ?? "",
    brief: options.brief === true,
    writeStory: (storyInput) => writeStory(storyInput, options),
  });
  return {
    text,
    story: draft.kind === "failed" ? { kind: "failed", cause: draft.cause } : { kind: draft.kind },
    files: handoff.files.map(({ path, state, count }) => ({ path, state, ...(count && { count }) })),
    checks: handoff.checks.map(({ command, result, stale }) => ({ command, result, stale })),
    rules: handoff.rules.map((rule) => rule.text),
    warnings,
  };
}
