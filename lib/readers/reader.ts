import type { SessionRecord } from "../core/record/record.ts";
import type { Fields } from "./fields.ts";

/** A log's parsed lines, read as they are asked for. */
export type Lines = Iterable<Fields>;

/** Opens another log of the same agent by its id, or only its first `bytes`. Undefined if there is none. */
export type OpenRelated = (id: string, bytes?: number) => Lines | undefined;

/** What a list of sessions shows of one. */
export interface Glance {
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
  /** True for a line that only this agent writes, and that comes early in its logs. */
  recognises(line: Fields): boolean;
  /** Takes no more lines from the log's start than it needs. `end` has its last few. */
  glance(start: Lines, end: Lines): Glance;
  read(lines: Lines, openRelated: OpenRelated): SessionRecord;
}
