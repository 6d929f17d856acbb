// Opens a log of any agent: says whose it is, and gives it to that agent's reader.
import { existsSync, lstatSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep, win32 } from "node:path";
import type { SessionRecord } from "../core/record/record.ts";
import { UserFacingError } from "../core/text/errors.ts";
import { asFields, type Fields } from "../core/text/fields.ts";
import { plural } from "../core/text/text.ts";
import { attempt, errorCode, expandHome, fileProblem } from "../system/files.ts";
import { bytesAt, jsonDocument, jsonLines, jsonStart } from "../system/lines.ts";
import { AGENT_TABLE, AGENTS, type Agent, agentLabels } from "./agents.ts";
import type { Lines, Location, LogFile, Related } from "./reader.ts";
import { unknownLines } from "./steps.ts";

export const MAX_LOG_BYTES = 2_000_000_000;
/** How far into a file we look for its first or last message, which can hold several images. */
const MESSAGE_BYTES = 32_000_000;
const END_BYTES = 65_536;
const START_LINES = 2000;
const SAVED_OUTPUT_BYTES = 30_000;

type Format = "lines" | "document" | "database";

/** A session of any agent, with its sub-agents' logs. What had to be skipped is in the record's `problems`. */
export async function readLog(named: string): Promise<SessionRecord> {
  const path = resolve(expandHome(named));
  const location = locationOf(path);
  const agent = agentOfFile(location.file);
  const { reader, lineTypes, logs } = AGENT_TABLE[agent];
  if (!location.id && formatOf(location.file) === "database")
    throw new UserFacingError(`${path} holds many sessions. Name one by its id; handnote list shows them.`);
  const problems: string[] = [];
  const lines = linesOf(location.file, "the log", problems);
  const record = await (await reader()).read(
    lineTypes ? notingUnknown(lines, lineTypes, problems) : lines,
    relatedTo(location.file, agent, problems),
    location,
  );
  const title = logs.titles?.().get(record.source.id) || record.source.title;
  await restoreHandoffs(record, agent);
  return {
    ...record,
    source: { ...record.source, logPath: path, title },
    problems: [...new Set([...problems, ...record.problems])],
  };
}

/** A handoff that `--to` delivered may have been escaped for that agent. */
async function restoreHandoffs({ steps }: SessionRecord, agent: Agent): Promise<void> {
  for (const step of steps) {
    if (step.kind !== "user" || !step.handoff) continue;
    step.handoff = (await AGENT_TABLE[agent].start()).restore?.(step.handoff) ?? step.handoff;
  }
}

/** A session in a database has the path `FILE#ID`. */
export function locationOf(path: string): Location {
  const [, file, id] = /^(.+)#([\w-]+)$/s.exec(path) ?? [];
  return file && !existsSync(path) && attempt(() => formatOf(file)) === "database" ? { file, id } : { file: path };
}

/** The two ends of a file, for an agent's `readHeaders`. */
export function openEnds(path: string, isWanted: LogFile["isWanted"]): LogFile {
  const format = formatOf(path);
  if (format !== "lines") {
    const lines = [...linesOf(path, "", [])];
    return { path, isDatabase: format === "database", isWanted, start: lines, end: () => lines };
  }
  const end: LogFile["end"] = (isMessage) => {
    const size = Math.min(statSync(path).size, MESSAGE_BYTES);
    for (let bytes = END_BYTES; ; bytes *= 8) {
      const lines = [...jsonLines(path, { start: -bytes })];
      if (bytes >= size || lines.findLast(isMessage)) return lines;
    }
  };
  return { path, isDatabase: false, isWanted, start: jsonLines(path, { end: MESSAGE_BYTES }), end };
}

/** Throws, with the cause, unless it is a log that we can read. */
export function agentOfFile(path: string): Agent {
  const refusal = (cause: string): Error => new UserFacingError(`Cannot read ${path}: ${cause}.`);
  try {
    const info = statSync(path);
    if (!info.isFile()) throw refusal(`it is ${info.isDirectory() ? "a folder" : "not a file"}. Name a session's log`);
    if (info.size === 0) throw refusal("it is empty");
    const format = formatOf(path);
    if (format !== "database" && info.size > MAX_LOG_BYTES)
      throw refusal(`it is over ${MAX_LOG_BYTES / 1e9} GB, the limit for a session log`);
    const agent =
      format === "database" ? AGENTS.find((each) => AGENT_TABLE[each].hasDatabase) : firstAgent(path, format);
    if (agent) return agent;
    throw refusal(`it is not a session log of ${agentLabels()}. handnote list shows the sessions here`);
  } catch (error) {
    if (error instanceof UserFacingError) throw error;
    throw refusal(causeOf(error));
  }
}

export function causeOf(error: unknown): string {
  const code = errorCode(error);
  if (code === "EBUSY") return "another program has locked it (EBUSY)";
  return code === "EACCES" ? "permission was denied (EACCES)" : fileProblem(error);
}

