import { tmpdir } from "node:os";
import { join } from "node:path";
import { namesIn } from "../../system/files.ts";
import { folderFrom } from "../places.ts";
import type { Logs } from "../reader.ts";

export const logs: Logs = {
  root: sessionsFolder,
  // Logs are filed by id, so any may be of this directory.
  near: () => withId(""),
  all: () => withId(""),
  withId,
  outputs: () => tmpdir(),
};

export function sessionsFolder(): string {
  return join(folderFrom("COPILOT_HOME", ".copilot"), "session-state");
}

/** A session is `ID/events.jsonl`, or `ID.jsonl` in the first versions. */
function withId(start: string): string[] {
  const root = sessionsFolder();
  return namesIn(root)
    .filter((name) => name.toLowerCase().startsWith(start))
    .map((name) => (name.endsWith(".jsonl") ? join(root, name) : join(root, name, "events.jsonl")));
}
