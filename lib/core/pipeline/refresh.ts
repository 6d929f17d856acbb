import { writeRepository } from "../document/sections/repository.ts";
import { writeSection } from "../document/write.ts";
import type { Disk } from "../facts/disk.ts";
import type { SessionRecord } from "../record/record.ts";
import { scrubByShape } from "../text/redact.ts";
import { scrubRepository } from "./assemble.ts";

export interface Refreshable {
  text: string;
  /** The Repository section as it stands in `text`. */
  repository: string;
}

/** Asks the disk again for a handoff that is being reused. A section that the user has edited stays as they left it. */
export async function refreshHandoff(stored: Refreshable, _record: SessionRecord, disk: Disk): Promise<Refreshable> {
  const at = stored.text.lastIndexOf(stored.repository);
  if (at < 0) return stored;
  const repository = writeSection(
    "Repository",
    writeRepository(scrubRepository(await disk.repository(), scrubByShape)),
  );
  return { repository, text: stored.text.slice(0, at) + repository + stored.text.slice(at + stored.repository.length) };
}