function formatOf(path: string): Format {
  // Codex can pack old logs with Zstandard, which Node 20 cannot read.
  if (path.endsWith(".zst"))
    throw new UserFacingError(`Cannot read ${path}: it is compressed. Unpack it with \`zstd -d\`, and try again.`);
  // Some tools save an indented export under this ending.
  if (path.endsWith(".jsonl")) return /^\{\r?\n[ \t]/.test(bytesAt(path, 0, 4).toString()) ? "document" : "lines";
  const start = bytesAt(path, 0, END_BYTES).toString().trim();
  if (start.startsWith("SQLite format 3\0")) return "database";
  const isOneValue = /^\{[ \t]*\r?\n/.test(start) || (/\.json$/i.test(path) && /^\{[^\n]*$/.test(start));
  return isOneValue ? "document" : "lines";
}

function firstAgent(path: string, format: Format): Agent | undefined {
  // Its start nearly always tells, which saves parsing the whole document twice.
  const start = format === "document" && jsonStart(path, END_BYTES);
  const early = start && AGENTS.find((each) => AGENT_TABLE[each].recognises(start));
  if (early) return early;
  let seen = 0;
  const count = (): boolean => ++seen > START_LINES;
  const lines = format === "lines" ? jsonLines(path, { end: MESSAGE_BYTES, onDamage: count }) : linesOf(path, "", []);
  for (const line of lines) {
    const agent = AGENTS.find((each) => AGENT_TABLE[each].recognises(line));
    if (agent || count()) return agent;
  }
  return undefined;
}

/** A file's lines. Once they are all read, `problems` tells of what was no JSON. */
function* linesOf(path: string, name: string, problems: string[], end?: number): Lines {
  const format = formatOf(path);
  if (format === "document") {
    const { value, isCut } = jsonDocument(path);
    if (isCut) problems.push(`The end of ${name} is cut off, so the latest steps may be missing.`);
    if (value) yield value;
  }
  if (format !== "lines") return;
  let [damaged, first] = [0, 0];
  yield* jsonLines(path, {
    end,
    onDamage({ number, hasEnding }) {
      if (!hasEnding) problems.push(`Skipped the unfinished last line of ${name}, which may still be being written.`);
      else if (damaged++ === 0) first = number;
    },
  });
  const where = `${damaged > 1 ? "from " : ""}line ${first}`;
  if (damaged > 0) problems.push(`Skipped ${plural(damaged, "damaged line")} of ${name} (${where}).`);
}

/** Unknown lines still go to the reader, since one may be a link in the conversation's chain. */
function* notingUnknown(lines: Lines, knownTypes: string[], problems: string[]): Lines {
  const known = new Set(knownTypes);
  const unknown: string[] = [];
  for (const line of lines) {
    yield line;
    if (typeof line.type === "string" && !known.has(line.type) && holdsMessage(line)) unknown.push(line.type);
  }
  problems.push(...unknownLines(unknown));
}

/** Agents add new kinds of bookkeeping in most releases. Only a skipped message is a loss. */
function holdsMessage(line: Fields): boolean {
  return [line, asFields(line.payload), asFields(line.data)].some(
    (part) => part.role !== undefined || ["role", "content"].some((key) => key in asFields(part.message)),
  );
}

function relatedTo(path: string, agent: Agent, problems: string[]): Related {
  const { related, subagents, outputs } = AGENT_TABLE[agent].logs;
  const listed: string[][] = [];
  const find = (id: string): string | undefined => {
    const isNamed = (file: string): boolean =>
      file !== path && ["-", "_", sep].some((before) => file.replace(/\.jsonl?$/, "").endsWith(`${before}${id}`));
    for (const [place, list] of (related?.(path) ?? []).entries()) {
      listed[place] ??= list();
      const file = listed[place].find(isNamed);
      if (file) return file;
    }
    return undefined;
  };
  return {
    open(id, bytes) {
      const file = find(id);
      return file && attempt(() => agentOfFile(file)) === agent
        ? linesOf(file, basename(file), problems, bytes)
        : undefined;
    },
    subagents: () =>
      (subagents?.(path) ?? []).map((file) => ({
        id: basename(file, ".jsonl").replace(/^agent-/, ""),
        folder: basename(dirname(file)),
      })),
    savedOutput: (saved) => outputs && attempt(() => endOfOutput(join(outputs(path), win32.basename(saved)))),
  };
}

/** A link is not followed, since it could lead to any file. */
function endOfOutput(path: string): string | undefined {
  const info = lstatSync(path);
  if (!info.isFile()) return undefined;
  const text = bytesAt(path, -SAVED_OUTPUT_BYTES, SAVED_OUTPUT_BYTES).toString();
  return info.size > SAVED_OUTPUT_BYTES ? text.slice(text.indexOf("\n") + 1) : text;
}
