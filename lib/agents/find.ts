// Finds sessions in the logs of every agent: for a list, by a name or an id, or the one that the user most likely means.
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { handoffIdIn } from "../core/document/locate.ts";
import { titleOf } from "../core/document/title.ts";
import { UserFacingError } from "../core/text/errors.ts";
import { scrubberFor } from "../core/text/redact.ts";
import { clipEnd, oneLine, printable, unquote } from "../core/text/text.ts";
import { attempt, errorCode, expandHome, isWithin, realPath } from "../system/files.ts";
import { sharedGitFolder, workTreesOf } from "../system/repository.ts";
import { AGENT_TABLE, AGENTS, type Agent, agentNamed } from "./agents.ts";
import { agentOfFile, causeOf, locationOf, openEnds } from "./read.ts";
import type { HeaderReader, LogHeader } from "./reader.ts";

const TITLE_LENGTH = 80;
const SESSION_ID = /^[\w-]{4,}$/;
/** Sessions that were active this lately may all be the one that the user means. */
const RECENT_MS = 3_600_000;
/** So many of the newest files are opened whatever their times say, since copying a log can give it any time. */
const ALWAYS_OPENED = 8;
/** Kept, since each `import()` takes longer than reading a header. */
const headerReaders = new Map<Agent, HeaderReader>();

export interface LogInfo {
  agent: Agent;
  id: string;
  /** For `readLog` and `findLog`. A session in a database has `FILE#ID`. */
  path: string;
  /** Where the session works. */
  directory: string;
  /** The time of its last message, in milliseconds since 1970. */
  modified: number;
  /** Its name, or else its goal or the user's first words: one short line, redacted. */
  title: string;
  branch?: string;
  /** The size of its log. 0 in a database. */
  bytes: number;
  /** A script ran it, as with `claude -p`. */
  isOneShot: boolean;
  /** This process runs inside it. */
  isCurrent: boolean;
  /** The stored handoff that it began with. */
  handoffId?: string;
}

export interface LogQuery {
  directory: string;
  agent?: Agent;
  /** Every directory's sessions. By default, those of the repository, its subdirectories and its worktrees. */
  all?: boolean;
  limit?: number;
  /** The path of a log to leave out, such as the open session's. */
  except?: string;
  /** Told, in a sentence, of each log that is left out because it cannot be read. */
  onProblem?(problem: string): void;
}

interface Candidate {
  agent: Agent;
  path: string;
  bytes: number;
  changed: number;
}

/** A session, before the work of making its title. */
interface Found extends LogHeader {
  file: Candidate;
  path: string;
  time: number;
}

/** The sessions in which something was asked, latest first. Only the start and end of each log are read. */
export async function listLogs(query: LogQuery): Promise<LogInfo[]> {
  const { limit = Infinity } = query;
  const found = await search(query, (sofar) => sofar[limit - 1]?.time);
  return describe(found.slice(0, limit));
}

/**
 * The session that the user most likely means: the one that this process runs in, or else a person's latest, or else
 * a script's. If several people's sessions were active in the last hour, all sessions of that hour follow it.
 */
export async function likelyLogs(query: LogQuery): Promise<[LogInfo, ...LogInfo[]]> {
  const problems: string[] = [];
  const onProblem = (problem: string): void => {
    problems.push(problem);
    query.onProblem?.(problem);
  };
  const current = await currentSession(query);
  const [first, ...others] = describe(current ? [current] : await latestSessions({ ...query, onProblem }));
  if (first) return [first, ...others];
  throw new UserFacingError([noSessionMessage(query.directory, query.agent), ...problems.slice(0, 3)].join(" "));
}

/** `source` is an agent's name, a session id or its start, or a file. Without one, the likeliest session. */
export async function findLog(source: string | undefined, directory: string, except?: string): Promise<LogInfo> {
  const typed = unquote(source ?? "");
  const agent = agentNamed(typed);
  if (agent || !typed) return (await likelyLogs({ directory, agent, except }))[0];
  const path = resolve(directory, expandHome(typed));
  const isId = SESSION_ID.test(typed) && !attempt(() => statSync(path).isFile());
  const found = (isId && (await sessionWithIdStart(typed, directory, existsSync(path)))) || (await sessionInFile(path));
  return describe([found])[0] as LogInfo;
}

/** The session with this very id, in any directory. The id may come from anyone's text: it is never taken for a path. */
export async function findSession(id: string, directory: string): Promise<LogInfo | undefined> {
  const found = await sessionsWithId(id, directory, AGENTS);
  return describe(found.filter((session) => session.id === id).slice(0, 1))[0];
}

/** Says where we looked, and what to do. */
export function noSessionMessage(directory: string, agent?: Agent): string {
  const whose = agent ? `${AGENT_TABLE[agent].label} session` : "session";
  const advice = "Run this in the repository where the session worked, or name its id or log file.";
  return `Found no ${whose} for ${resolve(directory)}. ${lookedIn(directory, agent)} ${advice}`;
}

