import { asFields, asText, asTime, type Fields } from "../../core/text/fields.ts";
import type { Lines } from "../reader.ts";
import { type Entry, entryOf, said } from "./entries.ts";
import { withoutPasteMarks } from "./words.ts";

/** What a log says of itself, outside the conversation. */
export class Heading {
  id: string = "";
  directory: string = "";
  /** The session that this one was forked from. */
  forkedFrom: string = "";
  /** A sub-agent's own file has nothing but sidechain lines. */
  isSubagent: boolean = true;
  private given: string = "";
  private generated: string = "";

  get title(): string {
    return this.given || this.generated;
  }

  take(line: Fields): void {
    // A resumed session may open with copies of an earlier one's lines.
    this.id = asText(line.sessionId) || this.id;
    this.directory ||= asText(line.cwd);
    if (line.uuid && !line.isSidechain) this.isSubagent = false;
    this.forkedFrom ||= asText(asFields(line.forkedFrom).sessionId);
    this.given = asText(line.customTitle) || this.given;
    this.generated = asText(line.aiTitle) || this.generated;
  }
}

export interface Log {
  heading: Heading;
  /** In the file's order, dead branches included. */
  entries: Entry[];
}

export function readEntries(lines: Lines): Log {
  const heading = new Heading();
  const entries = new Map<string, Entry>();
  const queue = new Queue();
  const summaries: Fields[] = [];
  let latest: string | undefined;
  for (const line of lines) {
    heading.take(line);
    if (line.type === "summary") summaries.push(line);
    const entry = line.type === "queue-operation" ? queue.take(line, latest) : entryOf(line);
    if (!entry?.uuid || entries.has(entry.uuid)) continue;
    entries.set(entry.uuid, entry);
    if (line.uuid && !entry.isSidechain) latest = entry.uuid;
  }
  // An older log's `summary` lines are titles, and may be those of other sessions.
  if (!heading.title)
    heading.take({ aiTitle: summaries.findLast((line) => entries.has(asText(line.leafUuid)))?.summary });
  return { heading, entries: queue.withoutRepeats([...entries.values()]) };
}

/** Messages typed while the agent works. Older logs have no other trace of them, and one may still be waiting. */
class Queue {
  private waiting: Entry[] = [];
  private readonly all = new Set<Entry>();
  private readonly gone = new Set<Entry>();

  take({ operation, content, timestamp }: Fields, parent: string | undefined): Entry | undefined {
    if (operation === "enqueue") {
      const body = { ...said(content, undefined), isQueued: true } as const;
      const entry = {
        uuid: `queued after ${parent} ${this.all.size}`,
        parent,
        time: asTime(timestamp),
        cwd: "",
        isSidechain: false,
        body,
      };
      this.all.add(entry);
      this.waiting.push(entry);
      return entry;
    }
    const named = this.waiting.findIndex((entry) => textOf(entry) === content);
    const taken = operation === "popAll" ? this.waiting.splice(0) : this.waiting.splice(Math.max(named, 0), 1);
    // `dequeue` makes it a prompt, and `popAll` gives it back to the editor. After `remove` the model has seen it.
    if (operation !== "remove") for (const entry of taken) this.gone.add(entry);
    return undefined;
  }

  /** Goes backwards, since a message is queued before any line repeats it. */
  withoutRepeats(entries: Entry[]): Entry[] {
    const repeats = new Map<string, number>();
    const isKept = (entry: Entry): boolean => {
      const text = withoutPasteMarks(textOf(entry));
      const count = repeats.get(text) ?? 0;
      const isQueued = this.all.has(entry);
      if (text) repeats.set(text, isQueued ? Math.max(0, count - 1) : count + 1);
      return !isQueued || (count === 0 && !this.gone.has(entry) && !/^(?:\/[\w:-]+(?:\s|$)|\{"task_id")/.test(text));
    };
    return entries.reverse().filter(isKept).reverse();
  }
}

function textOf({ body }: Entry): string {
  return body.kind === "user" ? body.texts.join("\n") : "";
}

/** The entries of the branch that the session is on, in the file's order. */
export function activeEntries(entries: Entry[]): Entry[] {
  const active = walkUp(entries);
  const replies = new Set<string>();
  for (const { uuid, body } of entries) if (body.kind === "assistant" && active.has(uuid)) replies.add(body.messageId);
  const calls = new Set(
    entries.flatMap(({ body }) =>
      body.kind === "assistant" && replies.has(body.messageId) ? body.uses.map((use) => use.id) : [],
    ),
  );

  // The walk misses parallel calls, their results, and what hangs from those.
  const belongs = ({ parent, body }: Entry): boolean => {
    if (body.kind === "assistant") return replies.has(body.messageId);
    const hangs = parent !== undefined && active.has(parent);
    if (body.kind === "boundary") return hangs && body.keepsSegment;
    if (body.kind !== "user" || body.isQueued) return hangs;
    // A prompt off the chain was rewound.
    return body.results.some((result) => calls.has(result.callId)) || (hangs && body.callId !== undefined);
  };
  for (const entry of entries) if (belongs(entry)) active.add(entry.uuid);
  return entries.filter((entry) => active.has(entry.uuid));
}

function walkUp(entries: Entry[]): Set<string> {
  const places = new Map(entries.map((entry, place) => [entry.uuid, place]));
  const reached = new Set<string>();
  let place = entries.findLastIndex(isMessage);
  for (let entry = entries[place]; entry; entry = entries[place]) {
    reached.add(entry.uuid);
    if (!entry.parent && entry.body.kind !== "boundary") break;
    const parent = reached.has(entry.parent ?? "") ? undefined : places.get(entry.parent ?? "");
    // A torn line breaks the chain, and the line before it is the best guess.
    if (parent !== undefined) place = parent;
    else while (reached.has(entries[place]?.uuid ?? "")) place--;
  }
  return reached;
}

function isMessage({ body }: Entry): boolean {
  return body.kind === "assistant" || body.kind === "summary" || (body.kind === "user" && !body.isQueued);
}
