import { statSync } from "node:fs";
import { basename, dirname, resolve, sep } from "node:path";
import type { SessionRecord } from "../core/record/record.ts";
import { UserFacingError } from "../core/text/errors.ts";
import { errorCode, expandHome, fileProblem } from "../system/files.ts";
import { jsonLines } from "../system/lines.ts";
import { type Agent, agentOf, READERS } from "./agents.ts";
import { attempt, PLACES } from "./places.ts";
import type { Related } from "./reader.ts";
import { notingDamage, notingUnknown } from "./skipped.ts";

export const MAX_LOG_BYTES = 2_000_000_000;
/** How far into a file we look for what it is. A first message can hold several images. */
export const START_BYTES = 32_000_000;
const START_LINES = 2000;

/** A log of any agent, with its sub-agents' logs. What had to be skipped is in the record's `problems`. */
export async function readLog(file: string): Promise<SessionRecord> {
  const path = resolve(expandHome(file));
  const agent = agentOfFile(path);
  const problems: string[] = [];
  const lines = notingUnknown(notingDamage(path, "the log", problems), READERS[agent].lineTypes, problems);
  const record = READERS[agent].read(lines, relatedTo(path, agent, problems));
  const title = PLACES[agent].titles?.().get(record.source.id) || record.source.title;
  return {
    ...record,
    source: { ...record.source, logPath: path, title },
    problems: [...new Set([...problems, ...record.problems])],
  };
}

function relatedTo(path: string, agent: Agent, problems: string[]): Related {
  const { related, subagents } = PLACES[agent];
  const listed: string[][] = [];
  const find = (id: string): string | undefined => {
    const isNamed = (file: string): boolean =>
      file !== path && ["-", "_", sep].some((before) => file.endsWith(`${before}${id}.jsonl`));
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
        ? notingDamage(file, basename(file), problems, bytes)
        : undefined;
    },
    subagents: () =>
      (subagents?.(path) ?? []).map((file) => ({
        id: basename(file, ".jsonl").replace(/^agent-/, ""),
        folder: basename(dirname(file)),
      })),
  };
}

/** Throws, with the cause, unless it is a log that we can read. */
export function agentOfFile(path: string): Agent {
  const refusal = (cause: string): Error => new UserFacingError(`Cannot read ${path}: ${cause}.`);
  try {
    const info = statSync(path);
    if (!info.isFile()) throw refusal(`it is ${info.isDirectory() ? "a folder" : "not a file"}. Name a .jsonl log`);
    if (info.size === 0) throw refusal("it is empty");
    if (info.size > MAX_LOG_BYTES) throw refusal(`it is over ${MAX_LOG_BYTES / 1e9} GB, the limit for a session log`);
    refuseCompressed(path);
    const agent = firstAgent(path);
    if (agent) return agent;
    throw refusal("it is not a session log of Pi, Claude Code or Codex. Those are .jsonl files in UTF-8");
  } catch (error) {
    if (error instanceof UserFacingError) throw error;
    throw refusal(errorCode(error) === "EACCES" ? "permission was denied (EACCES)" : fileProblem(error));
  }
}

/** Codex can pack old logs with Zstandard, which Node 20 cannot read. */
export function refuseCompressed(path: string): void {
  if (path.endsWith(".zst"))
    throw new UserFacingError(`Cannot read ${path}: it is compressed. Unpack it with \`zstd -d\`, and try again.`);
}

function firstAgent(path: string): Agent | undefined {
  let seen = 0;
  const count = (): boolean => ++seen > START_LINES;
  for (const line of jsonLines(path, { end: START_BYTES, onDamage: count })) {
    const agent = agentOf(line);
    if (agent || count()) return agent;
  }
  return undefined;
}
