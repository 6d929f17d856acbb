import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { UserFacingError } from "../core/text/errors.ts";
import { scrubberFor } from "../core/text/redact.ts";
import { clipEnd, oneLine, printable, unquote } from "../core/text/text.ts";
import { expandHome } from "../system/files.ts";
import { jsonLines } from "../system/lines.ts";
import { AGENTS, type Agent, agentNamed, READERS } from "./agents.ts";
import { attempt, PLACES } from "./places.ts";
import { agentOfFile, refuseCompressed, START_BYTES } from "./read.ts";

const END_BYTES = 65_536;
const TITLE_LENGTH = 80;
const SESSION_ID = /^[\w-]{4,}$/;

export interface LogInfo {
  agent: Agent;
  id: string;
  path: string;
  /** Where the session started. */
  directory: string;
  /** Milliseconds since 1970. */
  modified: number;
  /** Its name, or else the user's first words: one short line, redacted. */
  title: string;
}

export interface LogQuery {
  directory: string;
  agent?: Agent;
  limit?: number;
  /** The path of a log to leave out, such as the open session's. */
  except?: string;
}

type LogFile = Pick<LogInfo, "agent" | "path" | "modified">;

/** The sessions of a directory, newest first. Only the start and end of each log are read. */
export async function listLogs({ directory, agent, limit = Infinity, except }: LogQuery): Promise<LogInfo[]> {
  const spellings = [...new Set([resolve(directory), realPath(directory)])];
  const files = newestFirst(agent ? [agent] : AGENTS, (each) => spellings.flatMap(PLACES[each].near));
  const found: LogInfo[] = [];
  const isHere = (other: string): boolean => other !== "" && realPath(other) === spellings.at(-1);
  const describe = describer(isHere);
  for (const file of files) {
    if (found.length >= limit) break;
    const log = file.path === except ? undefined : attempt(() => describe(file));
    if (!log?.title || log.isSubagent || !isHere(log.directory)) continue;
    found.push(withoutMark(log));
  }
  return found;
}

/** `source` is an agent's name, a session id or its start, or a file. Without one, the newest session of any agent. */
export async function findLog(source: string | undefined, directory: string, except?: string): Promise<LogInfo> {
  const typed = unquote(source ?? "");
  const agent = agentNamed(typed);
  if (agent || !typed) {
    const [newest] = await listLogs({ directory, agent, limit: 1, except });
    if (newest) return newest;
    throw new UserFacingError(noSessionMessage(directory, agent));
  }
  const path = resolve(directory, expandHome(typed));
  if (SESSION_ID.test(typed) && !existsSync(path)) return logWithId(typed, directory);
  return withoutMark(describer()({ agent: agentOfFile(path), path, modified: statSync(path).mtimeMs }));
}

/** Says where we looked, and what to do. */
export function noSessionMessage(directory: string, agent?: Agent): string {
  const whose = agent ? `${READERS[agent].label} session` : "session";
  const advice = "Run this in the directory where the session was started, or name its log file.";
  return `Found no ${whose} for ${resolve(directory)}. ${lookedIn(directory, agent)} ${advice}`;
}

function lookedIn(directory: string, agent?: Agent): string {
  const places = (agent ? [agent] : AGENTS).map((each) => `${PLACES[each].root(directory)} (${READERS[each].label})`);
  return `Looked in ${places.join(", ")}.`;
}

export function logWithId(typed: string, directory: string): LogInfo {
  const id = typed.toLowerCase();
  const describe = describer();
  const named = (agent: Agent): string[] =>
    PLACES[agent].all(directory).filter((path) => basename(path).toLowerCase().includes(id));
  const files = newestFirst(AGENTS, named);
  const logs = files
    .flatMap((file) => attempt(() => describe(file)) ?? [])
    .filter((log) => log.id.toLowerCase().startsWith(id));
  const ids = [...new Set(logs.map((log) => log.id))];
  const match = ids.length === 1 ? logs[0] : logs.find((log) => log.id.toLowerCase() === id);
  if (match) return withoutMark(match);
  if (ids.length > 1)
    throw new UserFacingError(
      `${ids.length} session ids start with "${typed}", such as ${ids.slice(0, 3).join(", ")}. Give more of the id.`,
    );
  // The file may be there, and unreadable for a reason that this gives.
  if (files.length === 1 && files[0]) agentOfFile(files[0].path);
  const names = AGENTS.map((agent) => READERS[agent].name).join(", ");
  throw new UserFacingError(`"${typed}" is not an agent (${names}), a file or a session's id. ${lookedIn(directory)}`);
}

function newestFirst(agents: Agent[], pathsOf: (agent: Agent) => string[]): LogFile[] {
  const files = agents.flatMap((agent) =>
    [...new Set(pathsOf(agent))].flatMap((path) => {
      const info = attempt(() => statSync(path));
      return info?.isFile() ? [{ agent, path, modified: info.mtimeMs }] : [];
    }),
  );
  return files.sort((a, b) => b.modified - a.modified || b.path.localeCompare(a.path));
}

function describer(
  isWanted: (directory: string) => boolean = () => true,
): (file: LogFile) => LogInfo & { isSubagent: boolean } {
  const titles = new Map<Agent, Map<string, string> | undefined>();
  return (file) => {
    const { agent, path } = file;
    refuseCompressed(path);
    if (!titles.has(agent)) titles.set(agent, PLACES[agent].titles?.());
    const header = READERS[agent].readHeader(
      jsonLines(path, { end: START_BYTES }),
      jsonLines(path, { start: -END_BYTES }),
      isWanted,
    );
    const title = printable(titles.get(agent)?.get(header.id) || header.title).slice(0, 4000);
    return { ...file, ...header, title: clipEnd(oneLine(scrubberFor([title])(title)), TITLE_LENGTH) };
  };
}

function withoutMark({ isSubagent: _, ...log }: LogInfo & { isSubagent: boolean }): LogInfo {
  return log;
}

function realPath(path: string): string {
  return attempt(() => realpathSync.native(path)) ?? path;
}
