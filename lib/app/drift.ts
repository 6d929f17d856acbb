import { DAMAGED_PASTE, readHandoff } from "../core/document/read.ts";
import { driftLines } from "../core/facts/drift.ts";
import { Paths } from "../core/text/paths.ts";
import { scrubByShape } from "../core/text/redact.ts";
import { clipEnd, printable } from "../core/text/text.ts";
import { openDisk } from "../system/disk.ts";

/** How the workspace differs from what a handoff records, for both the user and the model. Undefined when it does not. */
export async function driftNotice(cwd: string, handoff: string): Promise<string | undefined> {
  const disk = openDisk({ agent: "", agentName: "", id: "", directory: cwd }, cwd);
  const read = readHandoff(handoff);
  if (read.damaged) return DAMAGED_PASTE;
  const lines = await driftLines(read, disk, new Paths(cwd, disk.home));
  if (lines.length === 0) return undefined;
  return [
    "The workspace differs from what the handoff records. Check this before relying on it:",
    ...lines.map((line) => `- ${clipEnd(printable(scrubByShape(line)), 600)}`),
  ].join("\n");
}
