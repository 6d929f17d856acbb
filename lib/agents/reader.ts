// What an agent's folder must provide. docs/other-agents.md has the checklist.
import type { Mode, SessionRecord } from "../core/record/record.ts";
import type { Fields } from "../core/text/fields.ts";

/** One row of the table, from the agent's `agent.ts`. Only this file and `logs.ts` load before they are needed. */
export interface AgentDefinition {
  /** Its command, which is also what people type to name it. */
  name: string;
  /** As written in a sentence. */
  label: string;
  /** The environment variable in which it gives the session's id to the commands that it runs. */
  sessionVariable?: string;
  logs: Logs;
  /** True for a line that only this agent writes, and that comes early in its logs. */
  recognises(line: Fields): boolean;
  /** It keeps its sessions in SQLite. Its header and reader open such a file themselves. */
  hasDatabase?: true;
  /** The values of `type` that its reader knows. A line of another type gives a warning if it holds a message. */
  lineTypes?: string[];
  header(): Promise<HeaderReader>;
  reader(): Promise<Reader>;
  start(): Promise<Starter>;
}

/** `logs.ts`: where its logs are. It lists files, and opens none of the logs. */
export interface Logs {
  /** The place that holds the logs of every directory, for messages. */
  root(directory: string): string;
  /** The files that may hold sessions of these folders or below them. Their headers have the last word. */
  near(folders: string[], directory: string): string[];
  /** The files of every directory. */
  all(directory: string): string[];
  /** The files that may hold a session whose id starts so, in lower case. By default, those with it in their name. */
  withId?(start: string, directory: string): string[];
  /** Where the logs that the one at `path` refers to may be, the likeliest first. Their names end with their ids. */
  related?(path: string): (() => string[])[];
  /** The logs that are filed as the sub-agents of the one at `path`. */
  subagents?(path: string): string[];
  /** The folder in which it keeps output that was too long for the log at `path`. */
  outputs?(path: string): string;
  /** Session names by id, where they are kept outside the logs. */
  titles?(): Map<string, string>;
}

/** A log's parsed lines, read as they are asked for. A JSON document is a log of one line; a database has none. */
export type Lines = Iterable<Fields>;

/** `header.ts`: what a list shows of each session in a file. It is run on thousands of files, so it reads little. */
export interface HeaderReader {
  /** Throws a `UserFacingError` for a cause that the user should hear, such as a locked database. */
  readHeaders(file: LogFile): LogHeader[] | Promise<LogHeader[]>;
}

export interface LogFile {
  path: string;
  isDatabase: boolean;
  start: Lines;
  /** Its last lines, oldest first: a few, or as many as it takes to hold a message. */
  end(isMessage: (line: Fields) => boolean): Fields[];
  /** False if sessions of that directory are not asked for, so that they can be left out unread. */
  isWanted(directory: string): boolean;
}

export interface LogHeader {
  id: string;
  /** Where the session works. */
  directory: string;
  /** The name that the user or the agent gave it. */
  name?: string;
  /** Its first request. Undefined if nothing was asked in it, and the session is then passed over. */
  opening?: { words: string; handoff?: string };
  /** The time of its last message, in milliseconds since 1970. By default, the file's. */
  lastActive?: number;
  branch?: string;
  /** A script ran it, as with `claude -p`. */
  isOneShot?: boolean;
  isSubagent?: boolean;
}

/** `reader.ts`: makes the record of one session. */
export interface Reader {
  read(lines: Lines, related: Related, location: Location): SessionRecord | Promise<SessionRecord>;
}

export interface Location {
  file: string;
  /** Set if, and only if, the file is a database: the session to read. */
  id?: string;
}

/** The other files that a session's log refers to. */
export interface Related {
  /** A sub-agent's or an earlier session's log by its id, or only its first `bytes`. Undefined if there is none. */
  open(id: string, bytes?: number): Lines | undefined;
  /** The logs that are filed as this session's sub-agents, each with the name of its folder. */
  subagents(): { id: string; folder: string }[];
  /** The end of an output that the agent saved beside the log. Only the last part of `path` is used. */
  savedOutput?(path: string): string | undefined;
}

/** `start.ts`: how to run the agent so that it is sent our text, and nothing that the text names. */
export interface Starter {
  /** A session in the current directory, with the handoff as its first prompt. */
  successor(request: StartRequest): Launch | Promise<Launch>;
  /** One reply on standard output, with no tool, hook or project file. Absent if the agent cannot be run so. */
  writer?(request: Prompt): Launch | Promise<Launch>;
  /** Undoes what `successor` did to a handoff's text, when that session's log is read. */
  restore?(handoff: string): string;
}

export interface Prompt {
  text: string;
  /** An empty folder that only the user can open. It is deleted when the agent ends. A writer runs in it. */
  folder: string;
}

export interface StartRequest extends Prompt {
  /** What the user typed after `--`. */
  args: string[];
  mode?: Mode["name"];
}

export interface Launch {
  /** Other users of the machine can read these, so they never hold the text. */
  args: string[];
  /** Its standard input. Without it, a successor gets the terminal's. */
  input?: string;
  /** Added to its environment. */
  env?: Record<string, string>;
  /** Something that the user should be told before it starts. */
  remark?: string;
  /** Run when the agent has ended, to delete what had to lie outside the private folder. */
  cleanUp?(): unknown;
}
