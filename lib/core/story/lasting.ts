// Each writer that retells an item shortens it, so what lasts is carried from hop to hop by code, word for word.
import { passagesOf, spanOf } from "../document/outline.ts";
import { SECTIONS, type Section } from "../document/sections.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { lettersOf, repeats, sharesWords, wordsOf } from "../text/likeness.ts";
import { isAccount } from "./conversation/entries.ts";
import { type StoryItem, storyItems, writeStoryItems } from "./story-items.ts";

const FROM_BEFORE = "From earlier sessions, and not confirmed since:";
/** In characters, for all that is carried. */
const ROOM = { least: 1500, most: 10_000 };
/** Where the writer did not say what is outdated, an item with this share of its words in a new one was overruled. */
const TRACE = 0.4;
/** In letters. A shorter quote could name anything. */
const SHORTEST_QUOTE = 6;
const HEAD = "## Context\n\n";

export interface LastingItem extends StoryItem {
  section: Section;
}

/** The decisions, dead ends and Good to know that came into this session, the newest first in each section. */
export function lastingItems({ arrival, scrub }: SessionFacts, brief: boolean): LastingItem[] {
  if (!arrival || brief) return [];
  // A facts-only handoff has its stories among its quotes.
  const quoted = arrival.conversation.filter(isAccount).map(({ text }) => text);
  const stories = scrub([arrival.story.context, ...quoted.toReversed()].join("\n\n"));
  const items = passagesOf(HEAD + stories.replace(/^##? /gm, "### ")).flatMap(({ section, body }) =>
    section?.lasts
      ? storyItems(body).map(({ leads, text }) => ({
          section,
          text,
          leads: leads.filter((one) => one !== FROM_BEFORE),
        }))
      : [],
  );
  return [...new Map(items.map((item) => [[...item.leads, item.text].join("\n"), item])).values()];
}

/** Those that the new story neither repeats nor overrules. `outdated` has the opening words of those that it does. */
export function stillHolding(items: LastingItem[], context: string, outdated: string[] | undefined): LastingItem[] {
  const told = storyItems(context).map(({ leads, text }) => wordsOf([...leads, text].join(" ")));
  const named = new Set(outdated?.flatMap((quote) => itemsQuoted(quote, items)));
  return items.filter((item) => {
    const words = wordsOf(item.text);
    const replaces = (other: Set<string>): boolean =>
      outdated ? repeats(other, words) : sharesWords(other, words, TRACE);
    return !named.has(item) && !told.some(replaces);
  });
}

/** Adds the items to their sections, within about `room` characters. */
export function withLastingItems(context: string, items: LastingItem[], room: number): string {
  const kept = fitting(items, Math.min(ROOM.most, Math.max(ROOM.least, room)));
  let text = HEAD + context;
  for (const section of SECTIONS) {
    const own = items.filter((item) => item.section === section && kept.has(item));
    if (own.length === 0) continue;
    const { start, end } = spanOf(text, section);
    const added = [start === end ? `### ${section.title}` : "", FROM_BEFORE, writeStoryItems(own)];
    text = [text.slice(0, end).trimEnd(), ...added, text.slice(end)].filter(Boolean).join("\n\n");
  }
  return text.slice(HEAD.length);
}

/** A quote from the middle of an item counts only if it fits no other. */
function itemsQuoted(quote: string, items: LastingItem[]): LastingItem[] {
  const letters = lettersOf(quote);
  if (letters.length < SHORTEST_QUOTE) return [];
  const opened = items.filter(({ leads, text }) =>
    [text, [...leads, text].join("")].some((one) => lettersOf(one).startsWith(letters)),
  );
  const holding = items.filter(({ text }) => lettersOf(text).includes(letters));
  return opened.length > 0 || holding.length > 1 ? opened : holding;
}

/** The sections share the room evenly, and in each the oldest is the first to go. */
function fitting(items: LastingItem[], room: number): Set<LastingItem> {
  const filled = new Map<Section, number>();
  const placed = items.map((item, at) => {
    const before = filled.get(item.section);
    const previous = before === undefined ? [] : items.slice(at - 1, at);
    const added = writeStoryItems([...previous, item]).length - writeStoryItems(previous).length;
    const size = added + (before === undefined ? FROM_BEFORE.length + item.section.title.length + 10 : 0);
    filled.set(item.section, (before ?? 0) + size);
    return { item, size, before: before ?? 0 };
  });
  let left = room;
  const fits = ({ size }: { size: number }): boolean => {
    if (size > left) return false;
    left -= size;
    return true;
  };
  const kept = placed.sort((a, b) => a.before - b.before).filter(fits);
  return new Set(kept.map(({ item }) => item));
}
