import { writeOpening } from "../document/opening.ts";
import { spanOf } from "../document/outline.ts";
import type { Check } from "../document/sections/checks.ts";
import type { FileFact } from "../document/sections/files.ts";
import { cleanOpenWork } from "../document/sections/in-progress.ts";
import { scrubRepository } from "../document/sections/repository.ts";
import { sectionTitled } from "../document/sections.ts";
import { titleOf } from "../document/title.ts";
import type { Handoff, Story } from "../document/types.ts";
import { roomIn, USUAL_SIZE } from "../document/write.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { holds, itemId, type LedgerItem } from "../ledger/items.ts";
import type { SettledLedger } from "../ledger/ledger.ts";
import { sectionsOf } from "../ledger/views.ts";
import { unfinishedImages } from "../record/turns.ts";
import { excerptsOf } from "../story/excerpts.ts";
import { factsOnlyStory } from "../story/facts-only.ts";
import type { Reply } from "../story/reply.ts";
import type { StoryInput } from "../story/requests.ts";
import { withStanding } from "../story/standing.ts";
import type { Scrub } from "../text/redact.ts";
import { clipEnd, clipMiddle, escapeLineStarts, plural } from "../text/text.ts";
import { notedFiles } from "./noted-files.ts";
import { competesForRoom, itemsThatFit, sizeOf, withShorterFiles } from "./room.ts";

/** In characters. The items get their least whatever else there is, and earlier files give way until they have the usual. */
const ITEM_ROOM = { least: 2000, usual: 12_000 };
/** Kept for the sentences that count what was left out. */
const OMISSIONS_LENGTH = 100;

export interface Parts {
  id: string;
  /** Checked and clean. Absent when no model wrote the story. */
  reply?: Reply;
  ledger: SettledLedger;
  /** A host will store the handoff, so recall can reach it. */
  isStored: boolean;
}

export interface Assembled {
  handoff: Handoff;
  /** The whole ledger, each item marked if the text has no room for it. */
  items: LedgerItem[];
}

/** Puts facts and story together. Every piece passes the scrubber before anything is shortened or escaped. */
export function assemble(input: StoryInput, parts: Parts): Assembled {
  const { facts, brief } = input;
  const { earlier } = parts.ledger;
  const hasStory = parts.reply !== undefined;
  const bare = withoutItems(input, parts);
  const competing = parts.ledger.items.filter(competesForRoom);
  const { files, shown } = shareRoom(input, parts, bare, competing);
  const items = parts.ledger.items.map((item): LedgerItem => {
    const hidden = competesForRoom(item) && !shown.has(item);
    return { ...(hidden || !holds(item) ? item : scrubbed(item, facts.scrub)), hidden: hidden || undefined };
  });
  const leftOut = competing.length - shown.size;
  const storedAs = parts.isStored && (!brief || leftOut > 0) ? parts.id : undefined;
  const told: Handoff = {
    ...bare,
    ...sectionsOf(items, ({ id }) => earlier.has(id)),
    files,
    omissions: { ...bare.omissions, leftOut, storedAs },
  };
  return { handoff: { ...told, ...excerptsOf(input, hasStory, roomIn(told)) }, items };
}

/** The files and the items that the text shows. The quoted steps give way to both, down to their least. */
function shareRoom(
  input: StoryInput,
  { reply, ledger: { earlier }, isStored }: Parts,
  bare: Handoff,
  competing: LedgerItem[],
): { files: FileFact[]; shown: Set<LedgerItem> } {
  const { facts, brief } = input;
  const size = (items: LedgerItem[]): number => items.reduce((sum, item) => sum + sizeOf(item), 0);
  // Measuring the room is slow, and a first handoff with few items has no need of it.
  const few = facts.arrivals.length === 0 && itemsThatFit(competing, earlier, ITEM_ROOM.least);
  if (few && few.size === competing.length) return { files: bare.files, shown: few };

  const least = excerptsOf(input, reply !== undefined, 0);
  const roomFor = (files: FileFact[]): number => roomIn({ ...bare, ...least, files }) - OMISSIONS_LENGTH;
  const wanted = Math.min(brief ? ITEM_ROOM.least : ITEM_ROOM.usual, size(competing) * 1.1);
  let [files, room] = [bare.files, roomFor(bare.files)];
  if (room < wanted && facts.arrivals.length > 0) {
    files = withShorterFiles(files, isEarlierFile(facts), wanted - room);
    room = roomFor(files);
  }
  // A short form, or a handoff that no store keeps, must hold all that its own writer said.
  const own = brief || !isStored ? size(competing.filter(({ id }) => !earlier.has(id))) + 600 : 0;
  return { files, shown: itemsThatFit(competing, earlier, Math.max(room, ITEM_ROOM.least, own)) };
}

