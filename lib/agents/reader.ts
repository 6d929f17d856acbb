import type { SessionRecord } from "../core/record/record.ts";
import type { Fields } from "../core/text/fields.ts";

/** A log's parsed lines, read as they are asked for. */
export type Lines = Iterable<Fields>;

/** The other logs that a session's log refers to. */
export interface Related {
  /** A sub-agent's or an earlier session's log by its id, or only its first `bytes`. Undefined if there is none. */
  open(id: string, bytes?: number): Lines | undefined;
  /** The logs that are filed as this session's sub-agents, each with the name of its folder. */
  subagents(): { id: string; folder: string }[];
}

/** What a list of sessions shows of one. */
export interface LogHeader {
  id: string;
  directory: string;
  /** Its name, or else the user's first words. Empty if nobody has said anything in it. */
  title: string;
  isSubagent: boolean;
}

export interface Reader {
  /** As typed on a command line. */
  name: string;
  /** As written in a sentence. */
  label: string;
  /** The values of `type` that it reads, or knows to hold nothing of the conversation. */
  lineTypes: string[];
  /** True for a line that only this agent writes, and that comes early in its logs. */
  recognises(line: Fields): boolean;
  /** Takes only the lines of `start` that it needs; `end` has its last few. It may stop at a directory that is not wanted. */
  readHeader(start: Lines, end: Lines, isWanted: (directory: string) => boolean): LogHeader;
  read(lines: Lines, related: Related): SessionRecord;
}

/** The title of a session whose first message has no words of the user's. */
export const NO_WORDS = "(no words)";
