import { asText, asTime, type Fields } from "../../core/text/fields.ts";
import { parseObject, rawLines } from "../../system/lines.ts";
import { type Checkpoint, parseEntry } from "./entries.ts";
import { isPiHeader } from "./log.ts";

/** A line's type and a message's role come this early in it. */
const HEAD_BYTES = 240;
const WORK = /"role": ?"(?:user|assistant|bashExecution)"/;
const WANTED = /"type": ?"session_info"|"customType": ?"handoff-(?:checkpoint|name|arrival)"/;

/** What a Pi log says about its handoffs. */
export interface SessionHandoffs {
  id: string;
  directory: string;
  path?: string;
  startedAt: number;
  /** The name that the user gave it. */
  name?: string;
  /** The id of the session whose handoff it began from. */
  from?: string;
  lastWorkAt: number;
  checkpoints: FoundCheckpoint[];
}

export interface FoundCheckpoint {
  /** A handoff is stored again when it is edited or refreshed. The last is the current one. */
  versions: Checkpoint[];
  /** Messages follow it in the log. */
  wentOn: boolean;
}

/** Parses only our own lines. Undefined for a file that is no Pi log, or whose directory is not wanted. */
export function scanHandoffs(path: string, isWanted: (directory: string) => boolean): SessionHandoffs | undefined {
  let tally: HandoffTally | undefined;
  for (const bytes of rawLines(path)) {
    const parsed = (): Fields => parseObject(bytes.toString().trim()) ?? {};
    const head = bytes.toString("latin1", 0, HEAD_BYTES);
    if (!tally) {
      const header = parsed();
      if (!isPiHeader(header) || !isWanted(asText(header.cwd))) return undefined;
      tally = new HandoffTally(header, path);
    } else if (WANTED.test(head)) tally.add(parsed());
    else if (WORK.test(head)) tally.work(/"timestamp": ?"([^"]+)"/.exec(head)?.[1]);
  }
  return tally?.result();
}

class HandoffTally {
  private readonly session: Pick<SessionHandoffs, "id" | "directory" | "path" | "startedAt" | "from">;
  private readonly found = new Map<string, { versions: Checkpoint[]; messagesBefore: number }>();
  private messages: number = 0;
  private lastWork?: string;
  private name?: string;
  private ourName?: string;

  constructor({ id, cwd, timestamp }: Fields, path?: string) {
    this.session = { id: asText(id), directory: asText(cwd), path, startedAt: asTime(timestamp) ?? 0 };
  }

  work(timestamp: string | undefined): void {
    this.messages++;
    this.lastWork = timestamp;
  }

  add({ type, customType, name, data }: Fields): void {
    if (type === "session_info") this.name = asText(name).trim() || undefined;
    if (customType === "handoff-name") this.ourName = parseEntry(customType, data)?.name;
    if (customType === "handoff-arrival") this.session.from = parseEntry(customType, data)?.from;
    const checkpoint = customType === "handoff-checkpoint" ? parseEntry(customType, data) : undefined;
    if (!checkpoint) return;
    const key = `${checkpoint.createdAt} ${checkpoint.basis} ${checkpoint.goal}`;
    const { versions = [], messagesBefore = this.messages } = this.found.get(key) ?? {};
    this.found.set(key, { versions: [...versions, checkpoint], messagesBefore });
  }

  result(): SessionHandoffs {
    return {
      ...this.session,
      name: this.name === this.ourName ? undefined : this.name,
      lastWorkAt: asTime(this.lastWork) ?? 0,
      checkpoints: [...this.found.values()].map(({ versions, messagesBefore }) => ({
        versions,
        wentOn: messagesBefore < this.messages,
      })),
    };
  }
}
