import { passagesOf } from "../document/outline.ts";
import { markStale } from "../document/sections/checks.ts";
import { scrubRepository, writeRepository } from "../document/sections/repository.ts";
import { writeSection } from "../document/write.ts";
import { collectFacts } from "../facts/collect-facts.ts";
import { verifyOnDisk } from "../facts/disk/verify.ts";
import type { Disk } from "../facts/disk.ts";
import type { SessionRecord, Step } from "../record/record.ts";

export interface Refreshable {
  text: string;
  /** The Repository section as it stands in `text`. */
  repository: string;
}

/** Asks the disk again for a handoff that is being reused. What the user has edited stays as they left it. */
export async function refreshHandoff(stored: Refreshable, record: SessionRecord, disk: Disk): Promise<Refreshable> {
  const madeAt = record.earlierHandoffs.find(({ text }) => text === stored.text)?.at ?? Number.POSITIVE_INFINITY;
  // A check that it shows as current saw no change up to its last step, so any later change outdates them all.
  const endedAt = endOf(record.steps.filter(({ at }) => at < madeAt));
  const logged = collectFacts(record, disk.home);
  const checks = stored.text.includes("### Checks") ? [{ endedAt }] : [];
  const facts = await verifyOnDisk(logged, disk, checks);
  const isOutdated = facts.changedAt > endedAt || facts.changedInStep > madeAt;
  const text = isOutdated ? withStaleChecks(stored.text) : stored.text;

  const at = text.lastIndexOf(stored.repository);
  if (at < 0) return { text, repository: stored.repository };
  const repository = writeSection("Repository", writeRepository(scrubRepository(facts.repository, facts.clean)));
  return { repository, text: text.slice(0, at) + repository + text.slice(at + stored.repository.length) };
}

function endOf(steps: Step[]): number {
  return steps.reduce(
    (end, step) => Math.max(end, (step.kind === "call" ? (step.endedAt ?? step.time) : 0) ?? 0),
    steps[0]?.time ?? 0,
  );
}

function withStaleChecks(text: string): string {
  const checks = passagesOf(text).find(({ section }) => section?.title === "Checks");
  return checks
    ? text.slice(0, checks.start) + markStale(text.slice(checks.start, checks.end)) + text.slice(checks.end)
    : text;
}
