// Another extension can filter what Pi sends to the provider, while the session file keeps the unfiltered text.
// `findWithheld` compares the two, its result is stored in the session, and `withoutWithheld` applies it to a branch.
import { createHash } from "node:crypto";
import { asFields, asList, asText, type Fields } from "../../core/text/fields.ts";
import { WITHHELD, WORD, wordHider } from "../../core/text/withheld-words.ts";
import type { Entry } from "./log.ts";

export const WITHHELD_ENTRY = "handoff-withheld";

/** The data of a `handoff-withheld` entry. It names text by its hash, and so holds none. */
export interface Withheld {
  version: 1;
  /** By entry id: the lines, or parts of lines, that the provider did not get. */
  texts: Record<string, string[]>;
  /** Words that a filter replaced inside a line, such as names. They are hidden wherever they stand. */
  words: string[];
  /** The ids of outputs that a compaction had removed before the filter was seen. */
  unchecked: string[];
}

/** A word with the punctuation inside it, such as an address or a file name. */
const PART = /[^\s/\\"'`,;:=()[\]{}<>]+/g;
/** Shorter words are too common to be hidden everywhere. */
const SHORTEST_NAME = 3;
/** The fields of a message or an entry that hold text for the model. */
const TEXT_FIELDS = ["content", "summary", "command", "output"];

/** What `payload` lacks of the entries that it was made from, beyond what is stored already. */
export function findWithheld(
  context: Entry[],
  payload: unknown,
  { branch, all }: { branch: Entry[]; all: Entry[] },
): Withheld | undefined {
  const entries = sentByPi(context);
  const sent = new SentText(payload, entries.flatMap(textsOf));
  const stored = storedIn(all);
  const found: Withheld = { version: 1, texts: {}, words: [], unchecked: [] };
  for (const entry of entries) {
    const known = stored.texts.get(entry.id);
    const isKnown = (text: string): boolean => known?.has(hash(text)) === true;
    const missing = textsOf(entry).flatMap((text) => sent.missingLines(text, isKnown));
    const edits = missing.map((line) => sent.replacedParts(line));
    const hidden = missing.flatMap((line, at) => edits[at] ?? [line]).filter((text) => !isKnown(text));
    if (hidden.length === 0) continue;
    found.texts[entry.id] = [...new Set(hidden)].map(hash);
    // Only replaced parts count: a line that was dropped to save tokens says nothing about its words.
    found.words.push(...edits.flatMap((parts) => sent.newWords(parts?.join(" ") ?? "")).filter(mayBeName));
  }
  if (Object.keys(found.texts).length === 0) return undefined;
  const inContext = new Set(context.map(({ id }) => id));
  const unchecked = filtersConversation(stored, all) ? [] : branch.filter(isOutput).map(({ id }) => id);
  return {
    ...found,
    words: [...new Set(found.words)].map(hash),
    unchecked: unchecked.filter((id) => !inContext.has(id)),
  };
}

/** The branch without what filters were seen to remove, on any branch of the session. Stored entries are not changed. */
export function withoutWithheld<T extends Entry>(branch: T[], all: object[] = branch): T[] {
  const entries = all as Entry[];
  const stored = storedIn(entries);
  const leaf = branch.at(-1);
  if (stored.texts.size === 0 || !leaf) return branch;
  // A host asks for the same branch many times, and hiding reads all of its text.
  const last = lastResults.get(leaf);
  if (last?.entries === entries.length) return last.result as T[];
  const result = hideStored(branch, entries, stored);
  lastResults.set(leaf, { entries: entries.length, result });
  return result;
}

const lastResults = new WeakMap<Entry, { entries: number; result: Entry[] }>();

function hideStored<T extends Entry>(branch: T[], entries: Entry[], stored: ReturnType<typeof storedIn>): T[] {
  const words = entries
    .filter(({ id }) => stored.texts.has(id))
    .flatMap((entry) => [...new Set(textsOf(entry).join("\n").match(WORD))])
    .filter((word) => stored.words.has(hash(word)));
  const hideWords = wordHider(words);
  const isFiltered = filtersConversation(stored, entries);
  const lastReplyAt = branch.findLastIndex((entry) => bodyOf(entry).role === "assistant" && !isFailedReply(entry));
  const filteredCalls = new Set(entries.filter(({ id }) => stored.texts.has(id)).flatMap(callIds));

  const result = branch.map((entry, at): T => {
    if (entry.type === "custom") return entry.customType?.startsWith("handoff-") ? withData(entry, hideWords) : entry;
    const hashes = stored.texts.get(entry.id);
    // No filter has had its say on this output yet.
    const isUnchecked = isFiltered && isOutput(entry) && (at > lastReplyAt || stored.unchecked.has(entry.id));
    const hide = (text: string): string => hideWords(hashes ? hideHashed(text, hashes) : text);
    const body = mapTexts(bodyOf(entry), (text, field) => (isUnchecked && field !== "command" ? WITHHELD : hide(text)));
    const isTouched = hashes !== undefined || isUnchecked || filteredCalls.has(asText(body.toolCallId));
    return withBody(entry, { ...body, ...unsentFields(body, hide, { isTouched, isFiltered }) });
  });
  hiddenWords.set(result, words);
  return result;
}

/** The fields that repeat a message's text and its call's, and that no filter is asked about. */
function unsentFields(
  { details, nestedCalls, name }: Fields,
  hide: (text: string) => string,
  { isTouched, isFiltered }: { isTouched: boolean; isFiltered: boolean },
): Fields {
  // A single word, such as a status or an id, is what readers need.
  const hideDetail = (text: string): string => (isTouched && /\s/.test(text.trim()) ? WITHHELD : hide(text));
  return {
    details: mapStrings(isFiltered && details ? withoutDiff(details) : details, hideDetail),
    nestedCalls: mapStrings(nestedCalls, hide),
    name: mapStrings(name, hide),
  };
}

const hiddenWords = new WeakMap<Entry[], string[]>();

/** The words that `withoutWithheld` hid everywhere in the branch that it returned. */
export function withheldWords(branch: Entry[]): string[] | undefined {
  return hiddenWords.get(branch);
}

/** The text in a request's payload, whatever the API. Its indexes are built only when something is missing. */
class SentText {
  private readonly whole: Set<string>;
  private readonly unfiltered: string[];
  /** `newPairs` are the neighbouring parts in lines that the unfiltered texts lack, which a filter may have written. */
  private index?: { text: string; lines: Set<string>; words: Set<string>; newPairs: Set<string> };

  constructor(payload: unknown, unfiltered: string[]) {
    this.whole = new Set(stringsOf(payload));
    this.unfiltered = unfiltered;
  }

  missingLines(text: string, isKnown: (line: string) => boolean): string[] {
    if (this.whole.has(text)) return [];
    return linesOf(text).filter((line) => !this.indexed().lines.has(line) && !isKnown(line) && !this.has(line));
  }

  newWords(text: string): string[] {
    return (text.match(WORD) ?? []).filter((word) => !this.indexed().words.has(word));
  }

  /** The parts that a filter replaced in a line that is otherwise there. Undefined when the line itself is gone. */
  replacedParts(line: string): string[] | undefined {
    const parts: string[] = line.match(PART) ?? [];
    const replaced = new Set(parts.filter((part) => this.newWords(part).length > 0));
    const kept = pairsOf(parts).filter((pair) => !pair.some((part) => replaced.has(part)));
    const isEdited = kept.length > 0 && kept.every((pair) => this.indexed().newPairs.has(pair.join(" ")));
    return replaced.size > 0 && isEdited ? [...replaced] : undefined;
  }

  /** Pi puts some texts inside a line of its own, and removes halves of surrogate pairs. */
  private has(line: string): boolean {
    const asSent = line.replace(/\p{Surrogate}/gu, "");
    return this.newWords(asSent).length === 0 && this.indexed().text.includes(asSent);
  }

  private indexed(): NonNullable<SentText["index"]> {
    if (this.index) return this.index;
    const text = [...this.whole].join("\n");
    const lines = new Set(linesOf(text));
    const before = new Set(this.unfiltered.flatMap(linesOf));
    const pairs = [...lines].flatMap((line) => (before.has(line) ? [] : pairsOf(line.match(PART) ?? [])));
    const newPairs = new Set(pairs.map((pair) => pair.join(" ")));
    this.index = { text, lines, words: new Set(text.match(WORD)), newPairs };
    return this.index;
  }
}

/** Each part with the next. The empty string stands for the start and the end of the line. */
function pairsOf(parts: string[]): string[][] {
  return [...parts, ""].map((part, at) => [parts[at - 1] ?? "", part]);
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** OpenAI's APIs send a call's arguments as one JSON string. */
function stringsOf(value: unknown, key = ""): string[] {
  if (typeof value === "string") return key === "arguments" ? [value, ...stringsOf(parsed(value))] : [value];
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return [];
  return Object.entries(value).flatMap(([name, inner]) => stringsOf(inner, name));
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Without what Pi itself leaves out: `!!` commands, failed replies, results without a call, and edited messages. */
function sentByPi(context: Entry[]): Entry[] {
  const edited = new Set(context.map((entry) => asFields(entry).targetId));
  const kept = context.filter((entry) => !edited.has(entry.id) && !isFailedReply(entry));
  const calls = new Set(kept.flatMap(callIds));
  return kept.filter((entry) => {
    const { role, excludeFromContext, toolCallId } = bodyOf(entry);
    return role !== "system" && !excludeFromContext && (role !== "toolResult" || calls.has(asText(toolCallId)));
  });
}

function storedIn(entries: Entry[]): { texts: Map<string, Set<string>>; words: Set<string>; unchecked: Set<string> } {
  const all = entries.filter(({ customType }) => customType === WITHHELD_ENTRY).map(({ data }) => asFields(data));
  const list = (value: unknown): string[] => (Array.isArray(value) ? value.map(asText) : []);
  const texts = new Map<string, Set<string>>();
  for (const [id, hashes] of all.flatMap((data) => Object.entries(asFields(data.texts))))
    texts.set(id, new Set([...(texts.get(id) ?? []), ...list(hashes)]));
  const merged = (field: string): Set<string> => new Set(all.flatMap((data) => list(data[field])));
  return { texts, words: merged("words"), unchecked: merged("unchecked") };
}

/** False when only extensions' own messages were removed, as plan mode removes its old notices. */
function filtersConversation({ texts }: ReturnType<typeof storedIn>, entries: Entry[]): boolean {
  return entries.some(({ id, type }) => type !== "custom_message" && texts.has(id));
}

function bodyOf(entry: Entry): Fields {
  return asFields(entry.type === "message" ? entry.message : entry);
}

function withBody<T extends Entry>(entry: T, body: Fields): T {
  return (entry.type === "message" ? { ...entry, message: body } : body) as T;
}

function isOutput(entry: Entry): boolean {
  return ["toolResult", "bashExecution"].includes(asText(bodyOf(entry).role));
}

function isFailedReply(entry: Entry): boolean {
  return ["error", "aborted"].includes(asText(bodyOf(entry).stopReason));
}

function callIds(entry: Entry): string[] {
  return asList(bodyOf(entry).content).flatMap((block) => (block.type === "toolCall" ? [asText(block.id)] : []));
}

function mayBeName(word: string): boolean {
  return word.length >= SHORTEST_NAME || /\P{ASCII}/u.test(word);
}

function textsOf(entry: Entry): string[] {
  const texts: string[] = [];
  mapTexts(bodyOf(entry), (text) => {
    texts.push(text);
    return text;
  });
  return texts;
}

/** A copy of a message with `change` applied to each text for the model. Thinking and images are not such texts. */
function mapTexts(body: Fields, change: (text: string, field: string) => string): Fields {
  const copy = { ...body };
  for (const field of TEXT_FIELDS) {
    const value = body[field];
    const changeText = (text: string): string => change(text, field);
    if (typeof value === "string") copy[field] = changeText(value);
    else if (Array.isArray(value))
      copy[field] = asList(value).map((block) => {
        if (block.type === "text") return { ...block, text: changeText(asText(block.text)) };
        return block.type === "toolCall" ? { ...block, arguments: mapStrings(block.arguments, changeText) } : block;
      });
  }
  return copy;
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapStrings(inner, change)]));
}

/** Our own entries quote the conversation, and may be older than the filter. */
function withData<T extends Entry>(entry: T, hide: (text: string) => string): T {
  return { ...entry, data: mapStrings(entry.data, (text) => (/\s/.test(text) ? hide(text) : text)) };
}

/** An edit's diff shows lines of the file that the provider was never sent. */
function withoutDiff(details: unknown): unknown {
  const { diff: _diff, patch: _patch, ...rest } = asFields(details);
  return rest;
}

function hideHashed(text: string, hashes: Set<string>): string {
  const hidePart = (part: string): string => (hashes.has(hash(part)) ? WITHHELD : part);
  return text
    .split("\n")
    .map((line) => (hashes.has(hash(line.trim())) ? WITHHELD : line.replace(PART, hidePart)))
    .filter((line, at, lines) => line !== WITHHELD || lines[at - 1] !== WITHHELD)
    .join("\n");
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 10);
}
