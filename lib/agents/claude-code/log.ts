import type { Fields } from "../../core/text/fields.ts";
import { asFields, asText, asTime } from "../../core/text/fields.ts";
import type { Lines } from "../reader.ts";
import type { Entry } from "./entries.ts";
import { entryOf, said } from "./entries.ts";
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