function lookedIn(directory: string, agent?: Agent): string {
  const rows = (agent ? [agent] : AGENTS).map((each) => AGENT_TABLE[each]);
  return `Looked in ${rows.map(({ logs, label }) => `${logs.root(directory)} (${label})`).join(", ")}.`;
}

/** An agent that another one started has both their variables. The inner one has the later message. */
async function currentSession({ directory, agent, except }: LogQuery): Promise<Found | undefined> {
  const found: Found[] = [];
  for (const each of agent ? [agent] : AGENTS) {
    const id = currentId(each);
    if (id) found.push(...(await sessionsWithId(id, directory, [each])).filter((session) => session.id === id));
  }
  // A program that asks about another repository than its own does not mean the session that runs it.
  const isMeant = (session: Found): boolean =>
    realPath(directory) === realPath(".") || scopeOf(directory).includes(session.directory);
  return found.sort(latestFirst).find((session) => hasWork(session) && session.path !== except && isMeant(session));
}

function currentId(agent: Agent): string | undefined {
  const { sessionVariable } = AGENT_TABLE[agent];
  return sessionVariable && process.env[sessionVariable]?.trim();
}

async function latestSessions(query: LogQuery): Promise<Found[]> {
  const since = Date.now() - RECENT_MS;
  const byPerson = (session: Found): boolean => !isOneShot(session);
  const found = await search(query, (sofar) => Math.min(since, sofar.find(byPerson)?.time ?? -Infinity));
  const recent = found.filter(({ time }) => time >= since);
  if (recent.filter(byPerson).length > 1) return [...recent.filter(byPerson), ...recent.filter(isOneShot)];
  return [...found.filter(byPerson), ...found].slice(0, 1);
}

/** A run that began with a handoff goes on with a person's work, whatever started it. */
function isOneShot({ isOneShot, opening }: Found): boolean {
  return isOneShot === true && !opening?.handoff;
}

/** Opens files from the newest on, until the rest last changed before the time that `enoughFrom` gives. */
async function search(query: LogQuery, enoughFrom: (sofar: Found[]) => number | undefined): Promise<Found[]> {
  const { directory, agent, all, except, onProblem } = query;
  const scope = all ? undefined : scopeOf(directory);
  const isWanted = scope?.includes ?? ((): boolean => true);
  const files = candidates(agent ? [agent] : AGENTS, (each) => {
    const { logs } = AGENT_TABLE[each];
    return scope ? logs.near(scope.folders, directory) : logs.all(directory);
  });
  const found: Found[] = [];
  for (const [place, file] of files.entries()) {
    if (place >= ALWAYS_OPENED && file.changed < (enoughFrom(found) ?? -Infinity)) break;
    for (const session of await sessionsOrNone(file, isWanted, onProblem)) {
      if (!hasWork(session) || session.path === except || !isWanted(session.directory)) continue;
      found.splice(found.findLastIndex((other) => latestFirst(other, session) <= 0) + 1, 0, session);
    }
  }
  // A log that was moved may have left a copy.
  const seen = new Set<string>();
  return found.filter(({ file, id }) => !seen.has(`${file.agent} ${id}`) && seen.add(`${file.agent} ${id}`));
}

function hasWork({ opening, isSubagent }: Found): boolean {
  return opening !== undefined && !isSubagent;
}

function latestFirst(a: Found, b: Found): number {
  return b.time - a.time;
}

/** The directories whose sessions count as this one's: its whole repository, or outside git only itself. */
function scopeOf(directory: string): { folders: string[]; includes(other: string): boolean } {
  const here = realPath(directory);
  const repository = sharedGitFolder(here);
  // A home directory under git would take in every project that has no repository.
  const isInRepository = repository !== undefined && dirname(repository) !== realPath(homedir());
  const trees = isInRepository ? workTreesOf(here) : [];
  const isInScope = (other: string): boolean => {
    if (other === here) return true;
    if (!repository || !trees.some((tree) => isWithin(tree, other))) return false;
    // A submodule's git folder is inside ours. A clone that only lies in a subfolder is another project.
    return !existsSync(other) || isWithin(repository, sharedGitFolder(other) ?? repository);
  };
  const known = new Map<string, boolean>();
  // Through a link, the repository has another spelling, under which an agent may have filed its logs.
  const spellings = trees.flatMap((tree) =>
    here.startsWith(tree) ? [withoutEnd(resolve(directory), here.slice(tree.length))] : [],
  );
  return {
    folders: [...new Set([resolve(directory), here, ...trees, ...spellings])],
    includes(other) {
      if (!known.has(other)) known.set(other, isAbsolute(other) && isInScope(realPath(other)));
      return known.get(other) === true;
    },
  };
}

function withoutEnd(text: string, end: string): string {
  return text.endsWith(end) ? text.slice(0, text.length - end.length) : text;
}

