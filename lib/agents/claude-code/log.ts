import { asFields, asText, asTime, type Fields } from "../../core/text/fields.ts";
import type { Lines } from "../reader.ts";
import { type Entry, entryOf, OUR_PLUGIN, said } from "./entries.ts";
import { partsOf, withoutPasteMarks } from "./words.ts";

/** What a log says of itself, outside the conversation. */
export class Heading {
  id: string = "";
  directory: string = "";
  /** The last git branch that it recorded. */
  branch: string = "";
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
    // "HEAD" stands for a detached head, or for no repository.
    if (line.gitBranch && !line.isSidechain) this.branch = line.gitBranch === "HEAD" ? "" : asText(line.gitBranch);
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
  let statedMode: unknown;
  const entryFor = (line: Fields): Entry => {
    // This line is not chained, and is repeated with the titles, so only a change counts.
    if (line.type !== "permission-mode" || line.permissionMode === statedMode) return entryOf(line);
    statedMode = line.permissionMode;
    return entryOf({ ...line, uuid: `mode after ${latest} ${entries.size}`, parentUuid: latest });
  };
  for (const line of lines) {
    heading.take(line);
    if (line.type === "summary") summaries.push(line);
    const entry = line.type === "queue-operation" ? queue.take(line, latest) : entryFor(line);
    if (!entry?.uuid || entries.has(entry.uuid)) continue;
    if (line.type === "user") queue.noteDelivery(entry);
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
  private readonly passedOver: Entry[] = [];
  private dequeued?: Entry;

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
    this.dequeued = operation === "dequeue" ? taken[0] : undefined;
    return undefined;
  }

  /** `dequeue` names no message. The prompt after it may show that an older one was passed over, as after a restart. */
  noteDelivery(prompt: Entry): void {
    const [guess, text] = [this.dequeued, textOf(prompt)];
    this.dequeued = undefined;
    if (!guess || !text || textOf(guess) === text) return;
    const place = this.waiting.findIndex((entry) => textOf(entry) === text);
    if (place < 0) return;
    this.waiting.splice(place, 1);
    this.gone.delete(guess);
    this.passedOver.push(guess);
  }

  /** Goes backwards, since a message is queued before any line repeats it. */
  withoutRepeats(entries: Entry[]): Entry[] {
    for (const { body } of [...this.passedOver, ...this.waiting]) if (body.kind === "user") body.isWaiting = true;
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

  const rewound = rewoundPrompts(entries, active);

  // The walk misses siblings: parallel calls, their results, and work that a later prompt's parent stands beside.
  const belongs = (entry: Entry): boolean => {
    const { parent, body } = entry;
    const hangs = parent !== undefined && active.has(parent);
    if (body.kind === "assistant") return hangs || replies.has(body.messageId);
    if (body.kind === "boundary") return hangs && body.keepsSegment;
    if (body.kind === "user" && body.results.some((result) => calls.has(result.callId))) return true;
    return hangs && !rewound.has(entry);
  };
  for (const entry of entries) if (belongs(entry)) active.add(entry.uuid);
  return entries.filter((entry) => active.has(entry.uuid));
}

/** The prompts off the chain that follow the same message as the chain, or as a later prompt, does. */
function rewoundPrompts(entries: Entry[], chain: Set<string>): Set<Entry> {
  const rewound = new Set<Entry>();
  /** For each entry, the nearest prompt, reply or result at or above it. */
  const anchors = new Map<string | undefined, string | undefined>();
  const latestPrompts = new Map<string | undefined, Entry>();
  for (const entry of entries) {
    const { uuid, parent, body } = entry;
    const [anchor, opensTurn] = [anchors.get(parent), isPrompt(entry)];
    const isWork = body.kind === "assistant" || (body.kind === "user" && body.results.length > 0);
    anchors.set(uuid, opensTurn || isWork ? uuid : anchor);
    if (!opensTurn) continue;
    const earlier = latestPrompts.get(anchor);
    if (earlier) rewound.add(earlier);
    if (anchor === undefined || chain.has(anchor)) rewound.add(entry);
    latestPrompts.set(anchor, entry);
  }
  return rewound;
}

function isPrompt({ body }: Entry): boolean {
  if (body.kind !== "user" || body.isQueued || body.results.length > 0) return false;
  if (body.from) return body.from === OUR_PLUGIN;
  return body.images > 0 || partsOf(body).some(({ kind }) => ["typed", "command", "shell", "plan"].includes(kind));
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
  return body.kind === "user" ? !body.isQueued : ["assistant", "summary", "hook"].includes(body.kind);
}
