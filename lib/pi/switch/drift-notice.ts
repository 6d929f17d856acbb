import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readHandoff } from "../../core/document/read.ts";
import { driftLines } from "../../core/facts/drift.ts";
import { scrubByShape } from "../../core/text/redact.ts";
import { clipEnd } from "../../core/text/text.ts";
import { openDisk } from "../../system/disk.ts";
import { expandHome } from "../../system/files.ts";
import type { Session } from "../session/session.ts";

/** For both the user and the model. Undefined when nothing differs. */
export async function driftNotice(session: Session, handoff: string): Promise<string | undefined> {
  const { cwd } = session.ctx;
  // Looking up a network path from pasted text would contact that host.
  const exists = (path: string): boolean => /^[\\/]{2}/.test(path) || existsSync(resolve(cwd, expandHome(path)));
  const lines = driftLines(readHandoff(handoff), await openDisk(session.source(), cwd).repository(), exists).map(
    (line) => `- ${clipEnd(line, 600)}`,
  );
  if (lines.length === 0) return undefined;
  return scrubByShape(
    ["The workspace differs from what the handoff records. Check this before relying on it:", ...lines].join("\n"),
  );
}