/** Undefined only if nothing has that id and `mayBePath`. */
async function sessionWithIdStart(typed: string, directory: string, mayBePath: boolean): Promise<Found | undefined> {
  const problems: string[] = [];
  const found = await sessionsWithId(typed, directory, AGENTS, (problem) => problems.push(problem));
  const ids = [...new Set(found.map(({ id }) => id))];
  const match = ids.length === 1 ? found[0] : found.find(({ id }) => id.toLowerCase() === typed.toLowerCase());
  if (match || mayBePath) return match;
  if (ids.length > 1)
    throw new UserFacingError(
      `${ids.length} session ids start with "${typed}", such as ${ids.slice(0, 3).join(", ")}. Give more of the id.`,
    );
  const names = AGENTS.map((agent) => AGENT_TABLE[agent].name).join(", ");
  const unknown = `"${typed}" is not an agent (${names}), a file or a session's id that can be read.`;
  throw new UserFacingError(`${unknown} ${problems[0] ?? lookedIn(directory)}`);
}

async function sessionsWithId(
  typed: string,
  directory: string,
  agents: Agent[],
  onProblem?: LogQuery["onProblem"],
): Promise<Found[]> {
  if (!SESSION_ID.test(typed)) return [];
  const start = typed.toLowerCase();
  const files = candidates(agents, (agent) => {
    const { withId, all } = AGENT_TABLE[agent].logs;
    return withId?.(start, directory) ?? all(directory).filter((path) => basename(path).toLowerCase().includes(start));
  });
  const found: Found[] = [];
  for (const file of files) found.push(...(await sessionsOrNone(file, () => true, onProblem)));
  return found.filter(({ id }) => id.toLowerCase().startsWith(start)).sort(latestFirst);
}

/** Of a database that is named without an id, its latest session. */
async function sessionInFile(path: string): Promise<Found> {
  const { file, id } = locationOf(path);
  const agent = agentOfFile(file);
  const { size: bytes, mtimeMs: changed } = statSync(file);
  const all = (await sessionsIn({ agent, path: file, bytes, changed }, () => true)).sort(latestFirst);
  const found = id ? all.find((session) => session.id === id) : (all.find(hasWork) ?? all[0]);
  if (found) return found;
  throw new UserFacingError(`Cannot read ${file}: it holds no session${id ? ` with the id ${id}` : ""}.`);
}

/** The newest first. A database comes before all, since its changes may be in a journal beside it. */
function candidates(agents: Agent[], pathsOf: (agent: Agent) => string[]): Candidate[] {
  const files = agents.flatMap((agent) =>
    [...new Set(pathsOf(agent))].flatMap((path) => {
      const info = attempt(() => statSync(path));
      if (!info?.isFile()) return [];
      return [{ agent, path, bytes: info.size, changed: AGENT_TABLE[agent].hasDatabase ? Date.now() : info.mtimeMs }];
    }),
  );
  return files.sort((a, b) => b.changed - a.changed || (a.path < b.path ? 1 : -1));
}

async function sessionsIn(file: Candidate, isWanted: (directory: string) => boolean): Promise<Found[]> {
  const { header, start } = AGENT_TABLE[file.agent];
  const reader = headerReaders.get(file.agent) ?? (await header());
  headerReaders.set(file.agent, reader);
  const ends = openEnds(file.path, isWanted);
  const headers = await reader.readHeaders(ends);
  for (const { opening } of headers)
    if (opening?.handoff) opening.handoff = (await start()).restore?.(opening.handoff) ?? opening.handoff;
  return headers.map((each) => ({
    ...each,
    file: ends.isDatabase ? { ...file, bytes: 0 } : file,
    path: ends.isDatabase ? `${file.path}#${each.id}` : file.path,
    time: each.lastActive ?? file.changed,
  }));
}

async function sessionsOrNone(
  file: Candidate,
  isWanted: (directory: string) => boolean,
  onProblem: LogQuery["onProblem"],
): Promise<Found[]> {
  try {
    return await sessionsIn(file, isWanted);
  } catch (error) {
    if (error instanceof UserFacingError) onProblem?.(error.message);
    else if (errorCode(error) !== "ENOENT") onProblem?.(`Cannot read ${file.path}: ${causeOf(error)}.`);
    return [];
  }
}

function describe(sessions: Found[]): LogInfo[] {
  const names = new Map<Agent, Map<string, string> | undefined>();
  return sessions.map((session) => {
    const { file, id, path, directory, time, name, opening, branch } = session;
    const { agent, bytes } = file;
    if (!names.has(agent)) names.set(agent, AGENT_TABLE[agent].logs.titles?.());
    const goal = opening?.handoff && titleOf(opening.handoff);
    const words = names.get(agent)?.get(id) || name || goal || opening?.words || (opening ? "(no words)" : "");
    const title = printable(words).slice(0, 4000);
    return {
      agent,
      id,
      path,
      directory,
      modified: time,
      title: clipEnd(oneLine(scrubberFor([title])(title)), TITLE_LENGTH),
      branch: oneLine(printable(branch ?? "")) || undefined,
      bytes,
      isOneShot: isOneShot(session),
      isCurrent: id === currentId(agent),
      handoffId: opening?.handoff && handoffIdIn(opening.handoff),
    };
  });
}