/** All but the quoted steps and the items that compete for room. */
function withoutItems(input: StoryInput, { id, reply, ledger, isStored }: Parts): Handoff {
  const { facts, goal, brief } = input;
  const { clean, scrub, record } = facts;
  const opening = writeOpening({
    id,
    hasStory: reply !== undefined,
    agentName: record.source.agentName,
    madeAt: Date.now(),
    lastActive: record.steps.findLast(({ time }) => time)?.time,
  });
  const open = new Set(ledger.items.flatMap((item) => (item.kind === "open work" && holds(item) ? [item.id] : [])));
  const stayedBehind = facts.arrivals.reduce(
    (sum, { omissions, stored }) => sum + omissions.stayedBehind + (stored ? 0 : omissions.leftOut),
    0,
  );
  const rules = ledger.items.filter(({ kind }) => kind === "rule");
  return {
    id,
    labels: [opening, ...record.problems.map(clean), ...imagesLabel(unfinishedImages(record.steps))],
    story: withJoinedWork(reply ? withStanding(input, reply.story) : factsOnlyStory(input), facts),
    usualSize: USUAL_SIZE[brief ? "brief" : reply ? "story" : "factsOnly"],
    goal,
    ...sectionsOf(rules, (rule) => ledger.earlier.has(rule.id)),
    omissions: { leftOut: 0, stayedBehind, storedAs: isStored ? id : undefined },
    inProgress: facts.inProgress
      .map((work) => cleanOpenWork(work, clean))
      .filter(({ text }) => open.has(itemId("open work", text))),
    checks: facts.checks(reply?.checks).map((check) => cleanCheck(check, clean)),
    repository: scrubRepository(facts.repository, clean),
    files: notedFiles(facts, reply?.notes ?? new Map()),
    skills: facts.skills.map(({ name, path }) => ({ name: scrub(name), path: path && scrub(path) })),
  };
}

export function cleanCheck(check: Check, clean: Scrub): Check {
  return {
    ...check,
    command: clipMiddle(clean(check.command), 240),
    errorLine: check.errorLine && clipEnd(clean(check.errorLine), 240),
    failures: check.failures?.map(({ name, place, message }) => ({
      name: clipMiddle(clean(name), 200),
      place: place && clipMiddle(clean(place), 200),
      message: message && clipEnd(clean(message), 240),
    })),
  };
}

/** This session may have shown that a word in an earlier item is a secret. */
function scrubbed(item: LedgerItem, scrub: Scrub): LedgerItem {
  const entries = Object.entries(item.detail ?? {}).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, Array.isArray(value) ? value.map(scrub) : scrub(String(value))]],
  );
  return { ...item, text: scrub(item.text), detail: entries.length > 0 ? Object.fromEntries(entries) : undefined };
}

/** True for a file that an earlier handoff listed, and that this session has said nothing new about. */
function isEarlierFile({ arrivals, steps }: SessionFacts): (file: FileFact) => boolean {
  const listed = new Set(arrivals.flatMap(({ files }) => files.map(({ path }) => path)));
  const written = steps
    .flatMap((step) => (step.kind === "call" ? step.actions : []))
    .flatMap((action) => (action.kind === "write" ? [action.path] : []));
  return ({ path, state }) => state !== "read" && listed.has(path) && !written.some((own) => own.endsWith(path));
}

/** Where several handoffs came in, the goal names the work of each, whatever the writer said. */
function withJoinedWork(story: Story, { arrivals, clean }: SessionFacts): Story {
  const titles = new Set(
    arrivals.flatMap((arrival) => titleOf(`## Context\n${arrival.story.context}`, arrival.stored?.goal) ?? []),
  );
  const section = sectionTitled("Goal");
  if (titles.size < 2 || !section) return story;
  const head = "## Context\n\n";
  const text = head + story.context;
  const { start, end } = spanOf(text, section);
  const joined = [
    `This joins ${titles.size} pieces of work, each from a handoff of its own:`,
    [...titles].map((title) => `- ${escapeLineStarts(clean(title))}`).join("\n"),
  ];
  const blocks = [text.slice(0, end).trimEnd(), start === end ? "### Goal" : "", ...joined, text.slice(end)];
  return { ...story, context: blocks.filter(Boolean).join("\n\n").slice(head.length) };
}

/** The same text is copied, and given to a new Pi session together with the images. */
function imagesLabel(count: number): string[] {
  const label = `The unfinished request had ${plural(count, "image")}, left behind unless attached to this conversation. Ask the user for what is missing.`;
  return count > 0 ? [label] : [];
}
