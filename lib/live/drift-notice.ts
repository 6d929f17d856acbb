import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readHandoff } from "../format/read.ts";
import { scrubByShape } from "../format/redact.ts";
import { clipEnd } from "../format/text.ts";
import { expandHome } from "../host/saved-files.ts";
import { driftLines } from "../observe/drift.ts";
import { readRepository } from "./repository.ts";
import type { Session } from "./session.ts";

/** For both the user and the model. Undefined when nothing differs. */
export async function driftNotice(session: Session, handoff: string): Promise<string | undefined> {
  const { cwd } = session.ctx;
  // Looking up a network path from pasted text would contact that host.
  const exists = (path: string): boolean => /^[\\/]{2}/.test(path) || existsSync(resolve(cwd, expandHome(path)));
  const lines = driftLines(readHandoff(handoff), await readRepository(session), exists).map(
    (line) => `- ${clipEnd(line, 600)}`,
  );
  if (lines.length === 0) return undefined;
  return scrubByShape(
    ["The workspace differs from what the handoff records. Check this before relying on it:", ...lines].join("\n"),
  );
}
