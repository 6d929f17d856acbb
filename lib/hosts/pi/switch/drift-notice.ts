import { DAMAGED_PASTE, readHandoff } from "../../../core/document/read.ts";
import { driftLines } from "../../../core/facts/drift.ts";
import { Paths } from "../../../core/text/paths.ts";
import { scrubByShape } from "../../../core/text/redact.ts";
import { clipEnd, printable } from "../../../core/text/text.ts";
import { openDisk } from "../../../system/disk.ts";
import type { Session } from "../session/session.ts";

/** For both the user and the model. Undefined when nothing differs. */
export async function driftNotice(session: Session, handoff: string): Promise<string | undefined> {
  const { cwd } = session.ctx;
  const disk = openDisk({ ...session.source(), directory: cwd }, cwd);
  const read = readHandoff(handoff);
  if (read.damaged) return DAMAGED_PASTE;
  const lines = await driftLines(read, disk, new Paths(cwd, disk.home));
  if (lines.length === 0) return undefined;
  return [
    "The workspace differs from what the handoff records. Check this before relying on it:",
    ...lines.map((line) => `- ${clipEnd(printable(scrubByShape(line)), 600)}`),
  ].join("\n");
}
